"""LeadingOnes, and its reduction to levels."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftlab.arguments import Floats, Mask
from driftlab.compiling import inlined
from driftlab.landscapes.base import Landscape, landscape_kernel, string_length
from driftlab.landscapes.points import Bits, Flips, Point, flip
from driftlab.landscapes.spaces import Moves, StateSpace, moves_of_matrix
from driftlab.landscapes.starts import ANY_NUMBER, Start


@inlined
def first_zero_from(bits: Bits, position: int) -> int:
    while position < bits.size and bits[position]:
        position += 1
    return position


@landscape_kernel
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

    def kernel(self) -> Any:
        return LeadingOnesKernel(self.n)

    def reductions(self, *, elitist: bool) -> list[StateSpace]:
        return [ByLevel(self)] if elitist else []


class ByLevel(StateSpace):
    """The number of leading ones, with the bits behind the first zero uniform.

    They stay uniform only from a uniform start, and only if every improvement and no loss is accepted.
    """

    name = "level"
    lumpable = False

    @functools.cached_property
    def states(self) -> NDArray[Any]:
        return np.arange(self.n + 1)

    @functools.cached_property
    def fitness(self) -> Floats:
        return np.arange(self.n + 1.0)

    def transition_count(self, longest_jump: int) -> int:
        return (self.n + 1) * (self.n + 2) // 2

    def offspring(self, log_weights: Floats) -> Moves:
        """Offspring that are no fitter count as staying, which is all that an elitist makes of them."""
        from scipy.special import logsumexp

        log_matrix = np.full((self.n + 1, self.n + 1), -np.inf)
        log_matrix[-1, -1] = 0
        for level in range(self.n):
            behind = self.n - level - 1
            extra = np.arange(min(behind, log_weights.size - 2))
            log_choices = np.append(0, np.cumsum(np.log(behind - extra) - np.log(extra + 1)))
            log_improves = min(logsumexp(log_choices + log_weights[1 : log_choices.size + 1]), 0)
            log_matrix[level, level + 1 :] = log_improves + _log_leading_ones_of_uniform(behind)
            with np.errstate(divide="ignore"):
                log_matrix[level, level] = np.log(-np.expm1(log_improves))
        return moves_of_matrix(log_matrix)

    def log_start(self, start: Start) -> Floats | None:
        return _log_leading_ones_of_uniform(self.n) if start.ones == ANY_NUMBER else None

    def members(self, name: str) -> Mask:
        return self.states == self.n

    def matching(self, strings: Start) -> Mask | None:
        return self.members("optimum") if strings.ones == self.n else None


def _log_leading_ones_of_uniform(length: int) -> Floats:
    return -math.log(2) * np.minimum(np.arange(length + 1) + 1, length)
