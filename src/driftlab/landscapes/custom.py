"""A landscape from a user's own function of the bit array."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from driftlab.arguments import real
from driftlab.landscapes.base import Landscape, landscape_kernel, string_length
from driftlab.landscapes.points import Bits, Flips, Point, flip
from driftlab.landscapes.spaces import MAX_FULL_BITS
from driftlab.streams import generator
from driftlab.user_code.functions import BITS, Call, UserFunction

ROUNDING = 1e-12


@landscape_kernel
class CustomKernel(NamedTuple):
    """The tally holds the fitness."""

    call: Call
    optimal_from: float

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
        return int(point.tally[0] >= self.optimal_from)


class Custom(Landscape):
    """Any function of an array of `n` zeros and ones. It is compiled, with the values that it reads at this moment.

    :param fitness: a plain, deterministic function that returns a finite number.
    :param optimal_fitness: its maximum. Up to 12 bits this is found if left out; beyond, runs then need `until`.
    """

    def __init__(
        self, fitness: Callable[[Any], float], n: int, *, optimal_fitness: float | None = None
    ) -> None:
        self.n = string_length(n)
        self.optimal_fitness = None if optimal_fitness is None else real("optimal_fitness", optimal_fitness)
        self.function = UserFunction("fitness", fitness, BITS, _probes(self.n))
        best = self.optimal_fitness
        if best is not None:
            self.function.limit_to(
                -1e300, best + _slack(best), f"optimal_fitness={best} says that none is as fit"
            )
            for bits in _probes(self.n):
                self.function(bits)
        if self.n <= MAX_FULL_BITS:
            best = max(map(self.function, np.arange(2**self.n)[:, None] >> np.arange(self.n) & 1))
            if self.optimal_fitness is not None and best < self.optimal_fitness - _slack(
                self.optimal_fitness
            ):
                raise ValueError(f"no string has optimal_fitness={optimal_fitness}; the best has {best:.15g}")
        self._optimal_from = math.inf if best is None else best - _slack(best)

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
        return self.evaluate(bits) >= self._optimal_from

    def kernel(self) -> Any:
        return CustomKernel(self.function.kernel(self.n), float(self._optimal_from))


def _slack(best: float) -> float:
    """Ten times 0.1 does not add up to 1. But distinct whole numbers stay distinct."""
    return min(ROUNDING * abs(best), 0.25)


def _probes(n: int) -> list[Bits]:
    """Both corners, and strings between them. Python is slow on long ones, so those get fewer."""
    rng = generator((0, "probes"))
    shares = np.linspace(0, 1, 9 if n <= 10**4 else 3)
    return [(rng.random(n) < share).astype(np.uint8) for share in shares]
