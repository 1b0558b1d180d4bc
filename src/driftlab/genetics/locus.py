"""The Wright-Fisher model of one locus with two alleles."""

import math
import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from driftlab.exact.chain import MarkovChain
from driftlab.genetics.generations import evolve
from driftlab.genetics.locus_kernel import AGE, LocusKernel
from driftlab.genetics.results import AllelePaths, Fates
from driftlab.machinery.arguments import (
    Floats,
    Integers,
    by_label,
    fits_in_memory,
    integer,
    numeric,
    quoted,
    real,
    time_points,
    vector,
)
from driftlab.machinery.compiling import scratch
from driftlab.machinery.driver import worker_count
from driftlab.machinery.frozen import Frozen
from driftlab.machinery.measured.arrays import observed
from driftlab.machinery.schedule import Schedule
from driftlab.machinery.streams import Seed, checked_seed
from driftlab.simulation.recording import BYTES_PER_RUN
from driftlab.simulation.simulate import DEFAULT_BUDGET, DEFAULT_RUNS
from driftlab.spaces.base import MAX_TRANSITIONS

MAX_INDIVIDUALS = 10**12
MAX_GENES_OF_A_CHAIN = math.isqrt(MAX_TRANSITIONS) - 1


class Locus(Frozen):
    """In each generation: selection, then mutation, then a binomial sample of the genes."""

    ploidy: int

    def __init__(
        self, N: int, fitness: ArrayLike | None = None, *, mutation_rate: float = 0, back_rate: float = 0
    ) -> None:
        self.N = integer("N", N, least=1, most=MAX_INDIVIDUALS)
        self.fitness = vector(
            "fitness", np.ones(self.ploidy + 1) if fitness is None else by_label("fitness", fitness)
        )
        if self.fitness.size != self.ploidy + 1:
            raise ValueError(
                f"fitness must list {self.ploidy + 1} values, for 0 to {self.ploidy} copies of the allele, "
                f"not {quoted(fitness)}"
            )
        if self.fitness.min() < 0 or self.fitness.max() == 0:
            raise ValueError(
                f"fitness weighs offspring, so no value can be negative, nor all 0, as in {quoted(fitness)}"
            )
        self.mutation_rate = real("mutation_rate", mutation_rate, least=0, most=1)
        self.back_rate = real("back_rate", back_rate, least=0, most=1)

    @property
    def genes(self) -> int:
        """The copies of the gene in the whole population: N if haploid, 2N if diploid."""
        return self.ploidy * self.N

    def mean_fitness(self, p: ArrayLike) -> Any:
        """The mean fitness under random mating, where the allele has frequency `p`."""
        frequency = _frequencies(p)
        return self._genotypes(frequency, 1 - frequency) @ self.fitness

    def next_frequency(self, p: ArrayLike) -> Any:
        """The expected frequency one generation after `p`, which is where an infinite population goes."""
        frequency = _frequencies(p)
        return self._gametes(frequency, 1 - frequency)[0][()]

    def markov_chain(self) -> MarkovChain:
        """The exact chain. Its states count the copies of the allele, and its fitness is the mean fitness."""
        if self.genes > MAX_GENES_OF_A_CHAIN:
            raise ValueError(
                f"N={self.N} has {self.genes:,} genes, and the limit for an exact chain is "
                f"{MAX_GENES_OF_A_CHAIN:,}; simulate it with trajectories() or fates()"
            )
        from scipy.special import gammaln, xlogy

        copies = np.arange(self.genes + 1)
        others = copies[::-1]
        allele, other = self._gametes(copies / self.genes, others / self.genes)
        log_matrix = xlogy(copies, allele[:, None]) + xlogy(others, other[:, None])
        log_matrix += gammaln(self.genes + 1) - gammaln(copies + 1) - gammaln(others + 1)
        return MarkovChain(log_matrix, fitness=self.mean_fitness(copies / self.genes), log=True)

    def trajectories(
        self,
        *,
        times: ArrayLike,
        start: int = 1,
        runs: int = DEFAULT_RUNS,
        seed: Seed | None = None,
        workers: int | None = None,
    ) -> AllelePaths:
        """Simulate runs from `start` copies of the allele, and count it after each of `times` generations."""
        runs, seed = integer("runs", runs, least=1), checked_seed(seed)
        schedule = Schedule(time_points(times), runs, 16)  # the copies, and their frequencies
        copies = self._simulate(start, schedule.ordered, runs, seed, workers, ages=np.empty(0, np.int64))
        return AllelePaths(schedule.asked, observed(copies[:, schedule.columns], "copies"), self.genes, seed)

    def fates(
        self,
        *,
        start: int = 1,
        runs: int = DEFAULT_RUNS,
        budget: int = DEFAULT_BUDGET,
        seed: Seed | None = None,
        workers: int | None = None,
    ) -> Fates:
        """Simulate runs from `start` copies, each until the allele is first fixed or lost.

        `budget` is the most generations that a run may take. The same seed gives the runs of `trajectories`.
        """
        runs, seed = integer("runs", runs, least=1), checked_seed(seed)
        fits_in_memory(f"runs={runs}", runs * BYTES_PER_RUN)
        ages, end = np.empty(runs, np.int64), np.array([integer("budget", budget)])
        copies = self._simulate(start, end, runs, seed, workers, ages=ages)[:, 0]
        status = np.select([copies == 0, copies == self.genes], ["lost", "fixed"], "budget")
        return Fates(status, observed(ages, "duration", "generations", cut_off=status == "budget"), seed)

    def _genotypes(self, allele: Floats, other: Floats) -> Floats:
        """Along a last axis, the shares of individuals with 0, 1, ... copies."""
        held = range(self.ploidy + 1)
        return np.stack(
            [math.comb(self.ploidy, k) * allele**k * other ** (self.ploidy - k) for k in held], -1
        )

    def _gametes(self, allele: Floats, other: Floats) -> tuple[Floats, Floats]:
        """Both alleles' shares after selection and mutation. Each is computed by itself, to keep small ones exact."""
        genotypes = self._genotypes(allele, other)
        parents = genotypes * (self.fitness / self.fitness.max())
        # Where all are alike there is nothing to select, even if their fitness is 0.
        parents = np.where(parents.any(axis=-1, keepdims=True), parents, genotypes)
        parents /= parents.sum(axis=-1, keepdims=True)
        held = np.linspace(0, 1, self.ploidy + 1)
        allele, other = parents @ held, parents @ (1 - held)
        return (
            np.minimum(allele * (1 - self.back_rate) + other * self.mutation_rate, 1),
            np.minimum(other * (1 - self.mutation_rate) + allele * self.back_rate, 1),
        )

    def _simulate(
        self, start: Any, times: Integers, runs: int, seed: Seed, workers: int | None, *, ages: Integers
    ) -> Integers:
        """The copies at each time. Given room for `ages`, runs end at fixation or loss."""
        if isinstance(start, numbers.Real) and 0 < float(start) < 1:
            raise ValueError(
                f"start counts copies of the allele, out of {self.genes}; {start} is a frequency"
            )
        first = integer("start", start, most=self.genes)
        weights = (self.fitness / self.fitness.max()).tolist()
        # A haploid's fitness does not depend on a partner gene.
        carriers = [weights[k] for k in ((1, 1, 0, 0) if self.ploidy == 1 else (2, 1, 1, 0))]
        rates = float(self.mutation_rate), float(self.back_rate)
        ends, copies = ages.size > 0 or not any(rates), np.empty((runs, times.size), np.int64)

        def new_kernel() -> LocusKernel:
            state = scratch(AGE + 1, np.int64)
            return LocusKernel._make([self.genes, first, *carriers, *rates, ends, state, copies, ages])

        evolve(new_kernel, times, runs, seed, worker_count(workers, runs))
        return copies


class Haploid(Locus):
    """N individuals with one gene each, which is either the allele that we follow or the other one.

    :param fitness: the relative number of offspring without the allele and with it, as in `[1, 1 + s]`.
        Left out, both are 1.
    :param mutation_rate: the chance that a gene is passed on as the allele, although it was the other one.
    :param back_rate: the chance of the reverse.
    """

    ploidy = 1


class Diploid(Locus):
    """N individuals with two genes each, who mate at random. The methods and rates are those of `Haploid`.

    :param fitness: for 0, 1 and 2 copies of the allele, as in `[1, 1 + h * s, 1 + s]` with dominance h.
    """

    ploidy = 2


def _frequencies(p: ArrayLike) -> Floats:
    frequency = numeric("p", p)
    if ((frequency < 0) | (frequency > 1)).any():
        raise ValueError(f"p is a frequency, so it must lie between 0 and 1, not {quoted(p)}")
    return frequency
