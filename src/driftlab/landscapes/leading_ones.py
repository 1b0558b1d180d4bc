"""LeadingOnes."""

from typing import NamedTuple

import numpy as np

from driftlab.landscapes.base import Landscape, LandscapeCore, string_length
from driftlab.landscapes.points import Bits, Flips, Point, flip
from driftlab.machinery.compiling import inlined, kernel


@inlined
def first_zero_from(bits: Bits, position: int) -> int:
    while position < bits.size and bits[position]:
        position += 1
    return position


@kernel
class LeadingOnesKernel(NamedTuple):
    """The tally holds the number of leading ones."""

    n: int

    def prepare(self, point: Point) -> None:
        point.tally[0] = first_zero_from(point.bits, 0)

    def difference(self, point: Point, flips: Flips) -> float:
        level = int(point.tally[0])
        first = self.n + 1
        for i in range(flips.size):
            first = min(first, flips.positions[i])
        if first != level:
            return float(min(first - level, 0))
        flip(point.bits, flips)
        gain = first_zero_from(point.bits, level) - level
        flip(point.bits, flips)
        return float(gain)

    def move(self, point: Point, flips: Flips) -> None:
        unchanged = int(point.tally[0])
        for i in range(flips.size):
            point.bits[flips.positions[i]] ^= 1
            unchanged = min(unchanged, flips.positions[i])
        point.tally[0] = first_zero_from(point.bits, unchanged)

    def memberships(self, point: Point) -> int:
        return int(point.tally[0] == self.n)


class LeadingOnes(Landscape):
    """The number of ones before the first zero."""

    def __init__(self, n: int) -> None:
        self.n = string_length(n)

    def evaluate(self, bits: Bits) -> float:
        return float(np.cumprod(bits).sum())

    def contains(self, name: str, bits: Bits) -> bool:
        return bool(bits.all())

    def kernel(self) -> LandscapeCore:
        return LeadingOnesKernel(self.n)
