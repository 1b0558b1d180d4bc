"""Weighted sums of the bits."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from driftlab.landscapes.base import BlockValues, Landscape, LandscapeCore, string_length
from driftlab.landscapes.blocks import MAX_COMBINATIONS
from driftlab.landscapes.linear_kernels import MOST_PARTS, LinearKernel, WideLinearKernel
from driftlab.landscapes.points import Bits
from driftlab.landscapes.values import EXACT_IN_FLOATS, lost_in_floats, split, whole_multiples
from driftlab.machinery.arguments import Floats, by_label, is_labelled, quoted, real, vector
from driftlab.machinery.compiling import scratch

#: Two floats hold every sum exactly while no weight is less than this share of them all.
NARROW = 2.0**-48


class Linear(Landscape):
    """The sum of `weights[i]` over the one-bits. An optimum has its ones at the positive weights.

    Weights count as they were typed, so 0.1 and 0.2 together tie with 0.3.
    """

    tally_size = 3

    def __init__(self, weights: ArrayLike) -> None:
        given: Any = weights
        if is_labelled(given) and all(isinstance(label, int) for label in given.keys()):  # noqa: SIM118
            given = by_label("weights", given, sorted(given.keys()))
        self.weights = vector("weights", given)
        real("the largest of weights", np.abs(self.weights).max())
        self.n = string_length(self.weights.size)
        whole = whole_multiples(self.weights)
        self._terms, self._scale = whole or (self.weights, 1)
        self.rounded_values = whole is None
        self._sizes = np.sort(np.abs(self.weights[self.weights != 0]))
        # Where each weight clearly outweighs all smaller ones together, rounding it changes no comparison.
        if (2 * self._sizes < (1 + 1e-9) * np.cumsum(self._sizes)).any():
            for place in lost_in_floats(given, self.weights):
                if abs(self.weights[place]) >= EXACT_IN_FLOATS:
                    raise ValueError(
                        f"weights has {quoted(list(given)[place])}, which no float holds, so sums lose their order"
                    )

    def evaluate(self, bits: Bits) -> float:
        return math.fsum(self._terms[bits == 1]) / self._scale

    def split_values(self, strings: Bits) -> Floats:
        parts = super().split_values(strings)
        while self.rounded_values and parts[-1].any():
            pairs = zip(strings, parts.T, strict=True)
            parts = np.vstack([parts, [math.fsum([*self._terms[bits == 1], *-held]) for bits, held in pairs]])
        return parts

    def finest_step(self, near: float) -> float:
        if not self.rounded_values:
            return 1 / self._scale
        gaps = np.diff(np.unique(self._sizes), prepend=0)
        # Among very many weights, some two are close by chance. That is no step which a target aims at.
        return float(gaps.min() if gaps.size <= 10**4 else gaps[0])

    def contains(self, name: str, bits: Bits) -> bool:
        return bool(bits[self.weights > 0].all() and not bits[self.weights < 0].any())

    def kernel(self) -> LandscapeCore:
        if self.rounded_values and self._sizes[0] < NARROW * self._sizes.sum():
            return WideLinearKernel(self.weights, scratch(MOST_PARTS, np.float64))
        return LinearKernel(self._terms, float(self._scale))

    def symmetry(self) -> BlockValues | None:
        """A block for each distinct weight, in the order in which they first occur."""
        _, firsts, places, sizes = np.unique(
            self._terms, return_index=True, return_inverse=True, return_counts=True
        )
        if sizes.size > 1 and np.log(sizes + 1).sum() > math.log(MAX_COMBINATIONS):
            return None
        order = np.argsort(firsts)
        terms = self._terms[firsts[order]]
        counts = np.indices(tuple(sizes[order] + 1)).reshape(sizes.size, -1)
        if self.rounded_values and sizes.size > 1:
            values = split(np.array(list(map(Fraction, terms))) @ counts.astype(object))
        else:
            values = (terms @ counts / self._scale)[None]
        return BlockValues(np.argsort(order)[places], values)
