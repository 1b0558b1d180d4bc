"""The strings of a population, and two ways to tell which of them is fitter."""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

from driftlab.landscapes.base import MAX_BITS, Landscape, LandscapeKernel
from driftlab.landscapes.comparing import flips_between
from driftlab.landscapes.points import Bits, Flips, Point, Positions
from driftlab.machinery.arguments import Floats, Integers
from driftlab.machinery.compiling import inlined, kernel, scratch

WORD = 8
TRAIL = 32
LAST = TRAIL - 1
POSITION_BITS = MAX_BITS.bit_length()
#: A parent's fitness plus a difference may miss the offspring's fitness by this share of their sizes.
ROUNDING = 2.0**-48


@kernel
class Genomes(NamedTuple):
    """A string and its tally in each slot. Members that are unmutated copies share a slot."""

    n: int
    #: The same memory twice, with a row per slot: a byte for each bit, and eight at a time.
    strings: Bits
    string_words: NDArray[np.uint64]
    tallies: Floats
    #: How many flips led from the founder of its lineage to each string.
    depths: Integers
    #: The last of those flips, in a ring by depth. Each is its position plus a mark that no other flip has.
    trails: Integers
    marks_used: Integers
    holders: Integers
    #: A stack of the slots that no one holds. Its height is the last entry.
    vacancies: Integers

    def vacate_all(self) -> None:
        for slot in range(self.holders.size):
            self.holders[slot], self.vacancies[slot] = 0, slot
        self.vacancies[-1] = self.holders.size

    def point_in(self, slot: int) -> Point:
        return Point(self.strings[slot][: self.n], self.tallies[slot])

    def claim_slot(self) -> int:
        self.vacancies[-1] -= 1
        slot = self.vacancies[self.vacancies[-1]]
        self.holders[slot] = 1
        return slot

    def release_slot(self, slot: int) -> None:
        self.holders[slot] -= 1
        if self.holders[slot] == 0:
            self.vacancies[self.vacancies[-1]] = slot
            self.vacancies[-1] += 1

    def found_lineage(self, slot: int) -> None:
        """Mark the string in this slot as related to no other."""
        self.depths[slot] = 0
        self.trails[slot, 0] = self.fresh_mark()

    def fresh_mark(self) -> int:
        self.marks_used[0] += 1 << POSITION_BITS
        return self.marks_used[0]

    def breed(self, landscape: LandscapeKernel, parent: int, flips: Flips) -> int:
        """The slot of a new offspring."""
        slot = self.claim_slot()
        self.copy_string(parent, slot)
        _copy(self.trails[parent], self.trails[slot])
        _copy(self.tallies[parent], self.tallies[slot])
        depth = self.depths[parent]
        for i in range(flips.size):
            self.trails[slot, (depth + 1 + i) & LAST] = self.fresh_mark() | flips.positions[i]
        self.depths[slot] = depth + flips.size
        landscape.move(self.point_in(slot), flips)
        return slot

    def copy_string(self, source: int, target: int) -> None:
        """The target still holds a dead relative, so it is mostly enough to retrace the flips between them."""
        fork = min(self.depths[source], self.depths[target])
        horizon = max(self.depths[source] - LAST, self.depths[target] - LAST, 0)
        while fork >= horizon and self.trails[source, fork & LAST] != self.trails[target, fork & LAST]:
            fork -= 1
        if fork < horizon:
            _copy(self.string_words[source], self.string_words[target])
            return
        bits = self.strings[target]
        for slot in (source, target):
            for depth in range(fork + 1, self.depths[slot] + 1):
                bits[self.trails[slot, depth & LAST] & (1 << POSITION_BITS) - 1] ^= 1


@inlined
def _copy(source: NDArray[Any], target: NDArray[Any]) -> None:
    for i in range(source.size):
        target[i] = source[i]


def genomes(slots: int, landscape: Landscape) -> Genomes:
    def rows(width: int, dtype: DTypeLike) -> NDArray[Any]:
        return scratch(slots * width, dtype).reshape(slots, width)

    words = rows(math.ceil(landscape.n / WORD), np.uint64)
    return Genomes(
        landscape.n,
        words.view(np.uint8),
        words,
        rows(landscape.tally_size, np.float64),
        depths=scratch(slots, np.int64),
        trails=rows(TRAIL, np.int64),
        marks_used=scratch(1, np.int64),
        holders=scratch(slots, np.int64),
        vacancies=scratch(slots + 1, np.int64),
    )


def bytes_per_slot(landscape: Landscape) -> int:
    return WORD * (math.ceil(landscape.n / WORD) + landscape.tally_size + TRAIL + 4)


class Order(Protocol):
    def appraise(self, landscape: LandscapeKernel, pool: Genomes, slot: int) -> None:
        """Take note of a new string."""

    def surely_below(self, parent: int, difference: float, other: int) -> bool:
        """True only if an offspring that differs this much from its parent is less fit than `other`."""

    def lead_over(self, landscape: LandscapeKernel, pool: Genomes, first: int, second: int) -> float:
        """A number with the sign of the first slot's fitness minus the second's."""


@kernel
class OrderByValue(NamedTuple):
    slot_values: Floats

    def appraise(self, landscape: LandscapeKernel, pool: Genomes, slot: int) -> None:
        self.slot_values[slot] = landscape.value(pool.point_in(slot))

    def surely_below(self, parent: int, difference: float, other: int) -> bool:
        before, bar = self.slot_values[parent], self.slot_values[other]
        return before + difference < bar - ROUNDING * (abs(before) + abs(bar))

    def lead_over(self, landscape: LandscapeKernel, pool: Genomes, first: int, second: int) -> float:
        ahead, behind = self.slot_values[np.uint32(first)], self.slot_values[np.uint32(second)]
        return 0.0 if ahead == behind else ahead - behind  # two infeasible strings tie


@kernel
class OrderByBits(NamedTuple):
    """For a landscape without values: it judges one string as if it were an offspring of the other."""

    positions: Positions

    def appraise(self, landscape: LandscapeKernel, pool: Genomes, slot: int) -> None:
        pass

    def surely_below(self, parent: int, difference: float, other: int) -> bool:
        return difference < 0 and parent == other

    def lead_over(self, landscape: LandscapeKernel, pool: Genomes, first: int, second: int) -> float:
        base = pool.point_in(second)
        return landscape.difference(base, flips_between(base.bits, pool.point_in(first).bits, self.positions))


@kernel
class OrderByBoth(NamedTuple):
    """For values that are rounded: where two are close, the strings decide."""

    by_value: OrderByValue
    by_bits: OrderByBits

    def appraise(self, landscape: LandscapeKernel, pool: Genomes, slot: int) -> None:
        self.by_value.appraise(landscape, pool, slot)

    def surely_below(self, parent: int, difference: float, other: int) -> bool:
        return self.by_value.surely_below(parent, difference, other)

    def lead_over(self, landscape: LandscapeKernel, pool: Genomes, first: int, second: int) -> float:
        lead = self.by_value.lead_over(landscape, pool, first, second)
        if first == second or abs(lead) > ROUNDING * abs(self.by_value.slot_values[first]):
            return lead
        return self.by_bits.lead_over(landscape, pool, first, second)


def order(slots: int, landscape: Landscape) -> Order:
    """For one worker."""
    by_value, by_bits = OrderByValue(scratch(slots, np.float64)), OrderByBits(scratch(landscape.n, np.uint32))
    if landscape.without_values:
        return by_bits
    return OrderByBoth(by_value, by_bits) if landscape.rounded_values else by_value
