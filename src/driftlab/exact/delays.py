"""Stepping a chain whose states mostly pass their mass on to the next, as those of a dear step do."""

from collections.abc import Callable

import numpy as np

from driftlab.exact.evolution import WORK_PER_CALL, Stepper
from driftlab.machinery.arguments import Floats, Integers
from driftlab.machinery.compiling import compiled
from driftlab.spaces.base import Moves


class DelayStepper(Stepper):
    """Each line of such states is a ring that stands still, while the place where mass leaves and enters goes round."""

    def __init__(
        self, moves: Moves, lengths: Integers, report: Callable[[int], object], least: float
    ) -> None:
        self._lengths, self._lasts = lengths, lengths.cumsum() - 1
        self._firsts, self._line_of = self._lasts + 1 - lengths, np.arange(lengths.size).repeat(lengths)
        leaving = moves.sources == self._lasts[self._line_of[moves.sources]]
        sources, targets = self._line_of[moves.sources[leaving]], self._line_of[moves.targets[leaving]]
        p = np.exp(moves.log_p[leaving])
        p /= np.bincount(sources, p)[sources]
        used = p > least
        borders = np.searchsorted(sources[used], np.arange(lengths.size + 1))
        self._rings = self._firsts, self._lasts, borders, targets[used], p[used], least
        self.work, self.done, self._report = int(used.sum()) + 2 * lengths.size, 0, report

    def after(self, law: Floats, steps: int) -> Floats:
        rings, gates, stride = law[self._places(0)], self._firsts.copy(), 1 + WORK_PER_CALL // self.work
        for done in range(0, steps, stride):  # in slices, so that Ctrl-C is heard
            _turn(*self._rings, rings, gates, np.empty(gates.size), min(stride, steps - done))
            self._report(done)
        self.done += steps * self.work
        return rings[self._places(steps)]

    def _places(self, time: int) -> Integers:
        """In the rings, of each state. At time 0 that reverses each line, and so is its own inverse."""
        steps_left = self._lasts[self._line_of] - np.arange(self._line_of.size)
        return self._firsts[self._line_of] + (steps_left + time) % self._lengths[self._line_of]


@compiled
def _turn(
    firsts: Integers,
    lasts: Integers,
    borders: Integers,
    targets: Integers,
    p: Floats,
    least: float,
    rings: Floats,
    gates: Integers,
    leaving: Floats,
    steps: int,
) -> None:
    for _ in range(steps):
        for line in range(gates.size):
            leaving[line], rings[gates[line]] = rings[gates[line]], 0.0
        for line in range(gates.size):
            for move in range(borders[line], borders[line + 1] if leaving[line] > least else 0):
                rings[gates[targets[move]]] += leaving[line] * p[move]
        for line in range(gates.size):
            gates[line] = firsts[line] if gates[line] == lasts[line] else gates[line] + 1
