"""Functions of the number of ones."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from driftlab.landscapes.base import LandscapeCore, string_length
from driftlab.landscapes.blocks import Tabulated
from driftlab.landscapes.points import Bits, Flips, Point, count_ones, flip, ones_gained
from driftlab.landscapes.values import faithful_floats
from driftlab.machinery.arguments import by_label, instance, integer, real
from driftlab.machinery.compiling import kernel


class Unitation(Tabulated):
    """A string with i ones has fitness `values[i]`, so n is one less than the number of values."""

    def __init__(self, values: ArrayLike) -> None:
        table = faithful_floats("values", by_label("values", values), shortest=2)
        super().__init__(table, [table.size - 1])

    @staticmethod
    def from_function(f: Callable[[int], float], n: int) -> "Unitation":
        """The landscape on which a string with i ones has fitness `f(i)`."""
        instance("f", f, Callable, "lambda ones: ones**2")  # type: ignore[arg-type]
        values = [f(ones) for ones in range(string_length(n) + 1)]
        for ones, value in enumerate(values):
            real(f"f({ones})", value)
        return Unitation(values)

    def evaluate(self, bits: Bits) -> float:
        return float(self.values[bits.sum()])


@kernel
class OneMaxKernel(NamedTuple):
    """Quicker than a table. The tally holds the number of ones."""

    n: int

    def prepare(self, point: Point) -> None:
        point.tally[0] = count_ones(point.bits)

    def difference(self, point: Point, flips: Flips) -> float:
        return float(ones_gained(point.bits, flips))

    def move(self, point: Point, flips: Flips) -> None:
        point.tally[0] += ones_gained(point.bits, flips)
        flip(point.bits, flips)

    def memberships(self, point: Point) -> int:
        return int(point.tally[0] == self.n)


class OneMax(Unitation):
    """The number of ones."""

    def __init__(self, n: int) -> None:
        super().__init__(np.arange(string_length(n) + 1))

    def kernel(self) -> LandscapeCore:
        return OneMaxKernel(self.n)


class Cliff(Unitation):
    """OneMax with a drop after n - d ones (Pérez Heredia, Definition 6.6).

    A string with i ones has fitness i up to the edge at i = n - d, and i - d + 1/2 beyond it. So only the
    optimum, all ones, beats the edge. With d = 1 the edge is next to the optimum, and nothing drops.
    """

    def __init__(self, n: int, d: int) -> None:
        n = string_length(n)
        self.d = _distance_to_optimum("d", d, n)
        ones = np.arange(n + 1)
        super().__init__(np.where(ones <= n - self.d, ones, ones - self.d + 0.5))


class Jump(Unitation):
    """OneMax with a gap before the optimum, in which the slope leads back.

    A string with i ones has fitness n - i in the gap n - k < i < n, and k + i elsewhere. With k = 1 there is
    no gap.
    """

    def __init__(self, n: int, k: int) -> None:
        n = string_length(n)
        self.k = _distance_to_optimum("k", k, n)
        ones = np.arange(n + 1)
        super().__init__(np.where((n - self.k < ones) & (ones < n), n - ones, self.k + ones))


def _distance_to_optimum(name: str, value: int, n: int) -> int:
    distance = integer(name, value, least=1)
    if distance > n:
        raise ValueError(
            f"{name} must be at most n = {n}, not {distance}: it counts the zeros of the local optimum"
        )
    return distance
