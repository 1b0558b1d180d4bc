"""A sum of many components, solved through one of them.

An iteration with a local mutation touches one component, and is accepted by what that component gains. So each
follows the chain of a single one, slowed down by their number. They share nothing but the clock.
"""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftlab.algorithms.base import Algorithm
from driftlab.algorithms.local_search import LocalSearch
from driftlab.algorithms.mutation import LocalMutation
from driftlab.algorithms.trajectory import Trajectory
from driftlab.exact.costs import Price
from driftlab.exact.elimination import Hitting, solve_hitting
from driftlab.exact.evolution import dense_step, laws_at
from driftlab.exact.views import Inexpressible, View
from driftlab.landscapes.points import is_bit_string
from driftlab.landscapes.starts import CHAIN_STARTS, read_start
from driftlab.landscapes.state_models import StateModel
from driftlab.landscapes.targets import COLLECTIONS
from driftlab.machinery.arguments import Floats, Integers, Mask, quoted
from driftlab.spaces.base import Moves, log_uniform_on, moves_of_matrix
from driftlab.spaces.full import FullSpace


def stays_feasible(algorithm: Algorithm) -> bool:
    """Whether it never moves from a finite fitness to minus infinity."""
    if isinstance(algorithm, Trajectory):
        return bool(algorithm.acceptance.log_probability(np.array([-np.inf]))[0] == -np.inf)
    return algorithm.elitist or isinstance(algorithm, LocalSearch)


def what_couples(algorithm: Algorithm, landscape: StateModel) -> str | None:
    """Why the path of one component depends on the others, if it does."""
    if landscape.quota is not None:
        return "the quota counts them together"
    if isinstance(algorithm, LocalSearch):
        return None
    if not isinstance(algorithm, Trajectory):
        return "offspring from different components compete"
    if not isinstance(algorithm.mutation, LocalMutation):
        return "one mutation can change several of them"
    if not stays_feasible(algorithm):
        return "it accepts infeasible strings, where one component decides the fitness of all"
    return None


class ComponentView(View):
    """The feasible states of any one component."""

    name = "component"

    def __init__(self, algorithm: Algorithm, landscape: StateModel) -> None:
        super().__init__()
        self.algorithm, self.landscape, self.bits = algorithm, landscape, landscape.n
        cube, rows = FullSpace(landscape.single()), [int(state, 2) for state in landscape.path]
        sources, targets, log_p = algorithm.one_step_law(cube)
        log_matrix = np.full((len(cube.states),) * 2, -np.inf)
        log_matrix[sources, targets] = log_p
        self._log_alone, self._fitness = log_matrix[np.ix_(rows, rows)], cube.fitness[rows]

    @property
    def states(self) -> NDArray[Any]:
        return np.array(self.landscape.path, object)

    @property
    def fitness(self) -> Floats:
        return self._fitness

    @functools.cached_property
    def moves(self) -> Moves:
        if isinstance(self.algorithm, LocalSearch):
            raise Inexpressible("the timing of a scan, which depends on all components")
        share = 1 / self.landscape.components
        idle = np.where(np.eye(len(self.states)), math.log1p(-share), -np.inf)
        return moves_of_matrix(np.logaddexp(self._log_alone + math.log(share), idle))

    def hitting(self, target: Mask, avoid: Mask | None = None) -> Hitting:
        """Where a component goes does not depend on the clock. The times are in its own steps."""
        return solve_hitting(moves_of_matrix(self._log_alone), target, avoid)

    def price(self, unit: str) -> Price:
        return Price(0, 1, unit)  # no question about runs gets further

    def iterations_within(self, times: Integers, unit: str) -> Integers:
        return self.algorithm.iterations_within(times, unit, self.landscape)

    def moments_of_sum(self, values: Floats, law: Floats, times: Integers) -> tuple[Floats, Floats]:
        """The components compete for iterations, so the variance needs the joint law of two."""
        count, size = self.landscape.components, law.size
        step = dense_step(self.moves, size)
        pair_step = np.maximum(np.kron(step, np.eye(size)) + np.kron(np.eye(size), step) - np.eye(size**2), 0)
        with np.errstate(divide="ignore"):
            pair_moves = moves_of_matrix(np.log(pair_step))
        ordered, places = np.unique(times, return_inverse=True)
        laws = laws_at(pair_moves, np.outer(law, law).ravel(), ordered, np.zeros(size**2, bool))
        joint = np.array(list(laws)).reshape(-1, size, size)[places]
        marginal = joint.sum(axis=2)
        mean = marginal @ values
        centred = values - mean[:, None]
        variance = (marginal * centred**2).sum(axis=1)
        covariance = np.einsum("ti,tij,tj->t", centred, joint, centred)
        return count * mean, np.maximum(count * (variance + (count - 1) * covariance), 0)

    def log_start(self, start: Any) -> Floats:
        """All components begin alike, or independently with one law."""
        width = self.landscape.width
        if (law := self.log_law(start)) is not None:
            return law
        if is_bit_string(start) and len(start) == width:
            return log_uniform_on(self.subset("start", start))
        blocks = read_start(start, self.landscape, also=CHAIN_STARTS).bits.reshape(-1, width)
        if not blocks.size or (blocks != blocks[0]).any():
            raise Inexpressible(f"start={quoted(start)}, where components differ")
        return log_uniform_on(self.subset("start", "".join(map(str, blocks[0]))))

    def goal(self, until: Any) -> Mask:
        raise Inexpressible(
            f"until={quoted('optimum' if until is None else until)}, which concerns all components"
        )

    def subset(self, name: str, which: Any) -> Mask:
        if (picked := self.picked(name, which)) is not None:
            return picked
        entries = list(which) if isinstance(which, COLLECTIONS) else [which]
        if not all(isinstance(entry, str) and entry in self.landscape.path for entry in entries):
            states = ", ".join(self.landscape.path)
            raise Inexpressible(
                f"{name}={quoted(which)}, which is none of a component's feasible states {states}"
            )
        return np.array([state in entries for state in self.landscape.path])

    def require_every_start(self) -> None:
        raise Inexpressible("the worst start, which concerns all components")

    def require_single_strings(self) -> None:
        raise Inexpressible("the mixing time, which concerns all components")
