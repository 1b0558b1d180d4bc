"""Mutation whose rate is drawn anew for each offspring, from a power law."""

import math
from typing import NamedTuple

import numpy as np

from driftlab.algorithms.mutation import Mutation, MutationKernel
from driftlab.landscapes.points import Flips, Positions
from driftlab.machinery.arguments import Floats, real
from driftlab.machinery.compiling import kernel, scratch
from driftlab.machinery.streams import Stream


@kernel
class HeavyTailedKernel(NamedTuple):
    cumulative: Floats
    positions: Positions

    def reset(self) -> None:
        pass

    def mutate(self, stream: Stream) -> Flips:
        n, draw, c = self.positions.size, stream.uniform(), 1
        while draw >= self.cumulative[c - 1]:
            c += 1
        log_spared, size, position = math.log1p(-c / n), 0, -1
        while True:  # the gaps between flipped bits are geometric
            position += 1 + int(math.log(1 - stream.uniform()) / log_spared)
            if position >= n:
                return Flips(self.positions, size)
            self.positions[size] = position
            size += 1


class HeavyTailedMutation(Mutation):
    """Draw c from 1, ..., n/2 with a probability proportional to c^(-beta), then flip each bit with probability c/n."""

    def __init__(self, beta: float = 1.5) -> None:
        self.beta = real("beta", beta, above=1)

    def longest_jump(self, n: int) -> int:
        if n < 2:
            raise ValueError(f"n must be at least 2, since c is drawn from 1 to n/2, not {n}")
        return n

    def log_weights(self, n: int) -> Floats:
        flipped, log_total = np.arange(n + 1), np.full(n + 1, -np.inf)
        log_law = -self.beta * np.log(np.arange(1, n // 2 + 1))
        for c, log_chance in enumerate(log_law - np.logaddexp.reduce(log_law), 1):
            at_this_rate = flipped * math.log(c / n) + (n - flipped) * math.log1p(-c / n)
            np.logaddexp(log_total, log_chance + at_this_rate, out=log_total)
        return log_total

    def kernel(self, n: int) -> MutationKernel:
        cumulative = np.cumsum(np.arange(1.0, n // 2 + 1) ** -self.beta)
        return HeavyTailedKernel(cumulative / cumulative[-1], scratch(n, np.uint32))
