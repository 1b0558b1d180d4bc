"""The (1,λ) EA that sets λ by a success rule."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from driftlab.algorithms.base import MID_GENERATION, AlgorithmCore, SimulatedOnly
from driftlab.algorithms.comma import BORN, CommaKernel, OneCommaLambdaEA
from driftlab.landscapes.base import Landscape, LandscapeKernel
from driftlab.landscapes.points import Point
from driftlab.landscapes.starts import Start
from driftlab.machinery.arguments import MAX_COUNT, Floats, Integers, choice, numeric, quoted, real
from driftlab.machinery.compiling import kernel, scratch
from driftlab.machinery.streams import Stream

WHOLE, PARTS, BROOD_SIZE, FAILED_OFFSPRING = range(4)
LEAST_S, MOST_S = 1e-12, 1e12
#: What one call of `pow` may be off by, relative to its result.
POWER_ROUNDING = 2.0**-50


@kernel
class SelfAdjustingKernel(NamedTuple):
    """λ is F^(whole + parts / parts_per_whole). Only the two integers are updated, so no error builds up."""

    comma: CommaKernel
    strength: float
    parts_per_whole: int
    #: 1/s, which a failure adds to the exponent.
    wholes_per_failure: int
    parts_per_failure: int
    half_up: bool
    counters: Integers

    def begin(self, landscape: LandscapeKernel, start: Start, stream: Stream) -> int:
        self.counters[WHOLE], self.counters[PARTS], self.counters[BROOD_SIZE] = 0, 0, 1
        self.counters[FAILED_OFFSPRING] = 0
        return self.comma.begin(landscape, start, stream)

    def step(self, landscape: LandscapeKernel, stream: Stream) -> int:
        self.comma.add_offspring(landscape, stream)
        if self.comma.brood[BORN] < self.counters[BROOD_SIZE]:
            return MID_GENERATION
        self.adjust(landscape.difference(self.comma.point, self.comma.best_flips()) > 0)
        return self.comma.replace_parent(landscape)

    def adjust(self, success: bool) -> None:
        self.counters[FAILED_OFFSPRING] = (
            0 if success else self.counters[FAILED_OFFSPRING] + self.counters[BROOD_SIZE]
        )
        whole, parts = self.counters[WHOLE] - 1, self.counters[PARTS]
        if not success:
            parts += self.parts_per_failure
            carry = parts >= self.parts_per_whole
            whole += 1 + self.wholes_per_failure + carry
            parts -= carry * self.parts_per_whole
        self.counters[WHOLE], self.counters[PARTS] = (whole, parts) if whole >= 0 else (0, 0)
        # No run lives to see the end of a generation as large as the cap.
        lam = min(self.real_lambda(), MAX_COUNT)
        self.counters[BROOD_SIZE] = math.floor(lam + 0.5) if self.half_up else math.ceil(lam - 0.5)

    def real_lambda(self) -> float:
        lam = self.strength ** (self.counters[WHOLE] + self.counters[PARTS] / self.parts_per_whole)
        half = np.floor(lam) + 0.5
        return half if abs(lam - half) <= POWER_ROUNDING * lam else lam

    def current(self) -> Point:
        return self.comma.point

    def stalled_for(self) -> int:
        return self.counters[FAILED_OFFSPRING] + self.comma.brood[BORN]

    def report(self, landscape: LandscapeKernel, observable: int) -> float:
        return self.real_lambda() if observable == 0 else float(self.counters[BROOD_SIZE])


class SelfAdjustingEA(SimulatedOnly):
    """The (1,λ) EA from λ = 1. A fitter offspring divides λ by `F`, but not below 1; else it grows by F^(1/s).

    So λ rests where one generation in s + 1 succeeds. A generation has the whole number of offspring nearest
    to λ, and `round_half`, "up" or "down", says where a λ like 1.5 goes. With F = 1.5 that can decide the run.
    Runs can observe "lam", unrounded, and "offspring", the size of the next generation.

    Where nothing is fitter, λ grows without bound. So a run is cut off after 10^8 offspring without a success,
    unless `max_evaluations` sets another limit.
    """

    label, colour = "SA-(1,λ) EA", "wine"
    observables = ("lam", "offspring")
    _why_no_chain = "its state includes λ, which has no bound (generation_law() solves one generation)"

    def __init__(self, s: float, F: float, c: float = 1, *, round_half: str = "up") -> None:
        self.s, self.F = real("s", s, above=0), real("F", F, above=1)
        if not LEAST_S <= self.s <= MOST_S:
            raise ValueError(f"s must lie between {LEAST_S:g} and {MOST_S:g}, not {quoted(s)}")
        self._comma = OneCommaLambdaEA(1, c)
        self.c = self._comma.c
        self.round_half = choice("round_half", round_half, ["up", "down"])

    def equilibrium(self, improvement_probability: ArrayLike) -> Floats:
        """The real λ at which one generation in s + 1 succeeds, if each offspring is fitter with this chance."""
        chance = numeric("improvement_probability", improvement_probability)
        if ((chance < 0) | (chance > 1)).any():
            raise ValueError(
                f"improvement_probability must lie between 0 and 1, not {quoted(improvement_probability)}"
            )
        with np.errstate(divide="ignore"):
            return math.log1p(1 / self.s) / np.abs(np.log1p(-chance))

    def require_compatible(self, landscape: Landscape) -> None:
        self._comma.require_compatible(landscape)

    def evaluations_per_iteration(self, landscape: Landscape) -> None:
        return None

    def kernel(self, landscape: Landscape) -> AlgorithmCore:
        # s = 0.3 means 3/10, so that three failures make up for exactly ten successes.
        simple = Fraction(self.s).limit_denominator()
        s = simple if float(simple) == self.s and simple.numerator < 2**53 else Fraction(self.s)
        return SelfAdjustingKernel(
            self._comma.comma_kernel(landscape),
            float(self.F),
            s.numerator,
            *divmod(s.denominator, s.numerator),
            self.round_half == "up",
            scratch(4, np.int64),
        )
