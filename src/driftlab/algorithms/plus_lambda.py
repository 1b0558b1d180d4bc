"""The (1+lambda) EA: the best of lambda offspring replaces the parent, unless it is worse."""

from typing import NamedTuple

import numpy as np

from driftlab.algorithms.base import MID_GENERATION, AlgorithmCore
from driftlab.algorithms.comma import BEST_SIZE, BORN, Comma, CommaKernel
from driftlab.algorithms.mutation import GlobalMutation
from driftlab.landscapes.base import Landscape, LandscapeKernel
from driftlab.landscapes.points import Point
from driftlab.landscapes.starts import Start
from driftlab.machinery.compiling import kernel
from driftlab.machinery.streams import Stream
from driftlab.spaces.base import Moves, StateSpace, accepted


@kernel
class PlusLambdaKernel(NamedTuple):
    comma: CommaKernel

    def begin(self, landscape: LandscapeKernel, start: Start, stream: Stream) -> int:
        return self.comma.begin(landscape, start, stream)

    def step(self, landscape: LandscapeKernel, stream: Stream) -> int:
        self.comma.add_offspring(landscape, stream)
        if self.comma.brood[BORN] < self.comma.lam:
            return MID_GENERATION
        if (
            self.comma.brood[BEST_SIZE]
            and landscape.difference(self.comma.point, self.comma.best_flips()) < 0
        ):
            self.comma.brood[BEST_SIZE] = 0
        return self.comma.replace_parent(landscape)

    def current(self) -> Point:
        return self.comma.point


class OnePlusLambdaEA(Comma):
    """Make `lam` offspring, each by flipping every bit with probability c/n. Keep a best one unless it is worse."""

    label, colour = "(1+λ) EA", "sky"

    def __init__(self, lam: int, c: float = 1) -> None:
        mutation = GlobalMutation(c)
        super().__init__(lam, mutation)
        self.c = mutation.c

    def evaluations_per_iteration(self, landscape: Landscape) -> int:
        return self.lam + landscape.dynamic  # there the parent is evaluated again

    def kernel(self, landscape: Landscape) -> AlgorithmCore:
        return PlusLambdaKernel(self.comma_kernel(landscape))

    def one_step_law(self, space: StateSpace) -> Moves:
        best = super().one_step_law(space)
        return accepted(best, np.where(space.differences(best) >= 0, 0.0, -np.inf))
