"""Local search that scans the neighbours, and ends where none is better."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from driftlab.algorithms.base import MID_GENERATION, MOVED, STAYED, Algorithm, AlgorithmCore
from driftlab.algorithms.comma import sibling_ranks
from driftlab.algorithms.mutation import LocalMutation
from driftlab.landscapes.base import Landscape, LandscapeKernel
from driftlab.landscapes.points import Flips, Point, Positions
from driftlab.landscapes.starts import Start
from driftlab.machinery.arguments import Floats, Integers
from driftlab.machinery.compiling import kernel, scratch
from driftlab.machinery.streams import Stream
from driftlab.spaces.base import MAX_TRANSITIONS, Moves, StateSpace

SCANNED, IMPROVED = range(2)


@kernel
class ScanKernel(NamedTuple):
    """Scans in a random order, so the first of the best neighbours is a uniform one among them."""

    takes_first: bool
    point: Point
    scan_order: Positions
    tried: Positions
    chosen: Positions
    scan: Integers

    def begin(self, landscape: LandscapeKernel, start: Start, stream: Stream) -> int:
        self.scan[SCANNED] = self.scan[IMPROVED] = 0
        for i in range(self.scan_order.size):
            self.scan_order[i] = i
        start.draw(self.point.bits, stream)
        landscape.prepare(self.point)
        return 1

    def step(self, landscape: LandscapeKernel, stream: Stream) -> int:
        order, done = self.scan_order, self.scan[SCANNED]
        if done == order.size:  # a whole scan found nothing, and so would any other
            return STAYED
        other = done + stream.below(order.size - done)
        order[done], order[other] = order[other], order[done]
        self.tried[0] = order[done]
        self.scan[SCANNED] = done + 1

        offspring, best = Flips(self.tried, 1), Flips(self.chosen, 1)
        if self.scan[IMPROVED]:
            lead = landscape.compare_siblings(self.point, offspring, best)
        else:
            lead = landscape.difference(self.point, offspring)
        if lead > 0:
            self.chosen[0], self.scan[IMPROVED] = self.tried[0], 1
        if done + 1 < order.size and not (self.takes_first and lead > 0):
            return MID_GENERATION
        if not self.scan[IMPROVED]:
            return STAYED
        landscape.move(self.point, best)
        self.scan[SCANNED] = self.scan[IMPROVED] = 0
        return MOVED

    def current(self) -> Point:
        return self.point

    def is_stuck(self, landscape: LandscapeKernel) -> bool:
        for position in range(self.point.bits.size):
            self.tried[0] = position
            if landscape.difference(self.point, Flips(self.tried, 1)) > 0:
                return False
        return True


class LocalSearch(Algorithm):
    """An iteration is one scan, which ends in a move to a strictly better neighbour if there is one."""

    takes_first: bool

    def require_compatible(self, landscape: Landscape) -> None:
        pass

    def evaluations_per_iteration(self, landscape: Landscape) -> int | None:
        return None if self.takes_first else landscape.n + landscape.dynamic

    def random_evaluations(self, space: StateSpace) -> tuple[Floats, Callable[[], Floats]]:
        """In a random order, the first of k better neighbours among n comes after (n + 1) / (k + 1) on average."""
        n, neighbours = space.n, space.offspring(LocalMutation().log_weights(space.n))
        gains = np.exp(neighbours.log_p) * (space.differences(neighbours) > 0)
        better = np.rint(n * np.bincount(neighbours.sources, gains))

        def stops() -> Floats:
            if n * gains.size > MAX_TRANSITIONS:
                raise ValueError(
                    f"following {self!r} through its scans takes {n * gains.size:,} transitions, and the limit is "
                    f"{MAX_TRANSITIONS:,}; ask for iterations, or for the mean"
                )
            return np.minimum(better[:, None] / np.arange(n, 0, -1) + (np.arange(n) == n - 1), 1)

        return np.minimum((n + 1) / (better + 1), n), stops

    def spent_after_last_move(self, iterations_left: Integers, n: int) -> tuple[Any, Any]:
        """One scan shows it that it is at a local optimum, and there it ends."""
        scans = np.minimum(iterations_left, 1)
        return scans, n * scans

    def kernel(self, landscape: Landscape) -> AlgorithmCore:
        return ScanKernel(
            self.takes_first,
            landscape.blank_point(),
            scratch(landscape.n, np.uint32),
            scratch(1, np.uint32),
            scratch(1, np.uint32),
            scratch(2, np.int64),
        )

    def longest_jump(self, n: int) -> int:
        return 1

    def one_step_law(self, space: StateSpace) -> Moves:
        size = len(space.states)
        neighbours = space.offspring(LocalMutation().log_weights(space.n))
        eligible = space.differences(neighbours) > 0
        if not self.takes_first:
            ranks, highest = sibling_ranks(space, neighbours), np.full(size, -np.inf)
            np.maximum.at(highest, neighbours.sources, ranks)
            eligible &= ranks == highest[neighbours.sources]
        sources, targets, log_p = neighbours
        sources, targets, log_p = sources[eligible], targets[eligible], log_p[eligible]
        log_total = np.full(size, -np.inf)
        np.logaddexp.at(log_total, sources, log_p)
        optima = np.flatnonzero(log_total == -np.inf)
        places = np.searchsorted(sources, optima)
        return Moves(
            np.insert(sources, places, optima),
            np.insert(targets, places, optima),
            np.insert(log_p - log_total[sources], places, 0),
        )


class FILS(LocalSearch):
    """First-improvement local search: try the neighbours in a random order, and move to the first better one."""

    label, colour = "FILS", "sky"
    takes_first = True

    @property
    def elitist(self) -> bool:
        return True


class BILS(LocalSearch):
    """Best-improvement local search: try all neighbours, and move to a best one if it is better."""

    label, colour = "BILS", "indigo"
    takes_first = False
