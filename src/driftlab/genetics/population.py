"""A Wright-Fisher population of whole bit strings: what SSWM is a shorthand for."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from driftlab.genetics.clones import BYTES_PER_CLONE, UNCOPIED, Census, ClonesKernel, room_for_clones
from driftlab.genetics.generations import evolve
from driftlab.genetics.results import PopulationPaths
from driftlab.landscapes.base import Landscape, LandscapeKernel
from driftlab.landscapes.starts import read_start
from driftlab.machinery.arguments import (
    choice,
    fits_in_memory,
    instance,
    integer,
    probability,
    quoted,
    real,
    time_points,
)
from driftlab.machinery.compiling import scratch
from driftlab.machinery.driver import worker_count
from driftlab.machinery.frozen import Frozen
from driftlab.machinery.schedule import Schedule
from driftlab.machinery.streams import Seed, checked_seed
from driftlab.simulation.simulate import DEFAULT_RUNS

MAX_INDIVIDUALS = 10**7
MAX_BITS_IN_ALL = 10**9
#: Below this, 53 random bits no longer place a flip to the nearest position.
LEAST_MUTATION_RATE = 1e-12
OBSERVABLES = ("fitness", "mean_fitness", "frequencies")


class Population(Frozen):
    """N bit strings without recombination, all replaced in each generation.

    Each newborn picks its parent x with a probability proportional to exp(beta f(x)), and then flips each bit
    with probability `mutation_rate`. If that is small, the population moves like `SSWM(N, beta)`, at
    N n `mutation_rate` iterations per generation.
    """

    def __init__(self, N: int, beta: float, mutation_rate: float) -> None:
        self.N = integer("N", N, least=1, most=MAX_INDIVIDUALS)
        self.beta = real("beta", beta, least=0)
        self.mutation_rate = probability(
            "mutation_rate", real("mutation_rate", mutation_rate, least=LEAST_MUTATION_RATE)
        )

    def trajectories(
        self,
        landscape: Landscape,
        *,
        times: ArrayLike,
        runs: int = DEFAULT_RUNS,
        start: Any = None,
        observe: Sequence[str] = (),
        seed: Seed | None = None,
        workers: int | None = None,
    ) -> PopulationPaths:
        """Simulate runs, and record "fitness" (the best) and "mean_fitness" after each of `times` generations.

        :param start: as for `runtimes`. A run begins with N copies of that one string.
        :param observe: `["frequencies"]` adds, along a third axis, the share of strings with a 1 in each position.
        """
        instance("landscape", landscape, Landscape, "OneMax(100)")
        landscape.require_values(f"{self!r} weighs differences in fitness, so it")
        if landscape.noisy:
            raise TypeError(f"{self!r} cannot run on {landscape!r}: noise is defined for a Trajectory only")
        N, n = self.N, landscape.n
        if N * n > MAX_BITS_IN_ALL:
            raise ValueError(
                f"N={N} strings of n={n} have {N * n:,} bits, and the limit is {MAX_BITS_IN_ALL:,}"
            )
        first = read_start(start, landscape)
        runs, seed = integer("runs", runs, least=1), checked_seed(seed)
        width = n if "frequencies" in _observables(observe) else 0
        schedule, threads = Schedule(time_points(times), runs, 8 * (2 + width)), worker_count(workers, runs)
        fits_in_memory(f"workers={threads} at N={N} and n={n}", threads * N * (n + BYTES_PER_CLONE))
        shape = runs, schedule.ordered.size
        census = Census(np.empty(shape), np.empty(shape), np.zeros((*shape, width)))

        def new_kernel() -> ClonesKernel:
            return ClonesKernel(
                N,
                n,
                float(self.beta),
                math.log1p(-self.mutation_rate),
                cast(LandscapeKernel, landscape.kernel()),
                landscape.blank_point(),
                first,
                room_for_clones(N, n),
                scratch(UNCOPIED + 1, np.int64),
                census,
            )

        evolve(new_kernel, schedule.ordered, runs, seed, threads)
        recorded = zip(OBSERVABLES, census, strict=True)
        observed = {name: values[:, schedule.columns] for name, values in recorded if values.size}
        return PopulationPaths(schedule.asked, seed, observed)


def _observables(observe: Any) -> list[str]:
    names = [observe] if isinstance(observe, str) else observe
    if not isinstance(names, Iterable):
        raise TypeError(f'observe must be a list of names such as ["frequencies"], not {quoted(observe)}')
    return [choice("observable", name, OBSERVABLES) for name in names]
