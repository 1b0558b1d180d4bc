"""HotTopic: a monotone function that cares about another set of bits on every level."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftlab.landscapes.base import Landscape, LandscapeCore, string_length
from driftlab.landscapes.points import Bits, Flips, Point, as_bits
from driftlab.machinery.arguments import Integers, fits_in_memory, integer, probability
from driftlab.machinery.compiling import inlined, kernel
from driftlab.machinery.streams import Seed, checked_seed, generator

MAX_LEVELS = 10**5
#: A bit's role in a level l is the sum of these, for A_l and for its subset B_l.
IN_TOPIC, IN_GATE = 1, 2
# The tally starts with these. The rest is read as 32-bit integers: the ones of each A_l, then of each B_l.
FITNESS, LEVEL, ONES, HIGHEST_LEVEL, LEVELS_VISITED, COUNTS = range(6)


class Counts(NamedTuple):
    topics: NDArray[np.int32]
    gates: NDArray[np.int32]


@kernel
class HotTopicKernel(NamedTuple):
    """Counts the ones of every set, so that not even a change of level has to read the string."""

    #: Row l has each bit's role in A_(l+1), which is the hot topic of level l, and in B_(l+1).
    roles: Bits
    #: The transpose. An evaluation reads a row of the first and a move a row of this, so both stay in the cache.
    roles_by_bit: Bits
    top_level: int
    #: The ones that B_l must have for level l.
    gate_ones: int

    def prepare(self, point: Point) -> None:
        for i in range(point.tally.size):
            point.tally[i] = 0
        for position in range(point.bits.size):
            if point.bits[position]:
                self.count_bit(point, position, 1)
        level = self.top_level
        while level and self.set_counts(point).gates[level - 1] < self.gate_ones:
            level -= 1
        self.settle_on(point, level)

    def set_counts(self, point: Point) -> Counts:
        counts = point.tally[COUNTS:].view(np.int32)
        return Counts(counts, counts[self.top_level :])

    def count_bit(self, point: Point, position: int, change: int) -> None:
        roles, (topics, gates) = self.roles_by_bit[position], self.set_counts(point)
        for column in range(roles.size):
            topics[column] += change if roles[column] & IN_TOPIC else 0
        for column in range(roles.size):
            gates[column] += change if roles[column] & IN_GATE else 0
        point.tally[ONES] += change

    def settle_on(self, point: Point, level: int) -> None:
        hot = self.set_counts(point).topics[level] if level < self.top_level else 0
        point.tally[FITNESS] = _fitness(point.bits.size, level, hot, point.tally[ONES])
        point.tally[LEVEL] = level
        if level > point.tally[HIGHEST_LEVEL]:
            point.tally[HIGHEST_LEVEL] = level
            point.tally[LEVELS_VISITED] += 1

    def gained_in(self, point: Point, flips: Flips, row: int, role: int) -> int:
        gained = 0
        for i in range(flips.size):
            position = flips.positions[i]
            gained += (self.roles[np.uint32(row), position] & role != 0) * (
                1 - 2 * np.int64(point.bits[position])
            )
        return gained

    def level_after(self, point: Point, flips: Flips) -> tuple[int, int]:
        """The offspring's level, and how many zeros flip. Unless one does, the level cannot rise."""
        new_ones = flips.size
        for i in range(flips.size):
            new_ones -= point.bits[flips.positions[i]]
        gates, highest = self.set_counts(point).gates, int(point.tally[LEVEL])
        if new_ones and _largest(gates[highest : self.top_level]) + new_ones >= self.gate_ones:
            highest = self.top_level
        for level in range(highest, 0, -1):
            spare = gates[np.uint32(level - 1)] - self.gate_ones
            if spare >= -new_ones and spare + self.gained_in(point, flips, level - 1, IN_GATE) >= 0:
                return level, new_ones
        return 0, new_ones

    def difference(self, point: Point, flips: Flips) -> float:
        level, new_ones = self.level_after(point, flips)
        hot = 0
        if level < self.top_level:
            hot = self.set_counts(point).topics[level] + self.gained_in(point, flips, level, IN_TOPIC)
        ones = point.tally[ONES] + 2 * new_ones - flips.size
        return _fitness(point.bits.size, level, hot, ones) - point.tally[FITNESS]

    def move(self, point: Point, flips: Flips) -> None:
        level, _ = self.level_after(point, flips)
        for i in range(flips.size):
            position = flips.positions[i]
            self.count_bit(point, position, -1 if point.bits[position] else 1)
            point.bits[position] ^= 1
        self.settle_on(point, level)

    def memberships(self, point: Point) -> int:
        return int(point.tally[ONES] == point.bits.size)

    def measure(self, point: Point, observable: int) -> float:
        return point.tally[LEVEL if observable == 0 else LEVELS_VISITED]


