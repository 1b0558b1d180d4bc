"""The chain of an algorithm on a landscape, on the fewest states that are exact for each question."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from driftlab.algorithms.base import Algorithm, require_model, started
from driftlab.exact.chain import Answer, MarkovChain
from driftlab.exact.components import ComponentView, stays_feasible, what_couples
from driftlab.exact.views import Inexpressible, SpaceView, View
from driftlab.landscapes.base import MAX_FULL_BITS, Landscape
from driftlab.landscapes.custom import Custom
from driftlab.landscapes.noise import PriorNoise
from driftlab.landscapes.state_models import StateModel
from driftlab.machinery.arguments import Floats, Integers, choice, time_points
from driftlab.spaces.base import MAX_TRANSITIONS
from driftlab.spaces.reductions import state_spaces

SIMULATE = "simulate it with runtimes() or trajectories() instead"


class ModelChain(MarkovChain):
    def __init__(self, algorithm: Algorithm, landscape: Landscape, views: list[View], until: Any) -> None:
        self.algorithm, self.landscape = algorithm, landscape
        self._views, self._view, self._until = views, views[0], until
        if until is not None:
            self._ask(lambda view: view.goal(until))

    def __repr__(self) -> str:
        return f"<MarkovChain of {self.algorithm!r} on {self.landscape!r}, {len(self.states)} states>"

    def _ask(self, answer: Callable[[View], Answer], *, finer: bool = True) -> Answer:
        obstacles = []
        for view in self._views if finer else self._views[:1]:
            try:
                return answer(view)
            except Inexpressible as obstacle:
                obstacles.append((view.name, obstacle))
        name, first = obstacles[0]
        if self.landscape.n <= MAX_FULL_BITS:
            way_out = 'use markov_chain(..., reduction="full")'
        else:
            way_out = f"the full chain stops at {MAX_FULL_BITS} bits, so {SIMULATE}"
        if first.reduction:
            way_out += (
                f'. For the answer about its states alone, name it: markov_chain(..., reduction="{name}")'
            )
        raise ValueError(f"the reduction of {self.landscape!r} by {name} is not exact for {first}; {way_out}")

    def _identity(self) -> list[Any]:
        until = self._until if not callable(self._until) else self._stops(self._view, None)
        return [self.algorithm, self.landscape, [view.name for view in self._views], until]

    def _steps(self, times: ArrayLike, unit: str) -> Integers:
        return started(super()._steps(times, unit), self.algorithm)

    def _moments(
        self, view: View, values: Floats, times: ArrayLike, start: Any, until: Any
    ) -> tuple[Floats, Floats]:
        # The view itself refuses an end.
        if not isinstance(view, ComponentView) or self._ends(until) is not None:
            return super()._moments(view, values, times, start, until)
        return view.moments_of_sum(values, np.exp(self._log_start(view, start, None)), time_points(times))


def _hint(landscape: Landscape) -> str:
    if not isinstance(landscape.landscape if isinstance(landscape, PriorNoise) else landscape, Custom):
        return ""
    return ". If the fitness depends on the ones alone, or those in a few blocks, use Unitation.from_function or Blocks"


def markov_chain(
    algorithm: Algorithm, landscape: Landscape, *, until: Any = None, reduction: str | None = None
) -> MarkovChain:
    """The exact Markov chain of an algorithm on a landscape.

    Each question is answered on the smallest state space that is exact for it: by "ones", by "blocks", by "level"
    of LeadingOnes, by "position" on a path, by one "component" of many, or "full", up to 12 bits.
    `chain.states` lists the smallest, unless `reduction` names another. Questions are then about those states alone.

    `until` and `start` are as in `runtimes`. A start may also be "stationary", "worst" or a law over `chain.states`,
    and `until` a predicate or a mask over them.
    """
    require_model(algorithm, landscape)
    spaces, obstacle = state_spaces(landscape, elitist=algorithm.elitist), ""
    if any(space.feasible_only for space in spaces) and not stays_feasible(algorithm):
        spaces = [space for space in spaces if not space.feasible_only]
        obstacle = "can move to infeasible strings. So it "
    views: list[View] = [SpaceView(algorithm, space) for space in spaces]
    if isinstance(landscape, StateModel) and landscape.components > 1:
        if reason := what_couples(algorithm, landscape):
            obstacle = f"cannot be solved one component at a time, since {reason}. So it "
        else:
            views.insert(0, ComponentView(algorithm, landscape))
    if not views or (reduction == "full" and landscape.n > MAX_FULL_BITS):
        raise ValueError(
            f"{algorithm!r} on {landscape!r} {obstacle}needs the full chain of 2^{landscape.n} states, too large "
            f"for memory: the limit is {MAX_FULL_BITS} bits; {SIMULATE}{_hint(landscape)}"
        )
    if reduction is not None:
        choice("reduction for this pair", reduction, [view.name for view in views])
        views = [view for view in views if view.name == reduction]
    for view in views:
        if isinstance(view, SpaceView) and views[0].name == "level":
            view.numbered_by = "level"
    if isinstance(shown := views[0], SpaceView):
        shown.shown, shown.chosen = True, reduction is not None
        transitions = shown.space.transition_count(algorithm.longest_jump(landscape.n))
        if transitions > MAX_TRANSITIONS:
            raise ValueError(
                f"the chain of {algorithm!r} on {landscape!r} has {transitions:,} transitions, too large for "
                f"memory: the limit is {MAX_TRANSITIONS:,}; {SIMULATE}"
            )
    return ModelChain(algorithm, landscape, views, until)
