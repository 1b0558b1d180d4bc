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
    """Moves a law on, step by step. The states in `stopped` keep what they get. Chances up to `least` are dropped."""

    def __init__(
        self, moves: Moves, stopped: Mask, report: Callable[[int], object], least: float = SMALLEST
    ) -> None:
        size, p = stopped.size, np.exp(moves.log_p)
        p /= np.bincount(moves.sources, p)[moves.sources]  # or what a row misses would add up, step by step
        used = (p > least) & ~stopped[moves.sources]
        mobile = np.bincount(moves.sources[used & (moves.sources != moves.targets)], minlength=size) > 0
        used &= mobile[moves.sources]
        sources, targets = moves.sources[used], moves.targets[used]
        reach = int(np.abs(targets - sources)[mobile[targets]].max(initial=0))
        self._table = np.searchsorted(sources, np.arange(size + 1)), targets, p[used], reach, least
        #: The most operations that a step takes, and those taken so far.
        self.work, self.done, self._report = targets.size + size, 0, report

    def after(self, law: Floats, steps: int) -> Floats:
        law, spare, stride = law.copy(), np.empty(law.size), 1 + WORK_PER_CALL // self.work
        for done in range(0, steps, stride):  # in slices, so that Ctrl-C is heard
            self.done += _take_steps(*self._table, law, spare, min(stride, steps - done))
            self._report(done)
        return law

    def path(self, law: Floats) -> Callable[[int], Floats]:
        """`after` for a bisection, which goes on from the latest time that proved too early."""
        known = {0: law}

        def after(steps: int) -> Floats:
            nonlocal known
            latest = max(time for time in known if time <= steps)
            known = {0: law, latest: known[latest], steps: self.after(known[latest], steps - latest)}
            return known[steps]

        return after


def laws_at(moves: Moves, law: Floats, times: Integers, stopped: Mask) -> Iterator[Floats]:
    """Yield the law at each of the increasing `times`. The states in `stopped` keep what they get."""
    size, gaps, time = law.size, np.diff(times, prepend=0), 0
    stepper = Stepper(moves, stopped, lambda done: report(time + done))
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
        for gap in gaps.tolist():
            law, time = stepper.after(law, gap), time + gap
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
    borders: Integers,
    targets: Indices,
    p: Floats,
    reach: int,
    least: float,
    law: Floats,
    spare: Floats,
    steps: int,
) -> int:
    """Only on the stretch of states that has mass to move, which on a long chain is a small part. Returns the work."""
    low, high, work = 0, law.size, 0
    for _ in range(steps):
        work += 8 + high - low
        while low < high and (law[low] <= least or borders[low] == borders[low + 1]):
            low += 1
        while low < high and (law[high - 1] <= least or borders[high - 1] == borders[high]):
            high -= 1
        for state in range(np.uint64(low), np.uint64(high)):
            spare[state] = law[state]
            law[state] *= borders[state] == borders[state + np.uint64(1)]
        for state in range(np.uint64(low), np.uint64(high)):
            mass = spare[state]
            if mass > least:
                for move in range(np.uint64(borders[state]), np.uint64(borders[state + np.uint64(1)])):
                    law[np.uint32(targets[move])] += mass * p[move]
        work += borders[high] - borders[low]
        low, high = max(low - reach, 0), min(high + reach, law.size)
    return work
