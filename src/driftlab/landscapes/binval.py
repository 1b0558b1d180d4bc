"""BinVal, which outgrows a float and is therefore compared bit by bit."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftlab.landscapes.base import Landscape, LandscapeCore, string_length
from driftlab.landscapes.linear_kernels import LinearKernel
from driftlab.landscapes.points import Bits, Flips, Point, as_bits, count_ones, flip, ones_gained
from driftlab.machinery.compiling import kernel, scratch
from driftlab.machinery.streams import Stream, nth_word

FLOAT_BITS = 53
KEY, EXPIRED = range(2)


@kernel
class RankedKernel(NamedTuple):
    """Of the bits in which two strings differ, that of highest rank decides. The tally holds the number of ones."""

    #: Whether each generation draws a key, which gives the ranks. Otherwise they are the positions. No two are equal.
    shuffled: bool
    shuffle: NDArray[np.uint64]
    disagreement: Bits

    def prepare(self, point: Point) -> None:
        point.tally[0] = count_ones(point.bits)
        self.expire()

    def renew(self, stream: Stream) -> bool:
        if not self.shuffle[EXPIRED]:
            return False
        self.shuffle[KEY], self.shuffle[EXPIRED] = stream.word(), 0
        return True

    def expire(self) -> None:
        self.shuffle[EXPIRED] = self.shuffled

    def rank_of(self, position: int) -> np.uint64:
        return nth_word(self.shuffle[KEY], position) if self.shuffled else np.uint64(position)

    def difference(self, point: Point, flips: Flips) -> float:
        top, gain = np.uint64(0), 0.0
        for i in range(flips.size):
            rank = self.rank_of(flips.positions[i])
            gain = 1.0 - 2.0 * point.bits[flips.positions[i]] if rank >= top else gain
            top = max(top, rank)
        return gain

    def compare_siblings(self, point: Point, first: Flips, second: Flips) -> float:
        flip(self.disagreement, first)
        flip(self.disagreement, second)
        top, lead = self.heaviest_lead(point, first, 1, np.uint64(0), 0.0)
        return self.heaviest_lead(point, second, -1, top, lead)[1]

    def heaviest_lead(
        self, point: Point, flips: Flips, sign: int, top: np.uint64, lead: float
    ) -> tuple[np.uint64, float]:
        """Let the flips that only this sibling made outrank `top`, and clear their marks."""
        for i in range(flips.size):
            position = flips.positions[i]
            if self.disagreement[position]:
                self.disagreement[position] = 0
                rank = self.rank_of(position)
                lead = sign * (1.0 - 2.0 * point.bits[position]) if rank >= top else lead
                top = max(top, rank)
        return top, lead

    def move(self, point: Point, flips: Flips) -> None:
        point.tally[0] += ones_gained(point.bits, flips)
        flip(point.bits, flips)

    def memberships(self, point: Point) -> int:
        return int(point.tally[0] == point.bits.size)


def ranked_kernel(n: int, *, shuffled: bool) -> RankedKernel:
    return RankedKernel(shuffled, scratch(2, np.uint64), scratch(n, np.uint8))


class BinVal(Landscape):
    """The sum of 2^(i-1) x_i, as in Zou's thesis: the rightmost bit weighs most.

    Past 53 bits, runs can compare points but have no fitness values; `fitness` still gives exact integers.
    """

    tally_size = 3

    def __init__(self, n: int) -> None:
        self.n = string_length(n)

    @property
    def without_values(self) -> str | None:
        if self.n <= FLOAT_BITS:
            return None
        return f"a float holds {FLOAT_BITS} bits, so its points can only be compared"

    def evaluate(self, bits: Bits) -> int:
        return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")

    def compare(self, x: Any, y: Any) -> int:
        difference = self.evaluate(as_bits("x", x, self.n)) - self.evaluate(as_bits("y", y, self.n))
        return (difference > 0) - (difference < 0)

    def contains(self, name: str, bits: Bits) -> bool:
        return bool(bits.all())

    def kernel(self) -> LandscapeCore:
        if self.without_values:
            return ranked_kernel(self.n, shuffled=False)
        weights = np.exp2(np.arange(self.n), dtype=np.float64)
        weights.flags.writeable = False  # the same type as Linear's, and so the same compiled loop
        return LinearKernel(weights, 1.0)