@inlined
def _largest(counts: NDArray[np.int32]) -> int:
    """This loop is vectorised, unlike a search that can stop early."""
    largest = np.int32(0)
    for i in range(counts.size):
        largest = max(largest, counts[i])
    return int(largest)


@inlined
def _fitness(n: int, level: int, hot: float, ones: float) -> float:
    return (level * n + hot) * n + ones - hot


class HotTopic(Landscape):
    """A monotone function with `levels` random sets A_l of alpha n bits, each with a subset B_l of beta n.

    The level of a string is the highest l for which at most a share `epsilon` of B_l is zero, or else 0.
    A level is worth n^2, a one in the next set A_(l+1) is worth n, and any other one is worth 1.
    Sizes are rounded to whole bits. `seed` picks the sets, and more levels leave the earlier ones as they are.

    Runs can observe "level", and "levels_visited": how often the point and its ancestors set a new highest
    level. That ends at `levels` if none was skipped.
    """

    observables = ("level", "levels_visited")

    def __init__(self, n: int, alpha: float, beta: float, epsilon: float, levels: int, seed: Seed) -> None:
        self.n = string_length(n)
        self.alpha, self.beta = probability("alpha", alpha), probability("beta", beta)
        self.epsilon = probability("epsilon", epsilon)
        self.levels = integer("levels", levels, least=1, most=MAX_LEVELS)
        self.seed = checked_seed(seed)
        if self.beta >= self.alpha:
            raise ValueError(f"beta must be less than alpha={alpha}, since B_l is a part of A_l, not {beta}")
        topic_size, self._gate_size = round(self.alpha * self.n), round(self.beta * self.n)
        if self._gate_size == 0:
            raise ValueError(f"beta={beta} of n={n} bits rounds to an empty set B_l; raise beta or n")
        fits_in_memory(f"levels={self.levels} at n={self.n}", 2 * self.levels * self.n)
        if (self.levels + 1) * self.n**2 > 2**53:
            raise ValueError(
                f"levels={self.levels} at n={self.n} gives fitness values above 2^53, which floats cannot "
                "tell apart; lower levels or n"
            )
        self.tally_size = COUNTS + self.levels
        self._roles = np.zeros((self.levels, self.n), np.uint8)
        rng = generator((self.seed, "HotTopic"))
        for roles in self._roles:
            topic = rng.choice(self.n, topic_size, replace=False)
            roles[topic] = IN_TOPIC
            roles[topic[: self._gate_size]] += IN_GATE
        self._roles_by_bit = self._roles.T.copy()

    def level(self, x: Any) -> int:
        """The level of a bit string, evaluated from the definition."""
        zeros = np.count_nonzero(self._roles_by_bit[as_bits("x", x, self.n) == 0] & IN_GATE, axis=0)
        return int(np.max(np.flatnonzero(zeros / self._gate_size <= self.epsilon) + 1, initial=0))

    def subsets(self, level: int) -> tuple[Integers, Integers]:
        """The positions in A_level and in B_level, counted from 0. The first level is 1."""
        roles = self._roles[integer("level", level, least=1, most=self.levels) - 1]
        return np.flatnonzero(roles & IN_TOPIC), np.flatnonzero(roles & IN_GATE)

    def evaluate(self, bits: Bits) -> float:
        level, weights = self.level(bits), np.ones(self.n)
        if level < self.levels:
            weights[self.subsets(level + 1)[0]] = self.n
        return float(level * self.n**2 + weights @ bits)

    def contains(self, name: str, bits: Bits) -> bool:
        return bool(bits.all())

    def kernel(self) -> LandscapeCore:
        # Divided as in the definition: the product 0.29 * 100 would fall short of 29.
        most_zeros = np.count_nonzero(np.arange(1, self._gate_size + 1) / self._gate_size <= self.epsilon)
        return HotTopicKernel(self._roles, self._roles_by_bit, self.levels, self._gate_size - int(most_zeros))
