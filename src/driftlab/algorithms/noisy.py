"""A trajectory algorithm under prior noise: its compiled step and, apart from it, its chance of accepting."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from driftlab.algorithms.acceptance import Acceptance, AcceptanceKernel
from driftlab.algorithms.base import MID_GENERATION, MOVED, STAYED
from driftlab.algorithms.mutation import Mutation, MutationKernel
from driftlab.landscapes.base import LandscapeKernel
from driftlab.landscapes.noise import PriorNoise
from driftlab.landscapes.points import Flips, Point, Positions, copied
from driftlab.landscapes.starts import Start
from driftlab.machinery.arguments import Floats, Integers
from driftlab.machinery.compiling import inlined, kernel, scratch
from driftlab.machinery.progress import progress
from driftlab.machinery.streams import Stream
from driftlab.spaces.base import Moves, StateSpace

MOVES_PER_SLICE = 500_000


@inlined
def as_seen(flips: Flips, n: int, p: float, stream: Stream) -> Flips:
    """With probability p, these flips and one of a uniform bit. It writes to their positions."""
    positions, size = flips
    if stream.uniform() >= p:
        return flips
    disturbed = stream.below(n)
    for i in range(size):
        if positions[i] == disturbed:  # the noise undoes a flip
            positions[i] = positions[size - 1]
            return Flips(positions, size - 1)
    positions[size] = disturbed
    return Flips(positions, size + 1)


@kernel
class NoisyKernel(NamedTuple):
    mutation: MutationKernel
    acceptance: AcceptanceKernel
    needs_values: bool
    p: float
    point: Point
    of_parent: Positions
    of_offspring: Positions
    parent_counted: Integers

    def begin(self, landscape: LandscapeKernel, start: Start, stream: Stream) -> int:
        self.mutation.reset()
        self.parent_counted[0] = 0
        start.draw(self.point.bits, stream)
        landscape.prepare(self.point)
        return 1

    def step(self, landscape: LandscapeKernel, stream: Stream) -> int:
        self.parent_counted[0] ^= 1
        if self.parent_counted[0]:  # the parent's evaluation counts as a step of its own
            return MID_GENERATION
        flips = self.mutation.mutate(stream)
        if flips.size == 0:
            return STAYED
        parent = as_seen(Flips(self.of_parent, 0), self.point.bits.size, self.p, stream)
        offspring = as_seen(copied(flips, self.of_offspring), self.point.bits.size, self.p, stream)
        delta = math.nan
        if self.needs_values:
            delta = landscape.difference(self.point, offspring) - landscape.difference(self.point, parent)
        if math.isnan(delta):  # also where both differences are infinite, off a path
            delta = landscape.compare_siblings(self.point, offspring, parent)
        if not self.acceptance.accepts(delta, stream):
            return STAYED
        landscape.move(self.point, flips)
        return MOVED

    def current(self) -> Point:
        return self.point


def noisy_kernel(mutation: Mutation, acceptance: Acceptance, landscape: PriorNoise) -> NoisyKernel:
    return NoisyKernel(
        mutation.kernel(landscape.n),
        acceptance.kernel(),
        acceptance.needs_values,
        float(landscape.p),
        landscape.blank_point(),
        scratch(1, np.uint32),
        scratch(landscape.n, np.uint32),
        scratch(1, np.int64),
    )


def log_noisy_acceptance(
    acceptance: Acceptance, noise: PriorNoise, space: StateSpace, moves: Moves
) -> Floats:
    """For each move, the chance of accepting it, averaged over what is seen of the parent and of the offspring."""
    sources, targets, log_p = space.offspring(noise.log_weights)
    column = np.arange(sources.size) - np.searchsorted(sources, sources)
    shape = (column.max() + 1, len(space.states))
    seen, log_seen = np.zeros(shape, np.int32), np.full(shape, -np.inf)
    seen[column, sources], log_seen[column, sources] = targets, log_p
    seen = np.where(log_seen > -np.inf, seen, seen[0])  # padding must not ask about impossible differences

    log_accepts = np.full(moves.sources.size, -np.inf)
    with progress("Averaging over the noise", log_accepts.size) as report:
        for first in range(0, log_accepts.size, MOVES_PER_SLICE):
            part = slice(first, first + MOVES_PER_SLICE)
            parents, offspring, total = moves.sources[part], moves.targets[part], log_accepts[part]
            for i, j in itertools.product(range(shape[0]), repeat=2):
                pair = Moves(
                    seen[i, parents], seen[j, offspring], log_seen[i, parents] + log_seen[j, offspring]
                )
                np.logaddexp(
                    total, pair.log_p + acceptance.log_probability(space.differences(pair)), out=total
                )
                report(first)
    return np.minimum(log_accepts, 0)
