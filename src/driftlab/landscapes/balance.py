"""Balance: a steep slope that leads to the optimum, across a gentle one that leads into a trap."""

import math
from typing import NamedTuple

import numpy as np

from driftlab.landscapes.base import MAX_BITS, Landscape, LandscapeCore
from driftlab.landscapes.points import Bits, Flips, Point, flip
from driftlab.machinery.arguments import integer
from driftlab.machinery.compiling import kernel

FITNESS, LEADING_ONES, FIRST_HALF_ZEROS, SECOND_HALF_ONES = range(4)
OPTIMUM, TRAP, LOWER_TRAP, UPPER_TRAP, DITCH = (1 << place for place in range(5))


@kernel
class BalanceKernel(NamedTuple):
    """The tally holds the fitness, and then the observables in their order."""

    half: int
    #: The fewest and the most ones that the second half has on the slope.
    slope_from: int
    slope_to: int
    #: The fewest zeros that the first half has in a trap.
    trap_zeros: int

    def height(self, level: int, zeros: int, ones: int) -> float:
        n = 2.0 * self.half  # n^3 can overflow an integer
        if level == self.half:
            return n * n * n
        if self.slope_from <= ones <= self.slope_to:
            return ones + n * level
        return n * n * level if zeros >= self.trap_zeros else 0.0

    def settle(self, point: Point, level: int, zeros: int, ones: int) -> None:
        point.tally[FITNESS] = self.height(level, zeros, ones)
        point.tally[LEADING_ONES] = level
        point.tally[FIRST_HALF_ZEROS] = zeros
        point.tally[SECOND_HALF_ONES] = ones

    def level_from(self, bits: Bits, position: int) -> int:
        while position < self.half and bits[position]:
            position += 1
        return position

    def offspring_counts(self, point: Point, flips: Flips) -> tuple[int, int, int]:
        level = int(point.tally[LEADING_ONES])
        zeros, ones = int(point.tally[FIRST_HALF_ZEROS]), int(point.tally[SECOND_HALF_ONES])
        first = self.half + 1
        for i in range(flips.size):
            position = flips.positions[i]
            gained = 1 - 2 * np.int64(point.bits[position])
            # Products instead of a branch, which would be mispredicted every other time.
            zeros -= gained * (position < self.half)
            ones += gained * (position >= self.half)
            first = min(first, position)
        if first != level:
            return min(first, level), zeros, ones
        flip(point.bits, flips)
        level = self.level_from(point.bits, level)
        flip(point.bits, flips)
        return level, zeros, ones

    def prepare(self, point: Point) -> None:
        zeros, ones = self.half, 0
        for i in range(self.half):
            zeros -= point.bits[i]
            ones += point.bits[self.half + i]
        self.settle(point, self.level_from(point.bits, 0), zeros, ones)

    def difference(self, point: Point, flips: Flips) -> float:
        level, zeros, ones = self.offspring_counts(point, flips)
        return self.height(level, zeros, ones) - point.tally[FITNESS]

    def move(self, point: Point, flips: Flips) -> None:
        level, zeros, ones = self.offspring_counts(point, flips)
        flip(point.bits, flips)
        self.settle(point, level, zeros, ones)

    def memberships(self, point: Point) -> int:
        ones = point.tally[SECOND_HALF_ONES]
        if point.tally[LEADING_ONES] == self.half:
            return OPTIMUM
        if self.slope_from <= ones <= self.slope_to:
            return 0
        if point.tally[FITNESS] == 0:
            return DITCH
        return TRAP | (LOWER_TRAP if ones < self.slope_from else UPPER_TRAP)

    def measure(self, point: Point, observable: int) -> float:
        return point.tally[LEADING_ONES + observable]


class Balance(Landscape):
    """Pérez Heredia's Definition 5.2, for an even `n`. With halves a and b, the first line that applies counts:

    - n^3, if a is all ones. These strings are the set "optimum".
    - n LO(a) + ones(b), if n/16 < ones(b) < 7n/16. This is the slope, and LO counts leading ones.
    - n^2 LO(a), if a has more than sqrt(n) zeros.
    - 0 otherwise.

    Off the slope and short of the optimum, a string of positive fitness is in the set "trap", and one of
    fitness 0 in "ditch". The trap is split into "lower_trap" and "upper_trap" by ones(b). The observables
    are "leading_ones" of a, "first_half_zeros" and "second_half_ones".
    """

    sets = ("optimum", "trap", "lower_trap", "upper_trap", "ditch")
    observables = ("leading_ones", "first_half_zeros", "second_half_ones")
    tally_size = 4

    def __init__(self, n: int) -> None:
        self.n = integer("n", n, least=2, most=MAX_BITS)
        if self.n % 2:
            raise ValueError(
                f"n must be even, to split into two halves, not {self.n}; "
                f"the nearest are {self.n - 1} and {self.n + 1}"
            )

    def evaluate(self, bits: Bits) -> float:
        n, (a, b) = self.n, np.split(bits, 2)
        leading_ones = int(np.cumprod(a).sum())
        if a.all():
            return float(n**3)
        if self._on_slope(b):
            return float(int(b.sum()) + n * leading_ones)
        return float(n**2 * leading_ones) if (a == 0).sum() > math.sqrt(n) else 0.0

    def contains(self, name: str, bits: Bits) -> bool:
        a, b = np.split(bits, 2)
        aside = not a.all() and not self._on_slope(b)
        trapped = aside and self.evaluate(bits) > 0
        members = {
            "optimum": a.all(),
            "trap": trapped,
            "lower_trap": trapped and b.sum() <= self.n / 16,
            "upper_trap": trapped and b.sum() >= 7 * self.n / 16,
            "ditch": aside and not trapped,
        }
        return bool(members[name])

    def kernel(self) -> LandscapeCore:
        half, slope_from = self.n // 2, self.n // 16 + 1
        return BalanceKernel(half, slope_from, half - slope_from, math.isqrt(self.n) + 1)

    def _on_slope(self, b: Bits) -> bool:
        return bool(self.n / 16 < b.sum() < 7 * self.n / 16)
