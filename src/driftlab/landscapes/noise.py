"""Noise that changes a string before it is evaluated."""

import math
from typing import Any

import numpy as np

from driftlab.landscapes.base import BlockValues, Landscape, LandscapeCore
from driftlab.landscapes.points import Bits
from driftlab.landscapes.state_models import StateModel
from driftlab.machinery.arguments import Floats, instance, real


class PriorNoise(Landscape):
    """With probability `p`, an evaluation sees the string with one uniform bit flipped.

    The parent is evaluated anew in each iteration. Only selection is misled: the optimum, `until` and everything that
    is observed refer to the true fitness.
    """

    noisy = True

    def __init__(self, landscape: Landscape, p: float) -> None:
        instance("landscape", landscape, Landscape, "OneMax(n=100)")
        if landscape.dynamic:
            raise TypeError(
                f"PriorNoise needs a fixed function, and {landscape!r} is dynamic: it changes in every generation"
            )
        if landscape.noisy or isinstance(landscape, StateModel):
            raise TypeError(f"PriorNoise needs a fixed and finite fitness, which {landscape!r} does not have")
        self.landscape, self.p = landscape, real("p", p, least=0, most=1)
        self.n, self.tally_size = landscape.n, landscape.tally_size
        self.default_start = landscape.default_start
        self.sets, self.observables = landscape.sets, landscape.observables
        self.numbered_by = landscape.numbered_by

    @property
    def without_values(self) -> str | None:
        return self.landscape.without_values

    @property
    def without_optimum(self) -> str | None:
        return self.landscape.without_optimum

    @property
    def log_weights(self) -> Floats:
        """The noise as a mutation: the log probability of seeing the string itself, and each neighbour."""
        with np.errstate(divide="ignore"):
            return np.log([1 - self.p, self.p]) - [0, math.log(self.n)]

    def evaluate(self, bits: Bits) -> float:
        return self.landscape.evaluate(bits)

    def compare(self, x: Any, y: Any) -> int:
        return self.landscape.compare(x, y)

    def contains(self, name: str, bits: Bits) -> bool:
        return self.landscape.contains(name, bits)

    def split_values(self, strings: Bits) -> Floats:
        return self.landscape.split_values(strings)

    def threshold(self, name: str, target: Any) -> float:
        return self.landscape.threshold(name, target)

    def kernel(self) -> LandscapeCore:
        return self.landscape.kernel()

    def symmetry(self) -> BlockValues | None:
        return self.landscape.symmetry()
