"""A landscape from a user's own function of the bit array."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from driftlab.landscapes.base import MAX_FULL_BITS, Landscape, LandscapeCore, string_length
from driftlab.landscapes.points import Bits, Flips, Point, flip
from driftlab.landscapes.values import step_near
from driftlab.machinery.arguments import Floats, real
from driftlab.machinery.compiling import kernel
from driftlab.machinery.streams import generator
from driftlab.machinery.user_code.functions import BITS, Call, UserFunction

#: The most positions at which a probe is flipped, to learn how fine the function is.
PROBED_POSITIONS = 256


@kernel
class CustomKernel(NamedTuple):
    """The tally holds the fitness."""

    call: Call
    optimal_from: float
    #: Whether that is only the user's word, and not the best of all strings.
    stated: bool

    def evaluated(self, point: Point, flips: Flips) -> float:
        for i in range(point.bits.size):
            self.call.argument[i] = point.bits[i]
        flip(self.call.argument, flips)
        return self.call.answer()

    def prepare(self, point: Point) -> None:
        for i in range(point.bits.size):
            self.call.argument[i] = point.bits[i]
        point.tally[0] = self.call.answer()

    def difference(self, point: Point, flips: Flips) -> float:
        return self.evaluated(point, flips) - point.tally[0]

    def compare_siblings(self, point: Point, first: Flips, second: Flips) -> float:
        return self.evaluated(point, first) - self.evaluated(point, second)

    def memberships(self, point: Point) -> int:
        """A fitter neighbour shows that the gap is no rounding. If it beats the stated optimum, the call raises."""
        if point.tally[0] < self.optimal_from:
            return 0
        for position in range(point.bits.size if self.stated else 0):
            for i in range(point.bits.size):
                self.call.argument[i] = point.bits[i] ^ (i == position)
            if self.call.answer() > point.tally[0]:
                return 0
        return 1


class Custom(Landscape):
    """Any function of an array of `n` zeros and ones. It is compiled, with the values that it reads at this moment.

    :param fitness: a plain, deterministic function that returns a finite number.
    :param optimal_fitness: its maximum. Up to 12 bits this is found if left out; beyond, runs then need `until`.
        A run ends only where no neighbour is fitter, and any string that beats this value raises a ValueError.
    """

    def __init__(
        self, fitness: Callable[[Any], float], n: int, *, optimal_fitness: float | None = None
    ) -> None:
        self.n = string_length(n)
        self.optimal_fitness = None if optimal_fitness is None else real("optimal_fitness", optimal_fitness)
        self.function = UserFunction("fitness", fitness, BITS, _probes(self.n))
        self._optimal_from, self._table = math.inf, None
        if (best := self.optimal_fitness) is not None:
            # Ten times 0.1 does not add up to 1. But distinct whole numbers stay distinct.
            slack = min((self.n + 32) * 2.0**-52 * abs(best), 0.25)
            self._optimal_from = best - slack
            self.function.limit_to(-1e300, best + slack, f"optimal_fitness={best} says that none is as fit")
            for bits in _probes(self.n):
                self.function(bits)
        if self.n <= MAX_FULL_BITS:
            self._table = np.array(
                [*map(self.function, np.arange(2**self.n)[:, None] >> np.arange(self.n) & 1)]
            )
            if best is not None and self._table.max() < self._optimal_from:
                raise ValueError(
                    f"no string has optimal_fitness={best}; the best has {self._table.max():.15g}"
                )
            self._optimal_from = self._table.max()

    def _arguments(self) -> dict[str, Any]:
        return super()._arguments() | {"fitness": self.function}  # `self.fitness` is the method

    @property
    def without_optimum(self) -> str | None:
        return (
            "give it optimal_fitness=, or give until= a fitness" if self._optimal_from == math.inf else None
        )

    def evaluate(self, bits: Bits) -> float:
        return self.function(bits)

    def contains(self, name: str, bits: Bits) -> bool:
        self.require_optimum()
        if (value := self.evaluate(bits)) < self._optimal_from:
            return False
        return self._table is not None or bool(self._neighbours(bits, range(self.n)).max() <= value)

    def finest_step(self, near: float) -> float:
        return self._least_probed_step if self._table is None else step_near(near, self._table)

    @functools.cached_property
    def _least_probed_step(self) -> float:
        positions = np.unique(np.linspace(0, self.n - 1, PROBED_POSITIONS).astype(int))
        changes = np.abs(
            [self._neighbours(bits, positions) - self.evaluate(bits) for bits in _probes(self.n)]
        )
        return float(changes[changes > 0].min(initial=1))

    def _neighbours(self, bits: Bits, positions: Any) -> Floats:
        return np.array([self.function(bits ^ (np.arange(self.n) == position)) for position in positions])

    def kernel(self) -> LandscapeCore:
        return CustomKernel(self.function.kernel(self.n), float(self._optimal_from), self._table is None)


def _probes(n: int) -> list[Bits]:
    """Both corners, and strings between them. Python is slow on long ones, so those get fewer."""
    rng = generator((0, "probes"))
    shares = np.linspace(0, 1, 9 if n <= 10**4 else 3)
    return [(rng.random(n) < share).astype(np.uint8) for share in shares]
