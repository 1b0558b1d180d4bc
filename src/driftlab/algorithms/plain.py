"""Each algorithm in plain Python, to read. Tests hold the compiled ones to the same law.

A twin takes a fitness function `f`, a first string `x` and a NumPy generator, and yields the search
point at times 0, 1, 2, ... FILS and BILS end at a local optimum.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np
from numpy.random import Generator

from driftlab.landscapes.points import Bits
from driftlab.theory.fixation import fixation_probability

Fitness = Callable[[Bits], float]
Mutate = Callable[[Bits, Generator], Bits]
Run = Iterator[Bits]


def flip_one_bit(x: Bits, rng: Generator) -> Bits:
    y = x.copy()
    y[rng.integers(len(x))] ^= 1
    return y


def flip_each_bit(x: Bits, rng: Generator, c: float = 1) -> Bits:
    return x ^ (rng.random(len(x)) < c / len(x))


def random_walk(f: Fitness, x: Bits, rng: Generator) -> Run:
    while True:
        yield x
        x = flip_one_bit(x, rng)


def rls(f: Fitness, x: Bits, rng: Generator) -> Run:
    while True:
        yield x
        y = flip_one_bit(x, rng)
        if f(y) >= f(x):
            x = y


def one_plus_one_ea(f: Fitness, x: Bits, rng: Generator, c: float = 1) -> Run:
    while True:
        yield x
        y = flip_each_bit(x, rng, c)
        if f(y) >= f(x):
            x = y


def metropolis(f: Fitness, x: Bits, rng: Generator, alpha: float) -> Run:
    while True:
        yield x
        y = flip_one_bit(x, rng)
        if f(y) >= f(x) or rng.random() < math.exp(alpha * (f(y) - f(x))):
            x = y


def sswm(
    f: Fitness,
    x: Bits,
    rng: Generator,
    N: float,
    beta: float,
    mutate: Mutate = flip_one_bit,
) -> Run:
    while True:
        yield x
        y = mutate(x, rng)
        if rng.random() < fixation_probability(f(y) - f(x), N, beta):
            x = y


def one_comma_lambda_ea(f: Fitness, x: Bits, rng: Generator, lam: int, c: float = 1) -> Run:
    while True:
        yield x
        offspring = [flip_each_bit(x, rng, c) for _ in range(lam)]
        best = max(f(y) for y in offspring)
        x = rng.choice([y for y in offspring if f(y) == best])


def one_comma_lambda_rls(f: Fitness, x: Bits, rng: Generator, lam: int) -> Run:
    while True:
        yield x
        offspring = [flip_one_bit(x, rng) for _ in range(lam)]
        best = max(f(y) for y in offspring)
        x = rng.choice([y for y in offspring if f(y) == best])


def mu_plus_one_ea(f: Fitness, x: Bits, rng: Generator, mu: int, c: float = 1) -> Run:
    """Starts from `mu` copies of `x`, or from its rows, and yields the youngest of the fittest members."""
    population = list(np.broadcast_to(x, (mu, x.shape[-1])))
    while True:
        yield max(reversed(population), key=f)
        population.append(flip_each_bit(population[rng.integers(mu)], rng, c))
        worst = min(f(y) for y in population)
        del population[rng.choice([i for i, y in enumerate(population) if f(y) == worst])]


def self_adjusting_ea(
    f: Fitness, x: Bits, rng: Generator, s: float, F: float, c: float = 1, *, round_half: str = "up"
) -> Run:
    exponent = Fraction(0)  # lambda is F to this power
    while True:
        yield x
        lam = F**exponent
        size = math.floor(lam + 0.5) if round_half == "up" else math.ceil(lam - 0.5)
        offspring = [flip_each_bit(x, rng, c) for _ in range(size)]
        best = max(f(y) for y in offspring)
        exponent = max(exponent - 1, Fraction(0)) if best > f(x) else exponent + 1 / Fraction(str(s))
        x = rng.choice([y for y in offspring if f(y) == best])


def neighbours(x: Bits) -> list[Bits]:
    return [x ^ (np.arange(len(x)) == i) for i in range(len(x))]


def fils(f: Fitness, x: Bits, rng: Generator) -> Run:
    while True:
        yield x
        better = (y for y in rng.permutation(neighbours(x)) if f(y) > f(x))
        if (first := next(better, None)) is None:
            return
        x = first


def bils(f: Fitness, x: Bits, rng: Generator) -> Run:
    while True:
        yield x
        best = max(f(y) for y in neighbours(x))
        if best <= f(x):
            return
        x = rng.choice([y for y in neighbours(x) if f(y) == best])
