"""Acceptance: the probability that an offspring replaces its parent, by their difference in fitness."""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from driftlab.algorithms.fixation import log_fixation_probability
from driftlab.machinery.arguments import Floats, numeric, real
from driftlab.machinery.compiling import inlined, kernel, scratch
from driftlab.machinery.frozen import Frozen
from driftlab.machinery.streams import GOLDEN_GAMMA, Stream

MEMO_BITS = 10


class AcceptanceKernel(Protocol):
    def accepts(self, delta: float, stream: Stream) -> bool: ...

    def may_accept(self, delta: float) -> bool: ...


class Acceptance(Frozen, ABC):
    #: False if the sign of the difference is enough.
    needs_values: bool = True

    def probability(self, delta: ArrayLike) -> Any:
        """The probability of accepting an offspring that is `delta` fitter than its parent."""
        return np.exp(self.log_probability(numeric("delta", delta)))[()]

    @abstractmethod
    def log_probability(self, delta: Floats) -> Floats:
        """For the exact chains. The kernel has a formula of its own, so each checks the other."""

    @abstractmethod
    def kernel(self) -> AcceptanceKernel:
        """For one worker."""


@kernel
class ThresholdKernel(NamedTuple):
    lowest: float

    def accepts(self, delta: float, stream: Stream) -> bool:
        return delta >= self.lowest

    def may_accept(self, delta: float) -> bool:
        return delta >= self.lowest


class AlwaysAccept(Acceptance):
    """Accept every offspring."""

    needs_values = False

    def log_probability(self, delta: Floats) -> Floats:
        return np.zeros_like(delta)

    def kernel(self) -> AcceptanceKernel:
        return ThresholdKernel(-math.inf)


class ElitistAcceptance(Acceptance):
    """Accept an offspring that is at least as fit as its parent."""

    needs_values = False

    def log_probability(self, delta: Floats) -> Floats:
        return np.where(delta >= 0, 0.0, -np.inf)

    def kernel(self) -> AcceptanceKernel:
        return ThresholdKernel(0.0)


@kernel
class ChanceKernel(NamedTuple):
    """Accepts with probability `rule.chance(delta)`. Few differences occur, so the answers are remembered."""

    rule: Any
    deltas: Floats
    chances: Floats

    def accepts(self, delta: float, stream: Stream) -> bool:
        slot = np.float64(delta).view(np.uint64) * GOLDEN_GAMMA >> np.uint64(64 - MEMO_BITS)
        if self.deltas[slot] != delta:
            self.deltas[slot], self.chances[slot] = delta, self.rule.chance(delta)
        return stream.uniform() < self.chances[slot]

    def may_accept(self, delta: float) -> bool:
        return True  # a chance that rounds to zero is still a chance


def chance_kernel(rule: Any) -> ChanceKernel:
    deltas = scratch(2**MEMO_BITS, np.float64)
    deltas[:] = np.nan
    return ChanceKernel(rule, deltas, scratch(2**MEMO_BITS, np.float64))


@kernel
class MetropolisRule(NamedTuple):
    alpha: float

    def chance(self, delta: float) -> float:
        return 1.0 if delta >= 0 else math.exp(self.alpha * delta)


class MetropolisAcceptance(Acceptance):
    """Accept every gain, and a loss `delta` with probability exp(alpha delta)."""

    def __init__(self, alpha: float) -> None:
        self.alpha = real("alpha", alpha, least=0)

    def log_probability(self, delta: Floats) -> Floats:
        losses = np.minimum(delta, 0.0)  # an infeasible offspring is rejected even if alpha is 0
        return np.multiply(float(self.alpha), losses, out=np.array(losses), where=losses > -np.inf)

    def kernel(self) -> AcceptanceKernel:
        return chance_kernel(MetropolisRule(float(self.alpha)))


@inlined
def fixation_chance(delta: float, N: float, beta: float) -> float:
    exponent = -2 * beta * delta
    if N == 1 or abs(N * exponent) < 1e-17:
        return 1 / N
    if N * exponent > 700:  # the denominator would overflow, and its -1 is long lost
        return -math.expm1(-exponent) * math.exp((1 - N) * exponent)
    if abs(exponent) > 1e-3:  # right to 1e-13, and much faster where every difference is new
        return (math.exp(exponent) - 1) / (math.exp(N * exponent) - 1)
    return math.expm1(exponent) / math.expm1(N * exponent)


@kernel
class FixationRule(NamedTuple):
    N: float
    beta: float

    def chance(self, delta: float) -> float:
        return fixation_chance(delta, self.N, self.beta)


class FixationAcceptance(Acceptance):
    """Accept with `fixation_probability(delta, N, beta)`."""

    def __init__(self, N: float, beta: float) -> None:
        self.N = real("N", N, least=1)
        self.beta = real("beta", beta, above=0)

    def log_probability(self, delta: Floats) -> Floats:
        return np.minimum(log_fixation_probability(delta, self.N, self.beta), 0.0)

    def kernel(self) -> AcceptanceKernel:
        return chance_kernel(FixationRule(float(self.N), float(self.beta)))
