"""The recorder: the one hook through which a run is observed."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftlab.algorithms.base import Algorithm, AlgorithmKernel
from driftlab.arguments import Floats, Integers, choice, quoted
from driftlab.compiling import kernel
from driftlab.landscapes.base import Landscape, LandscapeKernel
from driftlab.landscapes.points import Bits, count_ones

COMMON = ("fitness", "ones", "zeros", "evaluations")
FITNESS, ONES, ZEROS, EVALUATIONS, FIRST_OF_LANDSCAPE = range(len(COMMON) + 1)


@kernel
class Recorder(NamedTuple):
    """Fills slot s of a run at iteration `times[s]`. Slots that a run does not live to see get its end."""

    times: Integers
    observables: Integers
    first_of_algorithm: int
    readings: Floats
    strings: Bits

    def record(
        self, run: int, slot: int, algorithm: AlgorithmKernel, landscape: LandscapeKernel, evaluations: int
    ) -> None:
        point = algorithm.current()
        for i in range(self.observables.size):
            observable = self.observables[i]
            if observable == FITNESS:
                reading = landscape.value(point)
            elif observable == ONES:
                reading = count_ones(point.bits)
            elif observable == ZEROS:
                reading = point.bits.size - count_ones(point.bits)
            elif observable == EVALUATIONS:
                reading = evaluations
            elif observable < self.first_of_algorithm:
                reading = landscape.measure(point, observable - FIRST_OF_LANDSCAPE)
            else:
                reading = algorithm.report(landscape, observable - self.first_of_algorithm)
            self.readings[i, run, slot] = reading
        for i in range(self.strings.shape[2]):
            self.strings[run, slot, i] = point.bits[i]


class Observation:
    """The observables that a user asked for, and the room they need."""

    def __init__(self, observe: Any, algorithm: Algorithm, landscape: Landscape) -> None:
        names = [observe] if isinstance(observe, str) else observe
        if not isinstance(names, Iterable):
            raise TypeError(f'observe must be a list of names such as ["ones"], not {quoted(observe)}')
        self._known = [*COMMON, *landscape.observables, *algorithm.observables]
        self._first_of_algorithm = FIRST_OF_LANDSCAPE + len(landscape.observables)
        self.names = list(dict.fromkeys(choice("observable", name, [*self._known, "bits"]) for name in names))
        for name in self.names:
            if name.endswith("fitness"):
                landscape.require_values(f'observe="{name}"')
        self._numbers = [name for name in self.names if name != "bits"]
        self._width = landscape.n if "bits" in self.names else 0

    @property
    def bytes_per_slot(self) -> int:
        return 8 * len(self._numbers) + self._width

    def recorder(self, runs: int, times: Integers) -> Recorder:
        return Recorder(
            times,
            np.array([self._known.index(name) for name in self._numbers], np.int64),
            self._first_of_algorithm,
            np.empty((len(self._numbers), runs, times.size)),
            np.empty((runs, times.size, self._width), np.uint8),
        )

    def collect(self, recorder: Recorder, slots: Any) -> dict[str, NDArray[Any]]:
        arrays: dict[str, NDArray[Any]] = dict(zip(self._numbers, recorder.readings, strict=True))
        return {name: arrays.get(name, recorder.strings)[:, slots] for name in self.names}
