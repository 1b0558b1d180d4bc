"""The chain of an algorithm on a landscape, on the fewest states that are exact for each question."""

from collections.abc import Callable
from typing import Any

from driftlab.algorithms.base import Algorithm, require_model
from driftlab.arguments import choice
from driftlab.exact.chain import Answer, MarkovChain
from driftlab.exact.views import Inexpressible, SpaceView, View
from driftlab.landscapes.base import Landscape
from driftlab.landscapes.spaces import MAX_FULL_BITS, MAX_TRANSITIONS, FullSpace, StateSpace

SIMULATE = "simulate it with runtimes() or trajectories() instead"


class ModelChain(MarkovChain):
    def __init__(self, algorithm: Algorithm, spaces: list[StateSpace], until: Any) -> None:
        self.algorithm, self.landscape = algorithm, spaces[0].landscape
        self._views = [SpaceView(algorithm, space, shown=space is spaces[0]) for space in spaces]
        self._view, self._until = self._views[0], until
        self._ask(lambda view: view.goal(until))

    def __repr__(self) -> str:
        return f"<MarkovChain of {self.algorithm!r} on {self.landscape!r}, {len(self.states)} states>"

    def _ask(self, answer: Callable[[View], Answer], *, finer: bool = True) -> Answer:
        obstacles = []
        for view in self._views if finer else self._views[:1]:
            try:
                return answer(view)
            except Inexpressible as obstacle:
                obstacles.append(f"by {view.space.name} is not exact for {obstacle}")
        if self.landscape.n <= MAX_FULL_BITS:
            way_out = 'use markov_chain(..., reduction="full")'
        else:
            way_out = f"the full chain stops at {MAX_FULL_BITS} bits, so {SIMULATE}"
        raise ValueError(f"the reduction of {self.landscape!r} {obstacles[0]}; {way_out}")


def markov_chain(
    algorithm: Algorithm, landscape: Landscape, *, until: Any = None, reduction: str | None = None
) -> MarkovChain:
    """The exact Markov chain of an algorithm on a landscape.

    Each question is answered on the smallest state space that is exact for it: by "ones", by "level" of
    LeadingOnes, or "full", up to 12 bits. `chain.states` lists the smallest, unless `reduction` names another.
    `until` and `start` are as in `runtimes`, and a start may also be "stationary" or "worst".
    """
    require_model(algorithm, landscape)
    spaces = landscape.reductions(elitist=algorithm.elitist)
    if landscape.n <= MAX_FULL_BITS:
        spaces.append(FullSpace(landscape))
    if not spaces or (reduction == "full" and landscape.n > MAX_FULL_BITS):
        raise ValueError(
            f"{algorithm!r} on {landscape!r} needs the full chain of 2^{landscape.n} states, too large for "
            f"memory: the limit is {MAX_FULL_BITS} bits; {SIMULATE}"
        )
    if reduction is not None:
        choice("reduction for this pair", reduction, [space.name for space in spaces])
        spaces = [space for space in spaces if space.name == reduction]
    transitions = spaces[0].transition_count(algorithm.longest_jump(landscape.n))
    if transitions > MAX_TRANSITIONS:
        raise ValueError(
            f"the chain of {algorithm!r} on {landscape!r} has {transitions:,} transitions, too large for "
            f"memory: the limit is {MAX_TRANSITIONS:,}; {SIMULATE}"
        )
    return ModelChain(algorithm, spaces, until)
