"""The reduction to the number of ones, exact for every function of unitation."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftlab.arguments import Floats, Mask
from driftlab.compiling import compiled, inlined
from driftlab.landscapes.base import Landscape
from driftlab.landscapes.spaces import Moves, StateSpace, log_uniform_on
from driftlab.landscapes.starts import ANY_NUMBER, Start
from driftlab.progress import progress

MOVES_PER_CALL = 200_000
NEGLIGIBLE = -42.0  # the logarithm of a share that cannot change a float


class ByOnes(StateSpace):
    name = "ones"

    def __init__(self, landscape: Landscape, values: Floats) -> None:
        super().__init__(landscape)
        self._values = values

    @functools.cached_property
    def states(self) -> NDArray[Any]:
        return np.arange(self.n + 1)

    @property
    def fitness(self) -> Floats:
        return self._values

    def transition_count(self, longest_jump: int) -> int:
        return (self.n + 1) * min(2 * longest_jump + 1, self.n + 1)

    def offspring(self, log_weights: Floats) -> Moves:
        size = self.transition_count(log_weights.size - 1)
        moves = Moves(np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size))
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = np.log(np.arange(self.n + 2.0))
            growth = np.append(log_weights[2:], [-np.inf] * 2) - log_weights
        steepest_ahead = np.fmax.accumulate(growth[::-1])[::-1].copy()
        used, rows = 0, max(1, MOVES_PER_CALL // log_weights.size)
        with progress("Building the chain", self.n) as report:
            for first in range(0, self.n + 1, rows):  # in slices, so that Ctrl-C is heard
                used = _fill_offspring(first, rows, log_weights, steepest_ahead, logs, moves, used)
                report(first + rows)
        return Moves(moves.sources[:used], moves.targets[:used], moves.log_p[:used])

    def log_start(self, start: Start) -> Floats:
        if start.ones != ANY_NUMBER:
            return log_uniform_on(self.states == start.ones)
        from scipy.special import gammaln, logsumexp

        log_binomials = -gammaln(self.states + 1) - gammaln(self.n - self.states + 1)
        return log_binomials - logsumexp(log_binomials)

    def members(self, name: str) -> Mask | None:
        return self._values == self._values.max() if name == "optimum" else None

    def matching(self, strings: Start) -> Mask | None:
        if strings.bits.size and 0 < strings.ones < self.n:
            return None
        return (self.states == strings.ones) | (strings.ones == ANY_NUMBER)


@compiled
def _fill_offspring(
    first: int, rows: int, log_weights: Floats, steepest_ahead: Floats, logs: Floats, moves: Moves, used: int
) -> int:
    n = logs.size - 2
    for ones in range(first, min(first + rows, n + 1)):
        for direction in (1, -1):
            helping = n - ones if direction == 1 else ones
            log_choices = 0.0
            for net in range(min(helping, log_weights.size - 1) + 1):
                if net > 0:
                    log_choices += logs[helping - net + 1] - logs[net]
                elif direction == -1:
                    continue
                log_p = log_choices + _log_sum_over_pairs(
                    helping - net, n - helping, net, log_weights, steepest_ahead, logs
                )
                if log_p > -math.inf:
                    moves.sources[used], moves.targets[used] = ones, ones + direction * net
                    moves.log_p[used] = log_p
                    used += 1
    return used


@inlined
def _log_sum_over_pairs(
    helping: int, opposing: int, net: int, log_weights: Floats, steepest_ahead: Floats, logs: Floats
) -> float:
    """Sum over the number of further pairs of flips that cancel, relative to the choices of `net` flips."""
    largest, total, log_choices = -math.inf, 0.0, 0.0
    for pairs in range(min(helping, opposing, (log_weights.size - 1 - net) // 2) + 1):
        term = log_choices + log_weights[net + 2 * pairs]
        if term > largest:
            largest, total = term, total * math.exp(largest - term) + 1
        elif term > -math.inf:
            total += math.exp(term - largest)
        step = logs[helping - pairs] + logs[opposing - pairs] - logs[net + pairs + 1] - logs[pairs + 1]
        # `step` only falls from here on, so the rest is less than a geometric series.
        if term - largest < NEGLIGIBLE and step + steepest_ahead[net + 2 * pairs] < -1:
            break
        log_choices += step
    return largest + math.log(total) if total else -math.inf
