"""What every landscape offers: a definition, a compiled twin of it, and its symmetry."""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Protocol

import numpy as np

from driftlab.landscapes.points import Bits, Flips, Point, as_bits, flip
from driftlab.landscapes.values import ROUNDING
from driftlab.machinery.arguments import Floats, Integers, integer, quoted, real
from driftlab.machinery.compiling import optional, scratch
from driftlab.machinery.frozen import Frozen
from driftlab.machinery.streams import Stream

MAX_BITS = 10**7
#: Up to here, all strings can be listed.
MAX_FULL_BITS = 12


class BlockValues(NamedTuple):
    #: For each bit, the number of its block.
    block_of: Integers
    #: As `Landscape.split_values`, for each combination of counts. The last block's count changes fastest.
    values: Floats


class LandscapeCore(Protocol):
    """The compiled side of a landscape: what every kernel must have."""

    def prepare(self, point: Point) -> None:
        """Fill the tally from the bits."""

    def difference(self, point: Point, flips: Flips) -> float:
        """The offspring's fitness minus the parent's; without values, any number of that sign."""

    def memberships(self, point: Point) -> int:
        """Bit i says whether the point lies in `Landscape.sets[i]`. So bit 0 marks an optimum."""


class LandscapeKernel(LandscapeCore, Protocol):
    """What compiled code can call. A kernel may leave these methods out."""

    @optional
    def move(self, point: Point, flips: Flips) -> None:
        """Turn the parent into the offspring. Override this to update the tally incrementally."""
        flip(point.bits, flips)
        self.prepare(point)

    @optional
    def value(self, point: Point) -> float:
        return point.tally[0]

    @optional
    def compare_siblings(self, point: Point, first: Flips, second: Flips) -> float:
        """A number with the sign of the first offspring's fitness minus the second's."""
        return self.difference(point, first) - self.difference(point, second)

    @optional
    def measure(self, point: Point, observable: int) -> float:
        """The value of `Landscape.observables[observable]`."""
        return math.nan

    @optional
    def renew(self, stream: Stream) -> bool:
        """Draw a dynamic landscape's next function, if the last has expired, and say whether it had.

        `is_stuck` sees one function only, so all of them must agree on which single flips gain.
        """
        return False

    @optional
    def expire(self) -> None:
        """A generation is over, and with it a dynamic landscape's function."""


class Landscape(Frozen, ABC):
    """A function on strings of `n` bits, to be maximised."""

    n: int
    default_start: str = "uniform"
    sets: tuple[str, ...] = ("optimum",)
    observables: tuple[str, ...] = ()
    tally_size: int = 1
    #: Whether two evaluations of one string can differ.
    noisy: bool = False
    #: Whether the function changes in every generation.
    dynamic: bool = False
    #: What else than its ones a number might say of a string here, such as its "position".
    numbered_by: str = ""
    #: Whether strings of different fitness can have one float as their value.
    rounded_values: bool = False

    @property
    def without_values(self) -> str | None:
        """Why floats cannot hold this fitness, if they cannot. Points can then only be compared."""
        return None

    @property
    def without_optimum(self) -> str | None:
        """What to do if the optimum is not known, or None if it is."""
        return None

    def fitness(self, x: Any) -> float:
        """The fitness of a bit string, evaluated from the definition."""
        return self.evaluate(as_bits("x", x, self.n))

    def compare(self, x: Any, y: Any) -> int:
        """1 if `x` is fitter than `y`, -1 if it is less fit, 0 for a tie."""
        pair = np.array([as_bits("x", x, self.n), as_bits("y", y, self.n)])
        first, second = self.split_values(pair).T
        return 0 if (first == second).all() else int(np.sign(math.fsum([*first, *-second])))

    def is_optimal(self, x: Any) -> bool:
        """Whether no string is fitter than `x`."""
        return self.contains("optimum", as_bits("x", x, self.n))

    @abstractmethod
    def evaluate(self, bits: Bits) -> float:
        """The definition, from scratch. It shares no code with the kernel, so each checks the other."""

    @abstractmethod
    def contains(self, name: str, bits: Bits) -> bool:
        """Whether the string lies in the set of this name, from scratch."""

    @abstractmethod
    def kernel(self) -> LandscapeCore:
        """For one worker."""

    def split_values(self, strings: Bits) -> Floats:
        """A column for each string: its fitness as a float, and below it whatever rounding took from that."""
        return np.array([[self.evaluate(bits) for bits in strings]], np.float64)

    def finest_step(self, near: float) -> float:
        """The least that fitness values of about this size really differ by."""
        return 1

    def threshold(self, name: str, target: Any) -> float:
        """The least value that meets a target. It forgives rounding, as in 0.7 + 0.7 + 0.7, but no real step."""
        self.require_values(f"{name}={quoted(target)}")
        value = float(real(name, target))
        step = self.finest_step(value)
        if self.rounded_values and step < math.ulp(value) / 2:
            raise ValueError(
                f"floats as large as {name}={quoted(target)} cannot tell apart fitness values {step:g} apart, as "
                f"{self!r} has them; end at a set of strings instead"
            )
        lowest = value - min(ROUNDING * abs(value), step / 4)
        return math.nextafter(lowest, math.inf) if value - lowest > step / 2 else lowest

    def symmetry(self) -> BlockValues | None:
        """If the fitness depends only on the ones in each of a few blocks: those, and its values."""
        return None

    def blank_point(self) -> Point:
        return Point(scratch(self.n, np.uint8), scratch(self.tally_size, np.float64))

    def require_optimum(self) -> None:
        if self.without_optimum:
            raise ValueError(f"the optimum of {self!r} is not known; {self.without_optimum}")

    def require_values(self, purpose: str) -> None:
        if self.without_values:
            raise TypeError(f"{purpose} needs fitness values, and {self!r} has none: {self.without_values}")


def string_length(n: Any) -> int:
    return integer("n", n, least=1, most=MAX_BITS)
