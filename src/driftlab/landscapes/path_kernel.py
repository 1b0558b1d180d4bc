"""The compiled side of every landscape on a long k-path."""

import math
from typing import NamedTuple, Protocol

from driftlab.landscapes.points import Bits, Flips, Point, count_ones, flip
from driftlab.landscapes.values import EXACT_IN_FLOATS
from driftlab.machinery.arguments import Floats
from driftlab.machinery.compiling import inlined, kernel

OFF_PATH = -1.0
FAR = 1e200

# The tally. The exits are the bits that lead to the two neighbours on the path.
HEIGHT, POSITION, EXIT_BIT, OTHER_EXIT_BIT, AT_END, DIGITS = range(6)


class Profile(Protocol):
    def height_at(self, position: float) -> float:
        """Past 2^53 it must be the position itself."""


@inlined
def read_position(bits: Bits, k: int, digits: Floats) -> float:
    """The position k r + j of a string, or OFF_PATH. `digits` gets those of r in binary, and then j.

    The digits are exact at any size, and the result below 2^53.
    """
    blocks = digits.size - 1
    bridge, digit, rank = -1, 0, 0.0
    digits[blocks] = 0
    for block in range(blocks):
        end = (block + 1) * k
        ones = count_ones(bits[end - k : end])
        if bridge >= 0:
            if ones != (k if block == bridge + 1 else 0):
                return OFF_PATH
            digit = 1
        elif ones == k:
            digit = 1 - digit
        elif ones > 0:
            if count_ones(bits[end - ones : end]) != ones:
                return OFF_PATH
            digits[blocks] = k - ones if digit else ones
            bridge, digit = block, 0
        digits[block] = digit
        rank = min(2 * rank + digit, FAR)
    return k * rank + digits[blocks]


@inlined
def steps_ahead(digits: Floats, other: Floats, k: int) -> float:
    """One position minus another, from their digits. The sign is exact however far apart they lie."""
    gap = 0.0
    for block in range(digits.size - 1):
        gap = max(min(2 * gap + digits[block] - other[block], FAR), -FAR)
    return k * gap + digits[-1] - other[-1]


@inlined
def bit_to_neighbour(bits: Bits, k: int, digits: Floats, digit: int) -> int:
    """The bit that leads on from a corner (`digit` 0) or back (1). At an end of the path it is -1."""
    for block in range(digits.size - 2, -1, -1):
        if digits[block] == digit:
            return block * k + max(k - count_ones(bits[block * k : (block + 1) * k]) - 1, 0)
    return -1


@inlined
def mixes_two_blocks(bits: Bits, k: int, flips: Flips) -> bool:
    """A quick proof that a string is off the path, from the bits beside those just flipped."""
    mixed = -1
    for i in range(flips.size):
        position = int(flips.positions[i])
        block = position // k
        if bits[position] != bits[position + 1 if position == block * k else position - 1]:
            if mixed >= 0 and mixed != block:
                return True
            mixed = block
    return False


@kernel
class PathKernel(NamedTuple):
    """Reading a string takes time n, but only a share of about 2/n of the offspring has to be read."""

    k: int
    #: The last position that has a height; infinite if that is the end of the whole path.
    last: float
    profile: Profile
    child_digits: Floats
    sibling_digits: Floats

    def prepare(self, point: Point) -> None:
        tally, digits = point.tally, point.tally[DIGITS:]
        position = read_position(point.bits, self.k, digits)
        if position == OFF_PATH or position > self.last:
            tally[HEIGHT], tally[POSITION], tally[AT_END] = -math.inf, OFF_PATH, 0
            return
        exit_bit = bit_to_neighbour(point.bits, self.k, digits, 0)
        tally[HEIGHT], tally[POSITION], tally[EXIT_BIT] = self.profile.height_at(position), position, exit_bit
        tally[OTHER_EXIT_BIT] = (
            exit_bit + 1 if digits[-1] else bit_to_neighbour(point.bits, self.k, digits, 1)
        )
        tally[AT_END] = exit_bit < 0 or position == self.last

    def position_after(self, point: Point, flips: Flips, digits: Floats) -> float:
        if 0 < flips.size < self.k and point.tally[POSITION] != OFF_PATH:
            # Fewer than k flips take no shortcut, so they stay on the path only by flipping an exit.
            exit_bit = int(point.tally[EXIT_BIT])
            other_exit = int(point.tally[OTHER_EXIT_BIT])
            through = False
            for i in range(flips.size):
                through |= (flips.positions[i] == exit_bit) | (flips.positions[i] == other_exit)
            if not through:
                return OFF_PATH
        flip(point.bits, flips)
        off = mixes_two_blocks(point.bits, self.k, flips)
        position = OFF_PATH if off else read_position(point.bits, self.k, digits)
        flip(point.bits, flips)
        return position if position <= self.last else OFF_PATH

    def lead_of_child(self, child: float, other: float, other_digits: Floats) -> float:
        if child == OFF_PATH:
            return 0.0 if other == OFF_PATH else -math.inf
        if other == OFF_PATH:
            return math.inf
        if max(child, other) >= EXACT_IN_FLOATS:
            return steps_ahead(self.child_digits, other_digits, self.k)
        return self.profile.height_at(child) - self.profile.height_at(other)

    def difference(self, point: Point, flips: Flips) -> float:
        child = self.position_after(point, flips, self.child_digits)
        return self.lead_of_child(child, point.tally[POSITION], point.tally[DIGITS:])

    def compare_siblings(self, point: Point, first: Flips, second: Flips) -> float:
        child = self.position_after(point, first, self.child_digits)
        sibling = self.position_after(point, second, self.sibling_digits)
        return self.lead_of_child(child, sibling, self.sibling_digits)

    def memberships(self, point: Point) -> int:
        return int(point.tally[AT_END]) | int(point.tally[POSITION] == 0) << 1

    def measure(self, point: Point, observable: int) -> float:
        return point.tally[POSITION] if 0 <= point.tally[POSITION] < EXACT_IN_FLOATS else math.nan
