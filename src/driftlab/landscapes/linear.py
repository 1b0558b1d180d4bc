"""Weighted sums of the bits."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from driftlab.arguments import Floats, real, vector
from driftlab.compiling import inlined
from driftlab.landscapes.base import Landscape, landscape_kernel, string_length
from driftlab.landscapes.by_ones import ByOnes
from driftlab.landscapes.points import Bits, Flips, Point, flip
from driftlab.landscapes.spaces import StateSpace

SUM, REMAINDER, WRONG_BITS = range(3)


@inlined
def _add(total: float, remainder: float, term: float) -> tuple[float, float]:
    """Knuth's two-sum. Keeping what rounding drops stops the fitness from wandering over a long run."""
    rounded = total + term
    part = rounded - total
    return rounded, remainder + ((total - (rounded - part)) + (term - part))


@landscape_kernel
class LinearKernel(NamedTuple):
    weights: Floats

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
        return total + remainder

    def compare_siblings(self, point: Point, first: Flips, second: Flips) -> float:
        total, remainder = self.add_gains(point, second, 0.0, 0.0)
        total, remainder = self.add_gains(point, first, -total, -remainder)
        return total + remainder

    def move(self, point: Point, flips: Flips) -> None:
        total, remainder = self.add_gains(point, flips, point.tally[SUM], point.tally[REMAINDER])
        point.tally[SUM], point.tally[REMAINDER] = _add(total, 0.0, remainder)
        for i in range(flips.size):
            point.tally[WRONG_BITS] -= np.sign(self.gain(point, flips.positions[i]))
        flip(point.bits, flips)

    def value(self, point: Point) -> float:
        return point.tally[SUM] + point.tally[REMAINDER]

    def memberships(self, point: Point) -> int:
        return int(point.tally[WRONG_BITS] == 0)


class Linear(Landscape):
    """The sum of `weights[i]` over the one-bits. An optimum has its ones at the positive weights."""

    tally_size = 3

    def __init__(self, weights: ArrayLike) -> None:
        self.weights = vector("weights", weights)
        real("the largest of weights", np.abs(self.weights).max())
        self.n = string_length(self.weights.size)

    def evaluate(self, bits: Bits) -> float:
        return math.fsum(self.weights[bits == 1])

    def split_values(self, strings: Bits) -> tuple[Floats, Floats]:
        values, _ = super().split_values(strings)
        pairs = zip(strings, values, strict=True)
        return values, np.array([math.fsum([*self.weights[bits == 1], -value]) for bits, value in pairs])

    def contains(self, name: str, bits: Bits) -> bool:
        return bool(bits[self.weights > 0].all() and not bits[self.weights < 0].any())

    def kernel(self) -> Any:
        return LinearKernel(self.weights)

    def reductions(self, *, elitist: bool) -> list[StateSpace]:
        equal = (self.weights == self.weights[0]).all()
        return [ByOnes(self, self.weights[0] * np.arange(self.n + 1.0))] if equal else []
