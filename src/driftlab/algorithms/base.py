"""What every algorithm offers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NoReturn, Protocol

import numpy as np

from driftlab.landscapes.base import Landscape, LandscapeKernel
from driftlab.landscapes.points import Point
from driftlab.landscapes.starts import Start
from driftlab.machinery.arguments import Floats, Integers, choice, instance
from driftlab.machinery.compiling import optional
from driftlab.machinery.frozen import Frozen
from driftlab.machinery.measured.origins import UNITS
from driftlab.machinery.streams import Stream
from driftlab.spaces.base import Moves, StateSpace

# What a step reports. A step is one evaluation, so that even a huge generation can be interrupted.
MID_GENERATION, STAYED, MOVED = range(3)


class AlgorithmCore(Protocol):
    """The compiled side of an algorithm, with the working memory of one run: what every kernel must have."""

    def begin(self, landscape: LandscapeKernel, start: Start, stream: Stream) -> int:
        """Forget the last run and draw the initial points. Returns the evaluations spent."""

    def step(self, landscape: LandscapeKernel, stream: Stream) -> int:
        """Make and evaluate one offspring."""

    def current(self) -> Point:
        """The search point, or a population's best."""


class AlgorithmKernel(AlgorithmCore, Protocol):
    """What compiled code can call. A kernel may leave these methods out."""

    @optional
    def is_stuck(self, landscape: LandscapeKernel) -> bool:
        """True only if the run can never move again. Asked rarely, so it may scan the neighbours."""
        return False

    @optional
    def report(self, landscape: LandscapeKernel, observable: int) -> float:
        """The value of `Algorithm.observables[observable]`. Only the recorder asks, and only on request."""
        return math.nan

    @optional
    def weighs_parent(self) -> bool:
        """Whether a generation needs the parent's fitness. On a dynamic landscape that costs an evaluation."""
        return True

    @optional
    def stalled_for(self) -> int:
        """If generations grow while they fail, the offspring since the last success."""
        return 0


class Algorithm(Frozen, ABC):
    #: Its name in legends, and that of its colour in `plot.PALETTE`.
    label: str
    colour: str = "black"
    #: What `observe` can take from the kernel's `report`. A name that ends in "fitness" needs fitness values.
    observables: tuple[str, ...] = ()
    handles_noise: bool = False

    @property
    def elitist(self) -> bool:
        """Whether every improving offspring survives, and no worse one."""
        return False

    def population_bytes(self, landscape: Landscape) -> int:
        """The memory that a kernel needs for strings other than its search point."""
        return 0

    def first_evaluations(self) -> int:
        """What the start costs."""
        return 1

    def evaluations_per_iteration(self, landscape: Landscape) -> int | None:
        """None where that varies."""
        return 1 + (landscape.noisy or landscape.dynamic)  # there the parent is evaluated again

    def random_evaluations(self, space: StateSpace) -> tuple[Floats, Callable[[], Floats]]:
        """Where they vary, by state: their mean, and on request the chance of each to be the iteration's last."""
        raise NotImplementedError

    def iterations_within(self, times: Integers, unit: str, landscape: Landscape) -> Integers:
        """How many iterations are complete at each of these times. Before the start is, -1."""
        if choice("unit", unit, UNITS) == "iterations":
            return times
        if (cost := self.evaluations_per_iteration(landscape)) is None:
            raise ValueError(
                f"the iterations of {self!r} differ in cost, so no number of evaluations falls on one of them in "
                "every run; ask for iterations, or see improvements() and runtimes().survival()"
            )
        return np.maximum((times - self.first_evaluations()) // cost, -1)

    def spent_after_last_move(self, iterations_left: Integers, n: int) -> tuple[Any, Any]:
        """The iterations and evaluations that a stuck run would go on to use. It cannot know that it is stuck."""
        return iterations_left, iterations_left

    @abstractmethod
    def require_compatible(self, landscape: Landscape) -> None:
        """Raise, with the reason, if this pair cannot work."""

    @abstractmethod
    def kernel(self, landscape: Landscape) -> AlgorithmCore:
        """For one worker."""

    @abstractmethod
    def longest_jump(self, n: int) -> int:
        """The most bits that one iteration can flip."""

    @abstractmethod
    def one_step_law(self, space: StateSpace) -> Moves:
        """The transition probabilities of one iteration, self-loops included."""


class SimulatedOnly(Algorithm):
    """An algorithm whose state is more than a search point, so that it has no exact chain."""

    #: Completes "... has no exact chain, since".
    _why_no_chain: str

    def longest_jump(self, n: int) -> int:
        self._refuse_chain()

    def one_step_law(self, space: StateSpace) -> Moves:
        self._refuse_chain()

    def _refuse_chain(self) -> NoReturn:
        raise TypeError(
            f"{self!r} has no exact chain, since {self._why_no_chain}; "
            "simulate it with runtimes() or trajectories() instead"
        )


def started(iterations: Integers, algorithm: Algorithm) -> Integers:
    """What `iterations_within` gave, if there is a search point at each of those times."""
    if iterations.min() < 0:
        raise ValueError(
            f"times must be at least {algorithm.first_evaluations()}, the evaluations of the start"
        )
    return iterations


def require_model(algorithm: Algorithm, landscape: Landscape) -> None:
    instance("algorithm", algorithm, Algorithm, "RLS()")
    instance("landscape", landscape, Landscape, "OneMax(n=100)")
    if landscape.noisy and not algorithm.handles_noise:
        raise TypeError(f"{algorithm!r} cannot run on {landscape!r}: noise is defined for a Trajectory only")
    algorithm.require_compatible(landscape)
