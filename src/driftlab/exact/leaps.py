"""The law of a large, slow chain after many steps at once.

Let R move a law on by a geometric number of steps, which takes one solve. With W = I - R, any power of the chain is
a series in the R W^k. W all but removes what changes slowly, so the terms vanish once the law has nothing left that
is fast beside that number. Where they do not vanish, the leap is not taken.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from driftlab.exact.evolution import SMALLEST, Stepper
from driftlab.exact.graphs import cheap_order, periods
from driftlab.exact.reduced import visit_counter
from driftlab.machinery.arguments import Floats
from driftlab.spaces.base import MAX_TRANSITIONS, Moves, sorted_moves

#: A leap over the mean of R's steps. The coefficients, and with them the rounding, grow as e to half of it.
REACH = 6
MAX_TERMS = 96


class Leap(NamedTuple):
    steps: int
    #: The law after any number of steps within it.
    after: Callable[[int], Floats]
    terms: int


class Leaper:
    """For a chain whose last two states absorb."""

    def __init__(self, moves: Moves, size: int, stepper: Stepper) -> None:
        self._stepper = stepper
        #: What a period brings round again never dies out. So the series is one in whole rounds, of this many steps.
        self._round, matrix = _in_rounds(moves, size)
        self._exits = matrix[:-2, -2:].toarray()
        entries = matrix.tocoo()
        with np.errstate(divide="ignore"):
            rounds = sorted_moves(entries.row, entries.col, np.log(entries.data))
        order = cheap_order(rounds, np.arange(size) >= size - 2)
        self._counter = functools.lru_cache(2)(lambda mean: visit_counter(rounds, order, 1 / mean))

    def leap(self, law: Floats, steps: int, tolerance: float) -> Leap | None:
        """Over these steps, or a few more, so that it ends with a round."""
        steps = max(-(-steps // self._round), 2 * REACH) * self._round
        mean = steps / self._round / REACH
        count, rest = self._counter(mean), law.copy()
        terms: list[Floats] = []
        while (left := np.abs(rest).sum()) > tolerance:
            hopeless = left > 4 * tolerance ** (len(terms) / MAX_TERMS / 2)
            if hopeless or len(terms) == min(MAX_TERMS, 8 * MAX_TRANSITIONS // law.size):
                return None
            visits = count(rest[:-2])
            terms.append(np.append(visits / mean, rest[-2:] + visits @ self._exits))
            rest -= terms[-1]

        def after(done: int) -> Floats:
            rounds, more = divmod(done, self._round)
            later = sum(map(np.multiply, _coefficients(rounds, mean, len(terms)), terms))
            return self._stepper.after(np.maximum(later, 0), more)

        return Leap(steps, after, len(terms))


def _coefficients(power: int, mean: float, count: int) -> Floats:
    """Of P^power / R as a series in W, where P = I - W / (mean R). They are Meixner polynomials."""
    ratio, series = 1 + 1 / mean, [0.0, 1.0]
    for k in range(count - 1):
        series.append(
            (((1 + ratio) * k - power / mean) * series[-1] - ratio * (k - 1) * series[-2]) / (k + 1)
        )
    return np.cumsum(series[1:])


def _in_rounds(moves: Moves, size: int) -> tuple[int, Any]:
    """A multiple of every period, and the matrix of so many steps. Or 1, if that would be too full."""
    from scipy.sparse import csr_array

    p = np.exp(moves.log_p)
    step = power = csr_array((p, (moves.sources, moves.targets)), (size, size))
    step.data[step.data < SMALLEST] = 0
    step.eliminate_zeros()
    # A walk that seldom rests all but has period 2, even if some rare move spoils that.
    length = math.lcm(1 + bool(step.diagonal().min() < 0.01), *np.unique(periods(moves, size)).tolist())
    for bit in f"{length:b}"[1:]:
        for factor in [power, step][: 1 + int(bit)]:
            if np.diff(factor.indptr)[power.indices].sum() > 4 * MAX_TRANSITIONS:
                return 1, step
            power = power @ factor
    return length, power
