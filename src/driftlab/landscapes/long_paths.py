"""Long k-paths (Pérez Heredia, Definition 6.1), with no table of their points.

Cut the string into blocks of k bits. Every k-th point is a corner, whose blocks are all zeros or all ones,
and corner r spells r in the reflected Gray code. Between two corners one block fills from the right,
or empties from the left. So position k r + j and its string convert in time and memory of order n.
"""

import math
from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np

from driftlab.landscapes.base import MAX_BITS, Landscape, LandscapeCore
from driftlab.landscapes.path_kernel import DIGITS, PathKernel, Profile
from driftlab.landscapes.points import Bits, as_bits
from driftlab.landscapes.values import EXACT_IN_FLOATS
from driftlab.machinery.arguments import Integers, integer, quoted
from driftlab.machinery.compiling import kernel, scratch


def path_length(n: int, k: int) -> int:
    return (k << n // k) - k + 1


def ones_per_block(position: int, blocks: int, k: int) -> Integers:
    """A block of a path point has all its ones at its right end, so these counts name the point."""
    rank, beyond = divmod(position, k)
    here, ahead = (
        np.frombuffer(format(corner ^ corner >> 1, f"0{blocks + 1}b").encode(), np.uint8)[1:] == ord("1")
        for corner in (rank, rank + 1)
    )
    return (k - beyond) * here + beyond * ahead


def point_at(position: int, n: int, k: int) -> Bits:
    zeros = k - ones_per_block(position, n // k, k)
    return (np.arange(k) >= zeros[:, None]).astype(np.uint8).ravel()


def position_of(bits: Bits, k: int) -> int | None:
    """None for a string off the path."""
    ones = bits.reshape(-1, k).sum(axis=1, dtype=np.int64)
    # Emptying an unfinished block gives the corner at one end of its bridge.
    digits = np.logical_xor.accumulate(ones == k).astype(np.uint8)
    corner, away = k * int((digits + ord("0")).tobytes(), 2), int((ones % k).max())
    for position in (corner + away, corner - away):
        if 0 <= position < path_length(bits.size, k) and (point_at(position, bits.size, k) == bits).all():
            return position
    return None


def read_dimensions(n: Any, k: Any) -> tuple[int, int]:
    n = integer("n", n, least=2, most=MAX_BITS)
    if k is None:
        root = math.isqrt(n)
        if root**2 != n:
            nearest = " or ".join(str(side**2) for side in (root, root + 1) if side > 1)
            raise ValueError(
                f"k is sqrt(n) unless it is given, and n={n} is no square; give k, or take n={nearest}"
            )
        return n, root
    k = integer("k", k, least=2, most=MAX_BITS)
    if n % k:
        nearest = " or ".join(str(size) for size in (n - n % k, n - n % k + k) if size)
        raise ValueError(f"n must be a multiple of k={k}, not {n}; take n={nearest}")
    return n, k


class PathLandscape(Landscape):
    """Heights on the first `length` points of a long k-path, the last the highest, and -inf elsewhere."""

    default_start = "zeros"
    sets = ("optimum", "first")
    observables = ("position",)
    numbered_by = "position"

    def __init__(self, n: int, k: int | None) -> None:
        self.n, self.k = read_dimensions(n, k)
        self.length = path_length(self.n, self.k)
        self.tally_size = DIGITS + self.n // self.k + 1

    def _arguments(self) -> dict[str, Any]:
        return super()._arguments() | {"k": None if self.k**2 == self.n else self.k}

    @abstractmethod
    def height(self, position: int) -> float:
        """The fitness of the point at this position."""

    @abstractmethod
    def profile(self) -> Profile:
        """The compiled twin of `height`, for `PathKernel`."""

    def point(self, position: int) -> str:
        """The bit string at this position, from 0 to `length - 1`. It can be the `start` of a run."""
        if type(position) is not int:
            position = integer("position", position)
        if not 0 <= position < self.length:
            last = f"{self.length - 1:,}" if self.length <= EXACT_IN_FLOATS else "length - 1"
            given = f", not {quoted(position)}" if abs(position) <= EXACT_IN_FLOATS else ""
            raise ValueError(f"position must lie between 0 and {last}{given}")
        return (point_at(position, self.n, self.k) + ord("0")).tobytes().decode()

    def position(self, x: Any) -> int | None:
        """The position of a bit string, or None if it is not among the `length` points."""
        position = position_of(as_bits("x", x, self.n), self.k)
        return position if position is not None and position < self.length else None

    def evaluate(self, bits: Bits) -> float:
        position = self.position(bits)
        return -math.inf if position is None else self.height(position)

    def contains(self, name: str, bits: Bits) -> bool:
        return self.position(bits) == self.position_of_set(name)

    def position_of_set(self, name: str) -> int:
        return self.length - 1 if name == "optimum" else 0

    def compare(self, x: Any, y: Any) -> int:
        first, second = self.evaluate(as_bits("x", x, self.n)), self.evaluate(as_bits("y", y, self.n))
        return (first > second) - (first < second)

    def kernel(self) -> LandscapeCore:
        last = math.inf if self.length == path_length(self.n, self.k) else float(self.length - 1)
        digits = (scratch(self.tally_size - DIGITS, np.float64) for _ in range(2))
        return PathKernel(self.k, last, self.profile(), *digits)

    def ones_per_block(self) -> Integers:
        """A row for each point, without the blocks on the left that stay empty."""
        blocks = min(((self.length - 1) // self.k + 1).bit_length(), self.n // self.k)
        return np.array([ones_per_block(position, blocks, self.k) for position in range(self.length)])


@kernel
class Ramp(NamedTuple):
    slope: float

    def height_at(self, position: float) -> float:
        return self.slope * position


class LongPath(PathLandscape):
    """The position on the long k-path, counted from 0 at all zeros, and -inf off the path.

    The path has `length` = k 2^(n/k) - k + 1 points, and a shortcut takes at least k flips.
    `k` must divide n, and is sqrt(n) if left out.
    """

    def __init__(self, n: int, *, k: int | None = None) -> None:
        super().__init__(n, k)

    @property
    def without_values(self) -> str | None:
        return (
            "its positions pass 2^53, where floats skip integers" if self.length > EXACT_IN_FLOATS else None
        )

    def height(self, position: int) -> float:
        return position if self.without_values else float(position)

    def profile(self) -> Profile:
        return Ramp(1.0)
