"""What is known about numbers, and what is still known after arithmetic on them."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from driftlab.machinery.measured import intervals

#: From anywhere; from a chain; one for each run; and a statistic of runs. A result has the last of its operands'.
GIVEN, EXACT, OBSERVED, SIMULATED = SOURCES = ("given", "exact", "observed", "simulated")
UNITS = ("iterations", "evaluations")
PROBABILITY, SCALED, LOGARITHM = "probability", "scaled ", "log10 of "
#: Limits are worked out on demand, by repeating the arithmetic. Past this many steps they count as unknown.
LONGEST_HISTORY = 200

# What NumPy's functions and methods do, by their names.
JOINING = {"concatenate", "stack", "hstack", "vstack", "column_stack"}
MOVING = {
    *("__getitem__", "take", "where", "flip", "roll", "tile", "repeat", "broadcast_to", "copy", "astype"),
    *("positive", "transpose", "reshape", "ravel", "flatten", "squeeze", "expand_dims", "swapaxes"),
    *("moveaxis", "atleast_1d", "append", *JOINING),
}
RISING = {
    *("max", "amax", "min", "amin", "sort", "sum", "cumsum", "mean"),
    *("clip", "round", "around", "any", "all"),
}
LINEAR = {"add", "subtract", "multiply", "divide", "negative"}
#: Between its corners and zero, each of these rises or falls in every operand.
PIECEWISE = LINEAR | {
    *("power", "square", "sqrt", "reciprocal", "absolute", "minimum", "maximum", "floor", "ceil", "rint"),
    *("log", "log2", "log10", "log1p", "exp", "exp2", "expm1", "logaddexp"),
    *("less", "less_equal", "greater", "greater_equal"),
    *("logical_and", "logical_or", "logical_not", "bitwise_and", "bitwise_or", "invert"),
}
STATISTICS = {
    *("std", "var", "median", "quantile", "percentile", "average", "cov", "corrcoef", "polyfit"),
    *("nanmean", "nansum", "nanstd", "nanvar", "nanmedian", "nanquantile"),
}


class Origin(NamedTuple):
    source: str = GIVEN
    unit: str = ""
    #: In words, such as "the exact expected runtime". Arithmetic ends it.
    what: str = ""
    #: Takes `alpha`, as the functions of `intervals` do. None where the numbers are all there is to know.
    limits: Callable[[float | None], intervals.Pair] | None = None
    #: Whether some runs behind the numbers were cut off.
    cut_off: bool = False
    #: The fewest runs behind any of the numbers.
    runs: float = math.inf
    history: int = 0

    def without_limits(self) -> "Origin":
        """After something has happened to the numbers that their limits could not follow."""
        return (
            self._replace(limits=None if self.source == EXACT else intervals.unknown) if self.limits else self
        )


class Operand(NamedTuple):
    """Numbers as they were when they were used."""

    value: Any
    origin: Origin

    def limits(self, alpha: float | None) -> intervals.Pair:
        if self.origin.limits is None or (alpha is None and not self.origin.cut_off):
            return self.value, self.value
        with np.errstate(all="ignore"):
            low, high = self.origin.limits(alpha)
        return np.broadcast_to(low, np.shape(self.value)), np.broadcast_to(high, np.shape(self.value))


def after(name: str, apply: Callable[..., Any], operands: Sequence[Operand], size: int) -> Origin:
    """The origin of `apply(*values)`, which has `size` entries, and is NumPy's operation of this name."""
    origins = [operand.origin for operand in operands]
    known = [origin for origin in origins if origin.source != GIVEN]
    moved = name in MOVING
    origin = Origin(
        max((one.source for one in origins), key=SOURCES.index),
        _unit(name, [one.unit for one in origins]),
        known[0].what if moved and len({one.what for one in known}) == 1 else "",
        cut_off=any(one.cut_off for one in known),
        runs=min(one.runs for one in origins),
    )
    if origin.source == OBSERVED and name in STATISTICS:
        return origin._replace(source=SIMULATED, limits=intervals.unknown)
    if all(one.limits is None for one in known) or (
        origin.source == EXACT and not moved and name not in RISING
    ):
        return origin
    history = 1 + sum(one.history for one in known if one.limits) // (len(known) if moved else 1)
    if history > LONGEST_HISTORY or not (moved or name in RISING or name in PIECEWISE):
        return origin._replace(limits=None if origin.source == EXACT else intervals.unknown)
    kept = [Operand(np.array(value), its_origin) for value, its_origin in operands]
    uncertain = [np.size(value) for value, its_origin in operands if its_origin.source == SIMULATED]
    # An entry of the result is wrong only if one of those that it rests on is.
    rests_on = 1 if moved else len(uncertain) if name in PIECEWISE else sum(uncertain) / max(size, 1)
    rests_on = sum(uncertain) if name in ("sort", "cumsum") else rests_on
    follow = _by_corners if name in PIECEWISE else _in_order
    return origin._replace(limits=functools.partial(follow, apply, kept, max(rests_on, 1)), history=history)


def _unit(name: str, units: list[str]) -> str:
    named = {unit for unit in units if unit}
    if name in MOVING or name in RISING or name in ("minimum", "maximum", "median", "quantile", "std"):
        return named.pop() if len(named) == 1 else ""
    bare = {unit.removeprefix(SCALED) for unit in named} - {PROBABILITY}
    if len(bare) != 1:
        return ""
    if name == "log10":
        return LOGARITHM + named.pop()
    unit, alone = bare.pop(), sum(map(bool, units)) == 1
    scaling = name == "multiply" or (name == "divide" and units[0])
    return SCALED + unit if (scaling and alone) or name in ("add", "subtract") else ""


def _limits_of(operands: Sequence[Operand], rests_on: float, alpha: float | None) -> list[intervals.Pair]:
    return [operand.limits(alpha and alpha / rests_on) for operand in operands]


def _in_order(
    apply: Any, operands: Sequence[Operand], rests_on: float, alpha: float | None
) -> intervals.Pair:
    lows, highs = zip(*_limits_of(operands, rests_on, alpha), strict=True)
    return apply(*lows), apply(*highs)


def _by_corners(
    apply: Any, operands: Sequence[Operand], rests_on: float, alpha: float | None
) -> intervals.Pair:
    def extremes(low: Any, high: Any) -> list[Any]:
        if low is high or low.dtype == bool:
            return [low] if low is high else [low, high]
        return [low, high, np.clip(-5e-324, low, high), np.clip(5e-324, low, high)]

    corners = itertools.product(*itertools.starmap(extremes, _limits_of(operands, rests_on, alpha)))
    results = np.broadcast_arrays(*itertools.starmap(apply, corners))
    low, high = functools.reduce(np.fmin, results), functools.reduce(np.fmax, results)
    return (low, high) if low.dtype == bool else (np.fmax(low, -np.inf), np.fmin(high, np.inf))
