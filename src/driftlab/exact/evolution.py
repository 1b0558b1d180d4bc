"""The law of a chain at given times."""

from collections.abc import Callable, Iterator

import numpy as np

from driftlab.machinery.arguments import Floats, Integers, Mask
from driftlab.machinery.compiling import compiled
from driftlab.machinery.progress import progress
from driftlab.spaces.base import MAX_TRANSITIONS, Indices, Moves

WORK_PER_CALL = 2 * 10**7
MAX_WORK = 10**14
MAX_SQUARED_STATES = 2100
MATRIX_PRODUCT_SPEEDUP = 20
SMALLEST = 1e-300  # below this, floats lose digits and processors slow down


class Stepper:
    """Moves a law on, one step after another. The states in `stopped` keep what they get."""

    def __init__(self, moves: Moves, stopped: Mask) -> None:
        size, p = stopped.size, np.exp(moves.log_p)
        used = (p > SMALLEST) & ~stopped[moves.sources]
        mobile = np.bincount(moves.sources[used & (moves.sources != moves.targets)], minlength=size) > 0
        used &= mobile[moves.sources]
        sources, targets = moves.sources[used], moves.targets[used]
        reach = int(np.abs(targets - sources)[mobile[targets]].max(initial=0))
        self._table = np.searchsorted(sources, np.arange(size + 1)), targets, p[used], reach
        #: The most operations that a step takes.
        self.work = targets.size + size

    def after(self, law: Floats, steps: int, report: Callable[[int], object]) -> Floats:
        law, spare, stride = law.copy(), np.empty(law.size), 1 + WORK_PER_CALL // self.work
        for done in range(0, steps, stride):  # in slices, so that Ctrl-C is heard
            _take_steps(*self._table, law, spare, min(stride, steps - done))
            report(done)
        return law


def laws_at(moves: Moves, law: Floats, times: Integers, stopped: Mask) -> Iterator[Floats]:
    """Yield the law at each of the increasing `times`. The states in `stopped` keep what they get."""
    size, stepper, gaps = law.size, Stepper(moves, stopped), np.diff(times, prepend=0)
    cost_of_stepping = float(gaps.sum()) * stepper.work
    doublings = int(gaps.max()).bit_length()
    cost_of_squaring = doublings * size**2 * (size / MATRIX_PRODUCT_SPEEDUP + times.size)
    can_square = size <= MAX_SQUARED_STATES and times.size * size <= MAX_TRANSITIONS
    with progress("Evolving the chain", int(times[-1])) as report:
        if can_square and cost_of_squaring < cost_of_stepping:
            targets = np.where(stopped[moves.sources], moves.sources, moves.targets)
            matrix = dense_step(moves._replace(targets=targets), size)
            yield from _by_squaring(matrix, law, times, lambda share: report(share * times[-1]))
            return
        if cost_of_stepping > MAX_WORK:
            raise ValueError(
                f"the law of {size:,} states at time {times[-1]:,} would take {cost_of_stepping:.0e} operations, and "
                f"the limit is {MAX_WORK:.0e}; ask for earlier times, or for fewer"
            )
        for time, gap in zip(times.tolist(), gaps.tolist(), strict=True):
            law = stepper.after(law, gap, lambda done: report(time - gap + done))  # noqa: B023
            yield law / law.sum()


def dense_step(moves: Moves, size: int) -> Floats:
    matrix = np.zeros((size, size))
    np.add.at(matrix, (moves.sources, moves.targets), np.exp(moves.log_p))
    return tidied(matrix)


def tidied(matrix: Floats) -> Floats:
    """Rows scaled to 1, or rounding would double with every squaring."""
    matrix[matrix < SMALLEST] = 0
    matrix /= matrix.sum(axis=1, keepdims=True)
    return matrix


def _by_squaring(matrix: Floats, law: Floats, times: Integers, report: Callable[[float], object]) -> Floats:
    laws, bits = np.tile(law, (times.size, 1)), int(times[-1]).bit_length()
    for bit in range(bits):
        report(bit / bits)
        matrix = tidied(matrix @ matrix) if bit else matrix
        due = times >> bit & 1 == 1
        laws[due] = laws[due] @ matrix
    return laws


@compiled
def _take_steps(
    borders: Integers, targets: Indices, p: Floats, reach: int, law: Floats, spare: Floats, steps: int
) -> None:
    """Only on the stretch of states that has mass to move, which on a long chain is a small part."""
    low, high = 0, law.size
    for _ in range(steps):
        while low < high and (law[low] <= SMALLEST or borders[low] == borders[low + 1]):
            low += 1
        while low < high and (law[high - 1] <= SMALLEST or borders[high - 1] == borders[high]):
            high -= 1
        for state in range(np.uint64(low), np.uint64(high)):
            spare[state] = law[state]
            law[state] *= borders[state] == borders[state + np.uint64(1)]
        for state in range(np.uint64(low), np.uint64(high)):
            mass = spare[state]
            if mass > SMALLEST:
                for move in range(np.uint64(borders[state]), np.uint64(borders[state + np.uint64(1)])):
                    law[np.uint32(targets[move])] += mass * p[move]
        low, high = max(low - reach, 0), min(high + reach, law.size)
