"""Comma selection: the best of lambda offspring replaces the parent, even if it is worse."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from driftlab.algorithms.base import MID_GENERATION, MOVED, STAYED, Algorithm, AlgorithmCore
from driftlab.algorithms.mutation import GlobalMutation, LocalMutation, Mutation, MutationKernel
from driftlab.landscapes.base import Landscape, LandscapeKernel
from driftlab.landscapes.points import Flips, Point, Positions, copied
from driftlab.landscapes.starts import Start
from driftlab.machinery.arguments import Floats, Integers, integer
from driftlab.machinery.compiling import kernel, scratch
from driftlab.machinery.streams import Stream
from driftlab.spaces.base import Moves, StateSpace

BORN, BEST_SIZE = range(2)


@kernel
class CommaKernel(NamedTuple):
    """Keeps only the best offspring so far, as its flips, so memory does not grow with lambda."""

    lam: int
    mutation: MutationKernel
    point: Point
    best_positions: Positions
    brood: Integers

    def begin(self, landscape: LandscapeKernel, start: Start, stream: Stream) -> int:
        self.mutation.reset()
        self.brood[BORN] = 0
        start.draw(self.point.bits, stream)
        landscape.prepare(self.point)
        return 1

    def step(self, landscape: LandscapeKernel, stream: Stream) -> int:
        self.add_offspring(landscape, stream)
        return MID_GENERATION if self.brood[BORN] < self.lam else self.replace_parent(landscape)

    def add_offspring(self, landscape: LandscapeKernel, stream: Stream) -> None:
        flips = self.mutation.mutate(stream)
        # Offspring are independent and alike, so the first of the best is a uniform one among them.
        if self.brood[BORN] == 0 or landscape.compare_siblings(self.point, flips, self.best_flips()) > 0:
            self.brood[BEST_SIZE] = copied(flips, self.best_positions).size
        self.brood[BORN] += 1

    def replace_parent(self, landscape: LandscapeKernel) -> int:
        self.brood[BORN] = 0
        if self.brood[BEST_SIZE] == 0:
            return STAYED
        landscape.move(self.point, self.best_flips())
        return MOVED

    def best_flips(self) -> Flips:
        return Flips(self.best_positions, self.brood[BEST_SIZE])

    def current(self) -> Point:
        return self.point

    def weighs_parent(self) -> bool:
        return False


class Comma(Algorithm):
    """The best of `lam` offspring by `mutation` replaces the parent. Ties are broken uniformly."""

    def __init__(self, lam: int, mutation: Mutation) -> None:
        self.lam = integer("lam", lam, least=1)
        self.mutation = mutation

    def require_compatible(self, landscape: Landscape) -> None:
        self.mutation.longest_jump(landscape.n)

    def evaluations_per_iteration(self, landscape: Landscape) -> int:
        return self.lam

    def kernel(self, landscape: Landscape) -> AlgorithmCore:
        return self.comma_kernel(landscape)

    def comma_kernel(self, landscape: Landscape) -> CommaKernel:
        best, brood = scratch(landscape.n, np.uint32), scratch(2, np.int64)
        return CommaKernel(self.lam, self.mutation.kernel(landscape.n), landscape.blank_point(), best, brood)

    def longest_jump(self, n: int) -> int:
        return self.mutation.longest_jump(n)

    def one_step_law(self, space: StateSpace) -> Moves:
        offspring = space.offspring(self.mutation.log_weights(space.n))
        ranks = sibling_ranks(space, offspring)
        borders = np.searchsorted(offspring.sources, np.arange(len(space.states) + 1))
        log_p = [
            _log_best_of(self.lam, offspring.log_p[first:last], ranks[first:last])
            for first, last in itertools.pairwise(borders)
        ]
        return Moves(offspring.sources, offspring.targets, np.concatenate(log_p))


def sibling_ranks(space: StateSpace, offspring: Moves) -> Floats:
    """Numbers that order the offspring of each parent by fitness."""
    # Differences keep digits that values lose, but from an infeasible parent all gains are infinite.
    differences = space.differences(offspring)
    if not np.isposinf(differences).any():
        return differences
    infeasible = space.fitness[offspring.sources] == -np.inf
    return np.where(infeasible, space.fitness[offspring.targets], differences)


def _log_best_of(lam: int, log_p: Floats, fitness: Floats) -> Floats:
    """The law of the fittest of `lam` independent draws."""
    levels, level_of = np.unique(fitness, return_inverse=True)
    at_level = np.full(levels.size, -np.inf)
    np.logaddexp.at(at_level, level_of, log_p)
    above = np.append(np.logaddexp.accumulate(at_level[::-1])[-2::-1], -np.inf)
    up_to = np.logaddexp.accumulate(at_level)
    with np.errstate(divide="ignore", invalid="ignore"):
        share = np.minimum(at_level - up_to, 0)
        some_at_level = np.log(-np.expm1(lam * np.log1p(-np.exp(share))))
        some_at_level = np.where(share < -700, math.log(lam) + share, some_at_level)
        none_above = lam * np.where(above < -1, np.log1p(-np.exp(above)), up_to)
    return log_p + (none_above + some_at_level - at_level)[level_of]


class OneCommaLambdaEA(Comma):
    """Make `lam` offspring, each by flipping every bit with probability c/n. The best replaces the parent."""

    label, colour = "(1,λ) EA", "wine"

    def __init__(self, lam: int, c: float = 1) -> None:
        mutation = GlobalMutation(c)
        super().__init__(lam, mutation)
        self.c = mutation.c


class OneCommaLambdaRLS(Comma):
    """Make `lam` offspring, each by flipping one bit. The best replaces the parent."""

    label, colour = "(1,λ) RLS", "orange"

    def __init__(self, lam: int) -> None:
        super().__init__(lam, LocalMutation())
