"""Dynamic BinVal: BinVal with its bits in a new order in every generation."""

from typing import Any

import numpy as np

from driftlab.landscapes.base import Landscape, LandscapeCore, string_length
from driftlab.landscapes.binval import ranked_kernel
from driftlab.landscapes.points import Bits, as_bits

CHANGING = "the order of its bits is drawn anew in every generation"


class DynamicBinVal(Landscape):
    """BinVal, after a uniform permutation of the bits that is drawn anew for every generation.

    It has no fitness values, so observe "ones". An algorithm that weighs offspring against their parent
    evaluates the parent again in every generation.
    """

    dynamic = True

    def __init__(self, n: int) -> None:
        self.n = string_length(n)

    @property
    def without_values(self) -> str:
        return f"{CHANGING}, so its points can only be compared within one"

    def evaluate(self, bits: Bits) -> float:
        raise TypeError(f"{self!r} has no fitness outside a run, since {CHANGING}")

    def compare(self, x: Any, y: Any) -> int:
        """As for any landscape, but only for strings that every order of the bits ranks alike."""
        leads = as_bits("x", x, self.n).astype(np.int8) - as_bits("y", y, self.n).astype(np.int8)
        if leads.min() < 0 < leads.max():
            raise ValueError(f"either of x and y can be the fitter on {self!r}, since {CHANGING}")
        return int(np.sign(leads.sum()))

    def contains(self, name: str, bits: Bits) -> bool:
        return bool(bits.all())

    def kernel(self) -> LandscapeCore:
        return ranked_kernel(self.n, shuffled=True)
