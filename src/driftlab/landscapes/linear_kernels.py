"""The compiled side of a weighted sum: in two floats where they hold it exactly, and otherwise in many."""

from typing import NamedTuple

import numpy as np

from driftlab.landscapes.points import Flips, Point, flip
from driftlab.machinery.arguments import Floats
from driftlab.machinery.compiling import inlined, kernel

#: Floats that share no binary place: there are 2098 places, and one more entry for the count.
MOST_PARTS = 2100
SUM, REMAINDER, WRONG_BITS = range(3)


@inlined
def _add(total: float, remainder: float, term: float) -> tuple[float, float]:
    """Knuth's two-sum. Keeping what rounding drops stops the fitness from wandering over a long run."""
    rounded = total + term
    part = rounded - total
    return rounded, remainder + ((total - (rounded - part)) + (term - part))


@kernel
class LinearKernel(NamedTuple):
    """The weights are these over `scale`. One division, at the end, keeps ties exact."""

    weights: Floats
    scale: float

    def prepare(self, point: Point) -> None:
        total, remainder, wrong = 0.0, 0.0, 0
        for i in range(point.bits.size):
            total, remainder = _add(total, remainder, self.weights[i] * point.bits[i])
            wrong += self.gain(point, i) > 0
        point.tally[SUM], point.tally[REMAINDER], point.tally[WRONG_BITS] = total, remainder, wrong

    def gain(self, point: Point, position: int) -> float:
        return self.weights[position] * (1.0 - 2.0 * point.bits[position])

    def add_gains(self, point: Point, flips: Flips, total: float, remainder: float) -> tuple[float, float]:
        for i in range(flips.size):
            total, remainder = _add(total, remainder, self.gain(point, flips.positions[i]))
        return total, remainder

    def difference(self, point: Point, flips: Flips) -> float:
        total, remainder = self.add_gains(point, flips, 0.0, 0.0)
        return (total + remainder) / self.scale

    def compare_siblings(self, point: Point, first: Flips, second: Flips) -> float:
        total, remainder = self.add_gains(point, second, 0.0, 0.0)
        total, remainder = self.add_gains(point, first, -total, -remainder)
        return (total + remainder) / self.scale

    def move(self, point: Point, flips: Flips) -> None:
        total, remainder = self.add_gains(point, flips, point.tally[SUM], point.tally[REMAINDER])
        point.tally[SUM], point.tally[REMAINDER] = _add(total, 0.0, remainder)
        for i in range(flips.size):
            point.tally[WRONG_BITS] -= np.sign(self.gain(point, flips.positions[i]))
        flip(point.bits, flips)

    def value(self, point: Point) -> float:
        return (point.tally[SUM] + point.tally[REMAINDER]) / self.scale

    def memberships(self, point: Point) -> int:
        return int(point.tally[WRONG_BITS] == 0)


@kernel
class WideLinearKernel(NamedTuple):
    """Sums without error, by Shewchuk's method. `parts[0]` counts the floats behind it, which rise in size."""

    weights: Floats
    parts: Floats

    def include(self, term: float) -> None:
        kept = 0
        for i in range(1, int(self.parts[0]) + 1):
            term, lost = _add(term, 0.0, self.parts[i])
            if lost:
                kept += 1
                self.parts[kept] = lost
        self.parts[kept + 1], self.parts[0] = term, kept + 1

    def include_gains(self, point: Point, flips: Flips, sign: float) -> None:
        for i in range(flips.size):
            position = flips.positions[i]
            self.include(sign * self.weights[position] * (1.0 - 2.0 * point.bits[position]))

    def take_sum(self) -> float:
        total = 0.0
        for i in range(1, int(self.parts[0]) + 1):
            total += self.parts[i]
        self.parts[0] = 0
        return total

    def prepare(self, point: Point) -> None:
        wrong = 0
        for i in range(point.bits.size):
            self.include(self.weights[i] * point.bits[i])
            wrong += self.weights[i] * (1.0 - 2.0 * point.bits[i]) > 0
        point.tally[SUM], point.tally[WRONG_BITS] = self.take_sum(), wrong

    def difference(self, point: Point, flips: Flips) -> float:
        self.include_gains(point, flips, 1.0)
        return self.take_sum()

    def compare_siblings(self, point: Point, first: Flips, second: Flips) -> float:
        self.include_gains(point, second, -1.0)
        return self.difference(point, first)

    def memberships(self, point: Point) -> int:
        return int(point.tally[WRONG_BITS] == 0)
