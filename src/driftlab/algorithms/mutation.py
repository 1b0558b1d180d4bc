"""Mutation: draw how many bits flip, then which."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from driftlab.landscapes.points import Flips, Positions
from driftlab.machinery.arguments import Floats, Integers, real
from driftlab.machinery.compiling import kernel, scratch
from driftlab.machinery.frozen import Frozen
from driftlab.machinery.streams import Stream

UNROLLED = 5
NOT_DRAWN = -1


class MutationKernel(Protocol):
    def reset(self) -> None:
        """Forget the last run."""

    def mutate(self, stream: Stream) -> Flips:
        """An offspring, valid until the next call."""


class Mutation(Frozen, ABC):
    """A mutation that treats all positions, and zeros and ones, alike."""

    @abstractmethod
    def longest_jump(self, n: int) -> int:
        """The most bits that can flip at once. Raises if the mutation is impossible on n bits."""

    @abstractmethod
    def log_weights(self, n: int) -> Floats:
        """For k = 0, 1, ..., the log probability of one particular offspring at distance k."""

    @abstractmethod
    def kernel(self, n: int) -> MutationKernel:
        """For one worker."""


@kernel
class LocalMutationKernel(NamedTuple):
    n: int
    positions: Positions

    def reset(self) -> None:
        pass

    def mutate(self, stream: Stream) -> Flips:
        self.positions[0] = stream.below(self.n)
        return Flips(self.positions, 1)


class LocalMutation(Mutation):
    """Flip one bit, chosen uniformly."""

    def longest_jump(self, n: int) -> int:
        return 1

    def log_weights(self, n: int) -> Floats:
        return np.array([-np.inf, -math.log(n)])

    def kernel(self, n: int) -> MutationKernel:
        return LocalMutationKernel(n, scratch(1, np.uint32))


@kernel
class FlipCountKernel(NamedTuple):
    """Draws the number of flips by inversion, and their positions by a partial shuffle."""

    cumulative: NDArray[np.uint64]
    positions: Positions
    #: Drawn an offspring ahead. The processor cannot predict it, and so learns of a wrong guess sooner.
    next_size: Integers

    def reset(self) -> None:
        self.next_size[0] = NOT_DRAWN
        for i in range(self.positions.size):
            self.positions[i] = i

    def draw_size(self, stream: Stream) -> int:
        word = stream.word() >> np.uint64(1)
        size = 0
        for i in range(UNROLLED):  # the usual counts, without a branch to mispredict
            size += word >= self.cumulative[i]
        while word >= self.cumulative[np.uint32(size)]:
            size += 1
        return size

    def mutate(self, stream: Stream) -> Flips:
        size = self.draw_size(stream) if self.next_size[0] == NOT_DRAWN else self.next_size[0]
        self.next_size[0] = self.draw_size(stream)
        for i in range(size):
            other = np.uint32(i + stream.below(self.positions.size - i))
            self.positions[i], self.positions[other] = self.positions[other], self.positions[i]
        return Flips(self.positions, size)


def flip_count_kernel(probabilities: Floats, n: int) -> FlipCountKernel:
    """A kernel that flips k bits with a probability proportional to `probabilities[k]`."""
    cumulative = np.cumsum(np.append(probabilities, np.zeros(UNROLLED)))
    thresholds = (cumulative / cumulative[-1] * 2.0**63).astype(np.uint64)
    return FlipCountKernel(thresholds, scratch(n, np.uint32), scratch(1, np.int64))


class GlobalMutation(Mutation):
    """Flip each bit independently with probability c/n."""

    def __init__(self, c: float = 1) -> None:
        self.c = real("c", c, above=0)

    def longest_jump(self, n: int) -> int:
        if self.c > n:
            raise ValueError(f"c must be at most n={n}, since c/n is a probability, not {self.c}")
        return n

    def log_weights(self, n: int) -> Floats:
        flipped = np.arange(n + 1)
        if self.c == n:
            return np.where(flipped == n, 0.0, -np.inf)
        return flipped * math.log(self.c / n) + (n - flipped) * math.log1p(-self.c / n)

    def kernel(self, n: int) -> MutationKernel:
        if self.c == n:
            return flip_count_kernel(np.append(np.zeros(n), 1), n)
        # The binomial law by its ratios, as far as a 63-bit draw can reach.
        counts = np.arange(min(n, int(self.c + 12 * math.sqrt(self.c) + 30)))
        log_p = np.append(0, np.cumsum(np.log((n - counts) / (counts + 1) * (self.c / (n - self.c)))))
        return flip_count_kernel(np.exp(log_p - log_p.max()), n)
