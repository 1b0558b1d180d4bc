"""Functions of the ones in a few blocks, looked up in a table."""

import inspect
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from driftlab.landscapes.base import BlockValues, Landscape, LandscapeCore, string_length
from driftlab.landscapes.points import Bits, Flips, Point, flip
from driftlab.landscapes.values import faithful_floats, step_near
from driftlab.machinery.arguments import Floats, Integers, instance, integer, quoted, real
from driftlab.machinery.compiling import kernel

MAX_COMBINATIONS = 10**6


@kernel
class LookupKernel(NamedTuple):
    """The tally holds the string's row in the table, to which each one-bit adds its stride."""

    table: Floats
    strides: Integers
    best: float

    def prepare(self, point: Point) -> None:
        row = 0
        for i in range(point.bits.size):
            row += self.strides[i] * point.bits[i]
        point.tally[0] = row

    def row_of(self, point: Point, flips: Flips) -> np.uint32:
        row = int(point.tally[0])
        for i in range(flips.size):
            row += self.strides[flips.positions[i]] * (1 - 2 * np.int64(point.bits[flips.positions[i]]))
        return np.uint32(row)

    def value(self, point: Point) -> float:
        return self.table[np.uint32(point.tally[0])]

    def difference(self, point: Point, flips: Flips) -> float:
        return self.table[self.row_of(point, flips)] - self.value(point)

    def compare_siblings(self, point: Point, first: Flips, second: Flips) -> float:
        return self.table[self.row_of(point, first)] - self.table[self.row_of(point, second)]

    def move(self, point: Point, flips: Flips) -> None:
        point.tally[0] = self.row_of(point, flips)
        flip(point.bits, flips)

    def memberships(self, point: Point) -> int:
        return int(self.value(point) == self.best)


class Tabulated(Landscape):
    """`values` has the fitness for each combination of counts. The last block's count changes fastest."""

    def __init__(self, values: Floats, sizes: Sequence[int]) -> None:
        self.values, self._sizes, self.n = values, np.array(sizes), string_length(sum(sizes))
        self._best = float(values.max())

    def evaluate(self, bits: Bits) -> float:
        counts = np.add.reduceat(bits, np.cumsum(self._sizes) - self._sizes, dtype=np.int64)
        return float(self.values.reshape(self._sizes + 1)[tuple(counts)])

    def contains(self, name: str, bits: Bits) -> bool:
        return self.evaluate(bits) == self._best

    def finest_step(self, near: float) -> float:
        return step_near(near, self.values)

    def kernel(self) -> LandscapeCore:
        strides = self.values.size // np.cumprod(self._sizes + 1)
        return LookupKernel(self.values, np.repeat(strides, self._sizes), self._best)

    def symmetry(self) -> BlockValues | None:
        return BlockValues(np.repeat(np.arange(self._sizes.size), self._sizes), self.values[None])


class Blocks(Tabulated):
    """A function of the number of ones in each block. The blocks are consecutive, and have these `sizes`.

    :param function: takes a count for each block. It is called once for every combination, of at most a million.
        An array of the values, with an axis for each block, will do as well.

    The states of its chain are tuples of the counts.
    """

    def __init__(self, function: Callable[..., float] | ArrayLike, sizes: Sequence[int]) -> None:
        instance("sizes", sizes, list | tuple | np.ndarray, "[50, 50]")  # type: ignore[arg-type]
        self.sizes = tuple(integer("each of sizes", size, least=1) for size in sizes)
        shape = tuple(size + 1 for size in self.sizes)
        if not 1 < math.prod(shape) <= MAX_COMBINATIONS:
            raise ValueError(
                f"sizes={quoted(sizes)} must give from 2 to {MAX_COMBINATIONS:,} combinations of counts"
            )
        if callable(function):
            values: Any = _tabulate(function, shape)
        elif np.shape(function) in (shape, (math.prod(shape),)):
            values = np.ravel(function)
        else:
            raise TypeError(f"function must take {len(shape)} counts, or be an array of shape {shape}")
        super().__init__(faithful_floats("the values of function", values), self.sizes)

    def _arguments(self) -> dict[str, Any]:
        return {"function": self.values, "sizes": list(self.sizes)}

    def _identity(self) -> tuple[object, ...]:
        return type(self), self.values.tobytes(), self.sizes


def _tabulate(function: Callable[..., float], shape: tuple[int, ...]) -> list[float]:
    try:
        inspect.signature(function).bind(*shape)
    except TypeError:
        raise TypeError(f"function must take {len(shape)} arguments, the ones in each block") from None
    except ValueError:  # a built-in, such as min, has no signature
        pass
    return [real(f"function{counts}", function(*counts)) for counts in itertools.product(*map(range, shape))]
