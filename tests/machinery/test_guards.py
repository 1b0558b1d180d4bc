"""Compiled code refuses what Python and NumPy refuse, where numba alone would go on."""

import itertools
import math
from contextlib import nullcontext

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numba import njit

import driftlab as dl
from driftlab.machinery.user_code.preconditions import DOMAINS

VALUES = [-2, -1, -0.5, 0, 0.5, 1, 1.5, 2]


def accepts(function, *arguments):
    try:
        function(*arguments)
    except ValueError:
        return False
    return True


@pytest.mark.parametrize("name", [key for key in DOMAINS if isinstance(key, str)])
def test_the_domain_of_a_draw_is_numpys(name):
    rng, code = np.random.default_rng(1), DOMAINS[name].__code__
    parameters = code.co_varnames[1 : code.co_varnames.index("size")]
    for values in itertools.product(VALUES, repeat=len(parameters)):
        named = dict(zip(parameters, values, strict=True))
        if name != "binomial" or isinstance(named["n"], int):
            assert DOMAINS[name](rng, **named) == accepts(lambda: getattr(rng, name)(**named)), named  # noqa: B023


def test_every_draw_that_numba_has_is_guarded_or_takes_no_parameter():
    from numba.np.random import generator_methods

    prefix = "NumPyRandomGeneratorType_"
    draws = {name.removeprefix(prefix) for name in vars(generator_methods) if name.startswith(prefix)}
    free = {"random", "shuffle", "permutation", "standard_cauchy", "standard_exponential", "standard_normal"}
    assert draws - free - {"integers"} == {key for key in DOMAINS if isinstance(key, str)}


@pytest.mark.parametrize("function", [key for key in DOMAINS if getattr(key, "__module__", "") == "math"])
def test_the_domain_of_a_function_is_pythons(function):
    for value in [*VALUES, math.nan, math.inf]:
        assert DOMAINS[function](value) == accepts(function, value), value


def risky(f, x, rng, line, k):
    """Each line is right for k = 1, and wrong for k = 0."""
    yield x
    square = np.zeros((2, len(x)), np.int64)
    if line == 0:
        x[0] = rng.binomial(1, 1.5 - k)
    if line == 1:
        x[0] = rng.integers(k)
    if line == 2:
        x[0] = rng.integers(1, k, endpoint=True)
    if line == 3:
        x[0] = rng.normal(scale=k - 0.5, size=2)[0] > 0
    if line == 4:
        x[0] = rng.random() < math.log(k)
    if line == 5:
        x[(x == 0)[1 - k :]] = 1
    if line == 6:
        x[0] = square[:, (x == 0)[1 - k :]].sum()
    if line == 7:
        x[0] = np.take_along_axis(x, np.array([-len(x) - 1 + k]), 0)[0]
    if line == 8:
        x[0] = math.floor(0.5 if k else math.nan)
    if line == 9:
        x[0] = round(0.2 if k else math.inf)
    if line == 10:
        for _ in range(k):
            best = 1
        x[0] = best
    if line == 11:
        x.flat[len(x) - k] = 1
    if line == 12:
        x[0] = square[..., (x == 0)[1 - k :]].sum()
    yield x


@pytest.mark.parametrize("line", range(13))
def test_a_generator_raises_just_where_it_does_in_python(line):
    def compiled(k):
        return dl.runtimes(dl.CustomAlgorithm(risky, line=line, k=k), dl.OneMax(8), start="zeros", until=9)

    def in_python(k):
        return list(risky(None, np.zeros(8, np.int64), np.random.default_rng(1), line, k))

    assert len(in_python(1)) == 2
    assert set(compiled(1).iterations.tolist()) == {1}
    with pytest.raises((ValueError, IndexError, OverflowError, UnboundLocalError)):
        in_python(0)
    with pytest.raises(ValueError, match="in iteration 1 of run"):
        compiled(0)


PAIR, SQUARE = (2, 0.5), np.arange(16).reshape(4, 4)


def ordinary(bits):
    """Nothing here is wrong, though much of it looks like what the guards look for."""

    def doubled(place):
        return 2 * bits[place]

    total = PAIR[0] * PAIR[1] + bits.flat[3] + bits[::2].sum() + bits[-1] + math.sqrt(bits[0])
    for i in range(bits.sum()):
        total += i
    total += sum([doubled(i) for i in range(4)]) + len([i for i in range(4) if bits[i]])
    if bits[0]:
        first = 3
    if bits[0]:
        total += first
    seen = {0: 1.5, 1: 2.5}
    total += SQUARE[bits == 1, :].sum() + SQUARE[1, bits == 0].sum() + SQUARE[..., bits == 1].sum()
    return total + seen[bits[1]] + round(total / 7) + round(total / 7, 2) + math.ceil(math.log(1 + bits[2]))


def test_the_guards_leave_sound_code_as_it_is():
    landscape = dl.Custom(ordinary, 4)
    for bits in map(np.array, itertools.product([0, 1], repeat=4)):
        assert landscape.fitness(bits) == pytest.approx(ordinary(bits), abs=1e-12)


def test_a_fitness_function_has_the_same_guards():
    def last_one(bits):
        for place in range(len(bits)):
            if bits[place]:
                last = place
        return last

    with pytest.raises(ValueError, match=r"reads last before.*'0000'"):
        dl.Custom(last_one, 4)
    assert math.isnan(njit(lambda x: math.sqrt(x))(-1.0))  # other people's code is as it was


def calculating(f, x, rng, sign, a, b):
    result = a + b if sign == "+" else a - b if sign == "-" else a * b
    yield x, {"last": result % 1000}


@given(st.sampled_from("+-*"), st.integers(-(2**63), 2**63 - 1), st.integers(-1, 1), st.booleans())
def test_whole_numbers_are_pythons_up_to_the_edge_of_64_bits_and_refused_past_it(sign, a, past, upper):
    edge = 2**63 - 1 if upper else -(2**63)
    b = {"+": edge - a, "-": a - edge, "*": edge // (a or 1)}[sign] + past
    assume(-(2**63) <= b < 2**63)
    true, algorithm = (
        {"+": a + b, "-": a - b, "*": a * b}[sign],
        dl.CustomAlgorithm(calculating, sign=sign, a=a, b=b),
    )
    with nullcontext() if -(2**63) <= true < 2**63 else pytest.raises(ValueError, match="pass 64 bits"):
        last = dl.runtimes(algorithm, dl.OneMax(2), runs=1, observe="last")["last"][0]
        assert last == true % 1000
