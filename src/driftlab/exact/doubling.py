"""The first time at which a law has come far enough, by squaring the matrix: mixing times and late quantiles."""

import contextlib
import math
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator

import numpy as np

from driftlab.exact.evolution import dense_step, tidied
from driftlab.exact.graphs import periods
from driftlab.exact.wide import Wide, add_multiple, divide, plus, wide_of_logs, wide_zeros
from driftlab.machinery.arguments import Floats, Mask
from driftlab.machinery.compiling import compiled
from driftlab.machinery.progress import progress
from driftlab.spaces.base import Moves

#: Beyond, the tiny probabilities that floats drop could begin to count.
DOUBLINGS_IN_FLOATS = 900
MAX_DOUBLINGS, MAX_WIDE_WORK = 10**5, 3 * 10**11
SIGNIFICANT_BITS = 48


def first_times(moves: Moves, laws: Floats, tests: Iterable[Callable[[Floats], bool]]) -> Iterator[int]:
    """Each test, once met, stays met, and none is met before the last. So double the time, and then bisect."""
    squares = _squares(moves, laws.shape[-1])
    powers = deque([(1, next(squares))], maxlen=SIGNIFICANT_BITS)
    with contextlib.closing(squares):
        for met in tests:
            if met(laws):
                yield 0
                continue
            while not met(laws @ powers[-1][1]):
                powers.append((2 * powers[-1][0], next(squares)))
            now, time = laws, 0
            for steps, power in reversed(powers):
                if not met(later := now @ power):
                    now, time = later, time + steps
            yield time + powers[0][0]


def _squares(moves: Moves, size: int) -> Generator[Floats, None, None]:
    """The matrix of 1, 2, 4, ... steps. Where floats end, it starts again with numbers of any size."""
    power, most = dense_step(moves, size), min(MAX_DOUBLINGS, MAX_WIDE_WORK // size**3)
    with progress("Squaring the chain", 2 * DOUBLINGS_IN_FLOATS) as report:
        for done in range(DOUBLINGS_IN_FLOATS):
            yield power
            power = tidied(power @ power)
            report(done)
        logs = np.full(size**2, -np.inf)
        np.logaddexp.at(logs, moves.sources * size + moves.targets, moves.log_p)
        wide = wide_of_logs(logs)
        for done in range(most if most > DOUBLINGS_IN_FLOATS else 0):
            if done >= DOUBLINGS_IN_FLOATS:
                yield tidied(wide.mantissas.reshape(size, size) * np.exp2(wide.exponents).reshape(size, size))
            wide, before = wide_zeros(size**2), wide
            _square(before, size, wide)
            report(DOUBLINGS_IN_FLOATS + done)
    limit = max(most, DOUBLINGS_IN_FLOATS) * math.log10(2)
    raise OverflowError(f"that time is over 1e{limit:.0f}, the limit for a chain of {size:,} states")


@compiled
def _square(matrix: Wide, size: int, square: Wide) -> None:
    """With its rows scaled to 1, as `tidied` has them."""
    for row in range(0, size * size, size):
        mantissa, exponent = 0.0, -math.inf
        for via in range(size):
            if matrix.mantissas[row + via]:
                factor, power = matrix.mantissas[row + via], matrix.exponents[row + via]
                add_multiple(square, row, matrix, via * size, size, factor, power)
        for at in range(row, row + size):
            mantissa, exponent = plus(mantissa, exponent, square.mantissas[at], square.exponents[at])
        divide(square, row, size, mantissa, exponent)


def solve_mixing(moves: Moves, stationary: Floats, starts: Mask, epsilon: float, *, lazy: bool) -> int:
    size = stationary.size
    if not lazy and (length := periods(moves, size)[stationary.argmax()]) > 1:
        raise ValueError(f"this chain has period {length}, so its law never settles; pass lazy=True")

    def mixed(laws: Floats) -> bool:
        return bool(np.abs(laws - stationary).sum(axis=1).max() / 2 <= epsilon)

    if lazy:
        states = np.arange(size, dtype=np.int32)
        log_p = np.append(moves.log_p, np.zeros(size)) - math.log(2)
        moves = Moves(np.append(moves.sources, states), np.append(moves.targets, states), log_p)
    (time,) = first_times(moves, np.eye(size)[starts], [mixed])
    return time
