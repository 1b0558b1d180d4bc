"""Parts of a `Trajectory` that a user specifies: a rule of acceptance, and a law of the number of flips."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from driftlab.algorithms.acceptance import Acceptance, AcceptanceKernel
from driftlab.algorithms.mutation import Mutation, MutationKernel, flip_count_kernel
from driftlab.landscapes.base import MAX_BITS
from driftlab.machinery.arguments import Floats, integer, is_labelled, quoted, real, vector
from driftlab.machinery.compiling import kernel
from driftlab.machinery.streams import Stream
from driftlab.machinery.user_code.functions import NUMBER, Call, UserFunction

SUM_TOLERANCE = 1e-6
PROBES = (-1, 1)


@kernel
class CustomAcceptanceKernel(NamedTuple):
    call: Call

    def chance(self, delta: float) -> float:
        self.call.argument[0] = delta
        return self.call.answer()

    def accepts(self, delta: float, stream: Stream) -> bool:
        return stream.uniform() < self.chance(delta)

    def may_accept(self, delta: float) -> bool:
        return self.chance(delta) > 0


class CustomAcceptance(Acceptance):
    """Accept with the probability `rule(delta)`, where the offspring is `delta` fitter than its parent.

    The rule is a plain function, compiled as that of `Custom` is.
    """

    def __init__(self, rule: Callable[[float], float]) -> None:
        self.rule = UserFunction("rule", rule, NUMBER, PROBES)
        self.rule.limit_to(0, 1, "a probability lies between 0 and 1")
        for delta in PROBES:
            self.rule(delta)

    def log_probability(self, delta: Floats) -> Floats:
        distinct, places = np.unique(delta, return_inverse=True)
        with np.errstate(divide="ignore"):
            return np.log([self.rule(one) for one in distinct])[places].reshape(delta.shape)

    def kernel(self) -> AcceptanceKernel:
        return CustomAcceptanceKernel(self.rule.kernel(1))


class FlipCounts(Mutation):
    """Flip k distinct, uniform bits with probability `probabilities[k]`: a list from k = 0, or a dictionary."""

    def __init__(self, probabilities: ArrayLike | Mapping[int, float]) -> None:
        listed = _as_list(probabilities) if is_labelled(probabilities) else probabilities
        self.probabilities = np.trim_zeros(vector("probabilities", listed), "b")
        total = math.fsum(self.probabilities)
        if (self.probabilities < 0).any() or abs(total - 1) > SUM_TOLERANCE:
            raise ValueError(
                f"probabilities must be at least 0 and add up to 1, but {quoted(probabilities)} add up to {total:g}"
            )
        if self.probabilities.size == 1:
            raise ValueError(f"probabilities start at 0 flips, so {quoted(probabilities)} never flips a bit")
        self._law = self.probabilities / total

    def longest_jump(self, n: int) -> int:
        if self._law.size - 1 > n:
            raise ValueError(f"{self!r} flips up to {self._law.size - 1} bits, but a string has only n={n}")
        return self._law.size - 1

    def log_weights(self, n: int) -> Floats:
        flipped = np.arange(self._law.size - 1)
        log_choices = np.append(0, np.cumsum(np.log((n - flipped) / (flipped + 1))))
        with np.errstate(divide="ignore"):
            return np.log(self._law) - log_choices

    def kernel(self, n: int) -> MutationKernel:
        return flip_count_kernel(self._law, n)


def _as_list(by_count: Any) -> Floats:
    counts = [integer("each number of flips", count, most=MAX_BITS) for count, _ in by_count.items()]
    listed = np.zeros(max(counts, default=0) + 1)
    listed[counts] = [real(f"probabilities[{count}]", chance) for count, chance in by_count.items()]
    return listed
