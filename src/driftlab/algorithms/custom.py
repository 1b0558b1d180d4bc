"""An algorithm from a user's own generator."""

import pickle
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from driftlab.algorithms import operators  # noqa: F401 (importing it lets compiled code call them)
from driftlab.algorithms.base import SimulatedOnly
from driftlab.landscapes.base import Landscape, LandscapeKernel
from driftlab.landscapes.comparing import flips_between
from driftlab.landscapes.noise import PriorNoise
from driftlab.landscapes.points import Flips, Point, Positions
from driftlab.machinery.arguments import Floats, Integers
from driftlab.machinery.compiling import kernel, scratch
from driftlab.machinery.user_code.programs import Program


@kernel
class GeneratorKernel(NamedTuple):
    #: The strings that were last yielded and last evaluated.
    held: Point
    tried: Point
    positions: Positions
    #: What the yield that is under way reports, and what the last one did.
    pending: Floats
    reports: Floats
    noise: float
    rounded_values: bool

    def flips_from(self, old: Point, bits: Integers) -> Flips:
        """Those that make a point into a string of the generator's."""
        if bits.size != old.bits.size:
            raise ValueError("a string that goes to f or to yield must have n bits")
        flips = flips_between(old.bits, bits, self.positions)
        for i in range(flips.size):
            if bits[flips.positions[i]] >> 1:
                raise ValueError("a string that goes to f or to yield must hold only zeros and ones")
        return flips

    def current(self) -> Point:
        return self.held

    def report(self, landscape: LandscapeKernel, observable: int) -> float:
        return self.reports[observable]


class CustomAlgorithm(SimulatedOnly):
    """Any algorithm, written as the twins in `dl.plain` are. It is compiled with what it reads at this moment.

    :param generator: a function `(f, x, rng, ...)` that yields its search point at times 0, 1, 2, ... It gets the
        fitness function, the first string and a NumPy generator. Each call of `f` is an evaluation. To report numbers
        for `observe`, write `yield x, {"lam": lam}`. If it returns, its run is stuck.
    :param parameters: its further arguments: numbers, text, arrays or functions.
    """

    handles_noise = True
    _why_no_chain = "its state is that of a program (MarkovChain.from_step takes a step that you write down)"

    def __init__(self, generator: Callable[..., Any], /, **parameters: Any) -> None:
        self.program = Program(generator, parameters)
        self.label, self.observables = self.program.name, self.program.reports

    def _arguments(self) -> dict[str, Any]:
        return {"generator": self.program}

    def __repr__(self) -> str:
        return f"CustomAlgorithm({self.program!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.program.pickled(),)

    def require_compatible(self, landscape: Landscape) -> None:
        landscape.require_values(f"{self!r} calls f, so it")

    def first_evaluations(self) -> int:
        return 0

    def evaluations_per_iteration(self, landscape: Landscape) -> None:
        return None

    def spent_after_last_move(self, iterations_left: Integers, n: int) -> tuple[Any, Any]:
        """It has returned."""
        return 0 * iterations_left, 0 * iterations_left

    def population_bytes(self, landscape: Landscape) -> int:
        return 32 * landscape.n

    def kernel(self, landscape: Landscape) -> GeneratorKernel:  # type: ignore[override]
        """The generator takes the place of `begin` and `step`."""
        noise = float(landscape.p) if isinstance(landscape, PriorNoise) else 0.0
        pending, reports = (scratch(len(self.observables), np.float64) for _ in range(2))
        held, tried = landscape.blank_point(), landscape.blank_point()
        positions = scratch(landscape.n, np.uint32)
        return GeneratorKernel(held, tried, positions, pending, reports, noise, landscape.rounded_values)


def _restored(pickled: bytes) -> CustomAlgorithm:
    generator, parameters, digest = pickle.loads(pickled)
    algorithm = CustomAlgorithm(generator, **parameters)
    algorithm.program.digest = digest  # a copy of a copy may hash differently
    return algorithm
