"""Algorithms with one search point: mutate, then accept or reject."""

from typing import Any, NamedTuple

import numpy as np

from driftlab.algorithms.acceptance import (
    Acceptance,
    AcceptanceKernel,
    AlwaysAccept,
    ElitistAcceptance,
    FixationAcceptance,
    MetropolisAcceptance,
)
from driftlab.algorithms.base import MOVED, STAYED, Algorithm, AlgorithmCore
from driftlab.algorithms.mutation import GlobalMutation, LocalMutation, Mutation, MutationKernel
from driftlab.algorithms.noisy import log_noisy_acceptance, noisy_kernel
from driftlab.landscapes.base import Landscape, LandscapeKernel
from driftlab.landscapes.noise import PriorNoise
from driftlab.landscapes.points import Flips, Point, Positions
from driftlab.landscapes.starts import Start
from driftlab.machinery.arguments import choice, instance, real
from driftlab.machinery.compiling import kernel, scratch
from driftlab.machinery.streams import Stream
from driftlab.spaces.base import Moves, StateSpace, accepted


@kernel
class TrajectoryKernel(NamedTuple):
    mutation: MutationKernel
    acceptance: AcceptanceKernel
    point: Point
    #: Room for one position, or none if the mutation can reach further than the neighbours.
    probe: Positions

    def begin(self, landscape: LandscapeKernel, start: Start, stream: Stream) -> int:
        self.mutation.reset()
        start.draw(self.point.bits, stream)
        landscape.prepare(self.point)
        return 1

    def step(self, landscape: LandscapeKernel, stream: Stream) -> int:
        flips = self.mutation.mutate(stream)
        if flips.size == 0 or not self.acceptance.accepts(landscape.difference(self.point, flips), stream):
            return STAYED
        landscape.move(self.point, flips)
        return MOVED

    def current(self) -> Point:
        return self.point

    def is_stuck(self, landscape: LandscapeKernel) -> bool:
        if not self.probe.size:
            return False
        for position in range(self.point.bits.size):
            self.probe[0] = position
            if self.acceptance.may_accept(landscape.difference(self.point, Flips(self.probe, 1))):
                return False
        return True


class Trajectory(Algorithm):
    """In each iteration, make one offspring by `mutation` and keep it with the probability of `acceptance`."""

    label = "Trajectory"
    handles_noise = True

    def __init__(self, mutation: Mutation, acceptance: Acceptance) -> None:
        instance("mutation", mutation, Mutation, "LocalMutation()")
        instance("acceptance", acceptance, Acceptance, "ElitistAcceptance()")
        self.mutation = mutation
        self.acceptance = acceptance

    @property
    def elitist(self) -> bool:
        return isinstance(self.acceptance, ElitistAcceptance)

    def require_compatible(self, landscape: Landscape) -> None:
        self.mutation.longest_jump(landscape.n)
        if self.acceptance.needs_values:
            landscape.require_values(f"{self!r} weighs differences in fitness, so it")

    def kernel(self, landscape: Landscape) -> AlgorithmCore:
        if isinstance(landscape, PriorNoise):
            return noisy_kernel(self.mutation, self.acceptance, landscape)
        mutation, probe = self.mutation.kernel(landscape.n), self.longest_jump(landscape.n) == 1
        return TrajectoryKernel(
            mutation, self.acceptance.kernel(), landscape.blank_point(), scratch(probe, np.uint32)
        )

    def longest_jump(self, n: int) -> int:
        return self.mutation.longest_jump(n)

    def one_step_law(self, space: StateSpace) -> Moves:
        offspring = space.offspring(self.mutation.log_weights(space.n))
        if isinstance(space.landscape, PriorNoise):
            return accepted(
                offspring, log_noisy_acceptance(self.acceptance, space.landscape, space, offspring)
            )
        return accepted(offspring, self.acceptance.log_probability(space.differences(offspring)))


class RandomWalk(Trajectory):
    """Flip one bit, and always keep the result."""

    label, colour = "Random walk", "grey"

    def __init__(self) -> None:
        super().__init__(LocalMutation(), AlwaysAccept())


class RLS(Trajectory):
    """Randomised local search: flip one bit, and keep the result unless it is worse."""

    label, colour = "RLS", "green"

    def __init__(self) -> None:
        super().__init__(LocalMutation(), ElitistAcceptance())


class OnePlusOneEA(Trajectory):
    """Flip each bit with probability c/n, and keep the result unless it is worse."""

    label, colour = "(1+1) EA", "blue"

    def __init__(self, c: float = 1) -> None:
        mutation = GlobalMutation(c)
        super().__init__(mutation, ElitistAcceptance())
        self.c = mutation.c


class Metropolis(Trajectory):
    """Flip one bit. Keep every gain, and a loss `delta` with probability exp(alpha delta)."""

    label, colour = "Metropolis", "purple"

    def __init__(self, alpha: float) -> None:
        acceptance = MetropolisAcceptance(alpha)
        super().__init__(LocalMutation(), acceptance)
        self.alpha = acceptance.alpha


class SSWM(Trajectory):
    """Strong selection, weak mutation: keep an offspring with its `fixation_probability`.

    `N` is the population size, not necessarily whole, and `beta` scales the fitness.
    `mutation` is "local" (one bit) or "global" (each bit with probability 1/n).
    """

    label, colour = "SSWM", "vermilion"

    def __init__(self, N: float, beta: float, mutation: str = "local") -> None:
        self._kind = choice("mutation", mutation, ["local", "global"])
        acceptance = FixationAcceptance(N, beta)
        super().__init__(LocalMutation() if mutation == "local" else GlobalMutation(), acceptance)
        self.N, self.beta = acceptance.N, acceptance.beta

    @classmethod
    def with_strength(cls, strength: float, beta: float, mutation: str = "local") -> "SSWM":
        """The population with 2 (N - 1) beta = `strength`: a gain of 1 fixes e^strength times as often as a loss."""
        surplus = real("strength", strength, least=0) / (2 * real("beta", beta, above=0))
        return cls(1 + surplus, beta, mutation)

    def _arguments(self) -> dict[str, Any]:
        return {"N": self.N, "beta": self.beta, "mutation": self._kind}
