"""Sums of small components, each a fork between a gentle slope and a steep one."""

import math
from collections import Counter
from fractions import Fraction
from typing import Any

import numpy as np

from driftlab.landscapes.base import MAX_BITS, Landscape, LandscapeCore
from driftlab.landscapes.points import Bits
from driftlab.landscapes.state_kernel import INFEASIBLE, RIGHT, WRONG, StateModelKernel
from driftlab.landscapes.values import EXACT_IN_FLOATS, whole_multiples
from driftlab.machinery.arguments import Floats, integer, quoted, real

NO_QUOTA = 2**62


class StateModel(Landscape):
    """The sum over `components` blocks of bits. `path` lists a block's feasible strings, from wrong to right."""

    default_start = "zeros"
    sets = ("optimum", "settled")
    observables = ("right", "wrong", "infeasible")
    tally_size = RIGHT + 1
    path: tuple[str, ...]

    def __init__(self, values: list[float], components: int, quota: float | None = None) -> None:
        self.width = len(self.path[0])
        self.components = integer("components", components, least=1, most=MAX_BITS // self.width)
        self.n = self.width * self.components
        whole = whole_multiples(np.array(values, float))
        terms, self._scale = whole or (values, 1)
        self._values = dict(zip(self.path, map(float, terms), strict=True))
        self.rounded_values = whole is None or self.components * terms[-1] >= EXACT_IN_FLOATS
        self._quota_value = real("twice the best fitness", 2.0 * self.components * values[-1])
        self.quota = None if quota is None else real("quota", quota, above=0)
        if self.quota and self.quota > 1:
            raise ValueError(f"quota is a share of the components, so at most 1, not {quoted(quota)}")
        # As the decimal that was typed: in floats, 0.07 * 100 exceeds 7.
        self._needed = NO_QUOTA if quota is None else math.ceil(Fraction(str(self.quota)) * self.components)

    def single(self) -> "StateModel":
        """One component by itself."""
        arguments: dict[str, Any] = {**self._arguments(), "components": 1}
        return type(self)(**arguments)

    def _census(self, bits: Bits) -> Counter[str]:
        text = (bits + ord("0")).astype(np.uint8).tobytes().decode()
        return Counter(text[first : first + self.width] for first in range(0, self.n, self.width))

    def evaluate(self, bits: Bits) -> float:
        census = self._census(bits)
        if census[self.path[-1]] >= self._needed:
            return self._quota_value
        if not census.keys() <= self._values.keys():
            return -math.inf
        wrong, *between, right = (census[state] * value for state, value in self._values.items())
        return ((wrong + right) + sum(between)) / self._scale

    def split_values(self, strings: Bits) -> Floats:
        (values,), remainders = super().split_values(strings), np.zeros(len(strings))
        for row in np.flatnonzero((values > -np.inf) & (values < self._quota_value)):
            census = self._census(strings[row]).items()
            exact = sum(count * Fraction(self._values[state]) for state, count in census) / self._scale
            remainders[row] = exact - Fraction(values[row])
        return np.array([values, remainders])

    def finest_step(self, near: float) -> float:
        return float(np.diff(sorted(self._values.values())).min() if self.rounded_values else 1) / self._scale

    def contains(self, name: str, bits: Bits) -> bool:
        census = self._census(bits)
        if name == "settled":
            return census.keys() <= {self.path[0], self.path[-1]}
        return census[self.path[-1]] >= min(self._needed, self.components)

    def kernel(self) -> LandscapeCore:
        states = np.linspace(WRONG, RIGHT, len(self.path)).astype(np.uint8)
        numbers, values = np.full(2**self.width, INFEASIBLE, np.uint8), np.zeros(RIGHT + 1)
        numbers[[int(string, 2) for string in self.path]] = states
        values[states] = list(self._values.values())
        return StateModelKernel(
            self.width, numbers, values, float(self._scale), self._needed, self._quota_value
        )


def _increasing(**values: float) -> list[float]:
    checked = [real(name, value, above=0) for name, value in values.items()]
    if list(map(float, checked)) != sorted(set(map(float, checked))):
        given = ", ".join(f"{name}={quoted(value)}" for name, value in values.items())
        raise ValueError(f"a fork with a wrong and a right end needs 0 < {' < '.join(values)}, not {given}")
    return checked


class ThreeState(StateModel):
    """Each pair of bits scores `a` for 01 (wrong), 0 for 00, and `b` for 10 (right). 11 is infeasible."""

    path = ("01", "00", "10")

    def __init__(self, a: float, b: float, components: int = 1) -> None:
        self.a, self.b = _increasing(a=a, b=b)
        super().__init__([self.a, 0, self.b], components)


class FiveState(StateModel):
    """Each three bits score `M` for 011 (wrong), `a` for 001, 0 for 000, `b` for 100, `M_prime` for 110 (right).

    The other three are infeasible, and one infeasible component makes the fitness minus infinity.
    With a `quota`, every string with at least that share of right components is optimal, and scores
    `2 * components * M_prime`.
    """

    path = ("011", "001", "000", "100", "110")

    def __init__(
        self, M: float, a: float, b: float, M_prime: float, components: int = 1, *, quota: float | None = None
    ) -> None:
        self.a, self.b, self.M, self.M_prime = _increasing(a=a, b=b, M=M, M_prime=M_prime)
        super().__init__([self.M, self.a, 0, self.b, self.M_prime], components, quota)
