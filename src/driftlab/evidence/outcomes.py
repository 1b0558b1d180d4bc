"""The numbers on two sides of a relation, and whether they meet it, entry by entry."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftlab.machinery.arguments import Floats, Mask
from driftlab.machinery.measured.arrays import NEXT_TO_ONE
from driftlab.machinery.measured.origins import (
    EXACT,
    GIVEN,
    LOGARITHM,
    OBSERVED,
    PROBABILITY,
    SCALED,
    SIMULATED,
    SOURCES,
    UNITS,
    Operand,
)

#: What exact values may differ by, relative to their size: the accuracy that the solvers are tested to.
ROUNDING = 1e-9
#: An identity with 0 has no scale. This many runs pin a mean down to about a sixth of one run's deviation.
RUNS_FOR_ZERO = 1000
#: Why an entry is undecided, by its number in `Outcome.doubt`.
DOUBTS = (
    "",
    "The runs cannot decide every case: more are needed.",
    "Some runs were cut off, so the truth may be larger than they show: give a larger budget.",
    "The runs are too few to pin an identity down.",
    "These numbers come from runs, but their uncertainty is unknown: use mean_of or share_of.",
    "The sides differ by no more than rounding. Near 1, compare the chance of the opposite.",
    "The bound is infinite, perhaps by overflow, and so is the evidence: compare logarithms.",
    "The search picked this case, and fresh runs could not confirm it: let the function name a seed.",
)
NONE, TOO_FEW, CUT_OFF, BLUNT, UNKNOWN, ROUNDED, OVERFLOWED, UNCONFIRMED = range(len(DOUBTS))


class Outcome(NamedTuple):
    """Flat arrays. An entry that is neither met nor contradicted is undecided."""

    met: Mask
    contradicted: Mask
    doubt: NDArray[Any]
    evidence: Floats
    claimed: Floats
    #: Half the width of the interval on the difference; zero for exact evidence.
    uncertainty: Floats
    #: By how much the claim is met, relative to the values; negative where it is not.
    slack: Floats


class Sides(NamedTuple):
    left: Operand
    right: Operand
    labels: Mapping[str, NDArray[Any]]
    shape: tuple[int, ...]

    @property
    def intervals(self) -> int:
        """For each entry."""
        return sum(side.origin.source == SIMULATED for side in (self.left, self.right))

    @property
    def source(self) -> str:
        return max(self.left.origin.source, self.right.origin.source, key=SOURCES.index)

    def flat(self, values: Any) -> NDArray[Any]:
        return (
            np.ravel(values)
            if np.shape(values) == self.shape
            else np.broadcast_to(values, self.shape).ravel()
        )


class Relation(NamedTuple):
    sign: str
    log: bool = False
    atol: float = 0.0
    #: For an identity: how sharp simulated evidence must be, as a share of the value.
    within: float = math.inf

    def between(self, left: Operand, right: Operand, labels: Mapping[str, NDArray[Any]]) -> Sides:
        """Refuses sides that cannot be meant for each other."""
        shapes = {"evidence": left.value.shape, "claimed value": right.value.shape}
        shapes |= {name: one.shape for name, one in labels.items()}
        try:
            shape = np.broadcast_shapes(*shapes.values()) if any(shapes.values()) else ()
        except ValueError:
            raise ValueError(f"the shapes do not match: {_listed(shapes)}") from None
        if math.prod(shape) > left.value.size * right.value.size:
            raise ValueError(
                f"cases names {math.prod(shape)} cases, more than the evidence and the claim have"
            )
        crossed = (
            math.prod(shape) > max(left.value.size, right.value.size) and left.value.size == right.value.size
        )
        if crossed and math.prod(
            np.broadcast_shapes((), *(one.shape for one in labels.values()))
        ) < math.prod(shape):
            raise ValueError(
                f"a column against a row would compare every entry with every other: {_listed(shapes)}. "
                "Flatten both or, if that is meant, name both axes in cases"
            )
        units = [side.origin.unit for side in (left, right)]
        if set(units) == set(UNITS):
            raise ValueError(
                f"the evidence counts {units[0]}, but the claimed value {units[1]}; give both one unit="
            )
        for unit in units:
            if self.log and unit and not unit.removeprefix(SCALED).startswith(LOGARITHM):
                raise ValueError(
                    f"log=True compares decimal logarithms, but one side is plain {unit}; take np.log10"
                )
        return Sides(left, right, labels, shape)

    def outcome(self, sides: Sides, alpha: float) -> Outcome:
        """`alpha` is the chance that any one interval may miss."""
        left, right = sides.flat(sides.left.value), sides.flat(sides.right.value)
        origins = sides.left.origin, sides.right.origin
        sharp = origins[0].limits is None and origins[1].limits is None
        with np.errstate(all="ignore"):
            size = np.maximum(np.abs(left), np.abs(right))
            size[size == np.inf] = 0
            least = most = gap = _minus(right, left)
            if not sharp:
                left_low, left_high, right_low, right_high = (
                    sides.flat(limit).astype(float) for side in sides[:2] for limit in side.limits(alpha)
                )
                least, most = _minus(right_low, left_high), _minus(right_high, left_low)
            if self.sign in (">=", ">"):
                least, most, gap = -most, -least, -gap
            slack = gap if self.log else np.where(np.isinf(gap) | (gap == 0), gap, gap / size)
            half, rounding = _minus(most, least) / 2, self._rounding(size, origins)
            doubt = np.full(left.size, ROUNDED if sides.source in (GIVEN, EXACT) else TOO_FEW)
            if sides.source in (OBSERVED, SIMULATED):
                doubt[half == np.inf] = CUT_OFF if any(one.cut_off for one in origins) else TOO_FEW
                doubt[(least == -np.inf) & (most == np.inf) & (min(one.runs for one in origins) > 1)] = (
                    UNKNOWN
                )
            if self.sign == "==":
                contradicted, slack = (least > rounding) | (most < -rounding), -np.abs(slack)
                met = ~contradicted & np.isfinite(half)
                if sides.intervals:
                    scale = 1 / math.log(10) if self.log else np.abs(right)
                    pinned = (half <= self.within * scale + rounding) | (self.within == math.inf)
                    pinned |= (scale == 0) & (min(one.runs for one in origins) >= RUNS_FOR_ZERO)
                    doubt[met & ~pinned], met = BLUNT, met & pinned
            elif self.sign in ("<", ">"):
                met, contradicted = least > rounding, (most < -rounding) | ((most == 0) & (least == 0))
            else:
                met, contradicted = least >= -rounding, most < -rounding
            if self.sign != "==":
                # A chain's infinity is a true one, but a formula's may be a finite number that overflowed.
                larger = origins[self.sign in ("<=", "<")]
                overflowed = (left == np.inf) & (right == np.inf) & (larger.source != EXACT)
                doubt[overflowed] = OVERFLOWED
                met = met & ~overflowed
                contradicted = contradicted & ~overflowed
        return Outcome(met, contradicted, doubt * ~(met | contradicted), left, right, half, slack)

    def _rounding(self, size: Floats, origins: Any) -> Floats:
        # Logarithms are compared to 1e-9 as they are, and to their own last digits once they are huge.
        if self.log:
            return self.atol + ROUNDING + 1e-14 * size
        if any(origin.unit == PROBABILITY for origin in origins):  # near 1, what counts is the complement
            return self.atol + np.minimum(ROUNDING * size, ROUNDING * np.abs(1 - size) + NEXT_TO_ONE)
        return self.atol + ROUNDING * size


def _listed(shapes: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} {shape}" for name, shape in shapes.items())


def _minus(first: Floats, second: Floats) -> Floats:
    """With two equal infinities taken as equal."""
    return np.where(first == second, 0.0, first - second)
