"""Arrays and floats that carry an `Origin` through arithmetic and indexing. In all else they are the plain ones."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from driftlab.machinery.measured import intervals
from driftlab.machinery.measured.origins import (
    EXACT,
    GIVEN,
    JOINING,
    OBSERVED,
    PROBABILITY,
    SIMULATED,
    Operand,
    Origin,
    after,
)

#: Closer to 1 than this, a float says nothing about a probability's complement.
NEXT_TO_ONE = 1e-13
_UNKNOWN_ORIGIN = Origin()
_OPERATORS = {"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "pow": "power"}


class Tagged:
    origin: Origin = _UNKNOWN_ORIGIN

    def interval(self, alpha: float) -> intervals.Pair:
        """Limits that miss the truth with a chance of at most `alpha`, entry by entry."""
        return operand(self).limits(alpha)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        targets = options.get("out", ())
        if targets:  # the operands as they were
            inputs = tuple(
                one.copy() if any(one is out for out in targets) and _has_limits(one) else one
                for one in inputs
            )
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        result = _follow(name, getattr(ufunc, method), inputs, options, len(inputs))
        if len(targets) != 1:
            return result
        if isinstance(targets[0], Tagged):
            targets[0].origin = origin_of(result)
        return targets[0]

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function.__name__ == "where" and len(arguments) == 3:
            return _follow("where", functools.partial(np.where, plain(arguments[0])), arguments[1:], {}, 2)
        if function.__name__ == "diff" and len(arguments) == 1 and not options and np.ndim(plain(self)):
            return self[..., 1:] - self[..., :-1]  # type: ignore[index]
        several = function.__name__ in ("append", "clip", "interp", "dot", "polyfit", "outer")
        return _follow(function.__name__, function, arguments, options, len(arguments) if several else 1)


class Measured(Tagged, np.ndarray):
    def __array_finalize__(self, parent: Any) -> None:
        if isinstance(parent, Tagged):
            self.origin = parent.origin.without_limits()

    def __getitem__(self, key: Any) -> Any:
        if self.origin.limits is None:
            return tag(self.view(np.ndarray)[key], self.origin)
        return _follow("__getitem__", operator.itemgetter(_frozen(key)), (self,), {}, 1)

    def __setitem__(self, key: Any, value: Any) -> None:
        self.view(np.ndarray)[key] = value
        self.origin = after("put", np.put, [operand(self), operand(value)], self.size)

    @property
    def T(self) -> Any:
        return self.transpose()

    def __repr__(self) -> str:
        return repr(plain(self))

    def __str__(self) -> str:
        return str(plain(self))

    def __reduce__(self) -> Any:
        return tag, (plain(self), self.origin)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.__reduce__()

    def __deepcopy__(self, memo: Any) -> Any:
        return tag(plain(self).copy(), self.origin)


# The plain type comes first, since NumPy reads a scalar's dtype off its first base, and crashes on any other.
class Float(float, Tagged):
    def __reduce__(self) -> Any:
        return tag, (float(self), self.origin)


class Float64(np.float64, Tagged):  # type: ignore[misc]
    def __repr__(self) -> str:
        return repr(plain(self))

    def __reduce__(self) -> Any:
        return tag, (plain(self), self.origin)


class Int64(np.int64, Tagged):
    __repr__, __reduce__ = Float64.__repr__, Float64.__reduce__


_TAGGED: dict[type, type] = {float: Float, np.float64: Float64, np.int64: Int64}


def _method(name: str) -> Callable[..., Any]:
    def call(self: Any, *arguments: Any, **options: Any) -> Any:
        return _follow(name, getattr(np.ndarray, name), (self, *arguments), options, 1)

    return call


def _operator(function: Any, ufunc: Any, *, reflected: bool = False) -> Callable[..., Any]:
    """As the plain number's, so that dividing by zero raises, or warns, as it did."""

    def call(*numbers: Any) -> Any:
        if not all(isinstance(one, int | float | np.number) for one in numbers):
            if isinstance(numbers[-1], np.ndarray | list | tuple) or hasattr(numbers[-1], "iloc"):
                return ufunc(*(numbers[::-1] if reflected else numbers))
            return NotImplemented
        ordered = numbers[::-1] if reflected else numbers
        return _tagged(ufunc.__name__, ufunc, list(map(operand, ordered)), function(*map(plain, ordered)))

    return call


for _name in ("mean", "sum", "std", "var", "max", "min", "cumsum", "clip", "round", "any", "all"):
    setattr(Measured, _name, _method(_name))
for _name in ("transpose", "reshape", "ravel", "flatten", "squeeze", "repeat", "copy", "astype"):
    setattr(Measured, _name, _method(_name))
for _kind in _TAGGED.values():
    for _name, _ufunc in _OPERATORS.items():
        setattr(_kind, f"__{_name}__", _operator(getattr(operator, _name), getattr(np, _ufunc)))
        setattr(
            _kind, f"__r{_name}__", _operator(getattr(operator, _name), getattr(np, _ufunc), reflected=True)
        )
    for _name, _ufunc in {"neg": "negative", "abs": "absolute"}.items():
        setattr(_kind, f"__{_name}__", _operator(getattr(operator, _name), getattr(np, _ufunc)))


def tag(value: Any, origin: Origin) -> Any:
    """The same numbers with this origin. Truth values and whole numbers of a chain stay plain, as do other types."""
    tagged: Any
    if origin.source == GIVEN:
        return value
    if type(value) is np.ndarray and value.dtype.kind in ("f" if origin.source == EXACT else "fiub"):
        tagged = value.view(Measured)
    elif type(value) in _TAGGED and (isinstance(value, float) or origin.source != EXACT):
        tagged = _TAGGED[type(value)](value)
    elif hasattr(value, "iloc") and value.ndim == 1 and origin.source != EXACT:
        from driftlab.machinery.measured.columns import Column

        return Column(value).standing_for(tag(value.to_numpy(copy=True), origin))
    else:
        return value
    tagged.origin = origin
    return tagged


def plain(value: Any) -> Any:
    if isinstance(value, Measured):
        return value.view(np.ndarray)
    if isinstance(value, Tagged):
        return type(value).__bases__[0](int(value) if isinstance(value, Int64) else float(value))  # type: ignore[arg-type]
    if type(value) in (list, tuple):
        return type(value)(map(plain, value))
    return value


def origin_of(value: Any) -> Origin:
    return value.origin if isinstance(value, Tagged) else _UNKNOWN_ORIGIN


def operand(value: Any) -> Operand:
    """Also of a sweep's column, and of a list with tagged entries."""
    if hasattr(type(value), "measured"):
        value = value.measured()
    elif type(value) in (list, tuple) and _holds_tagged(value):
        parts = list(map(operand, value))
        stacked = _stack(*(part.value for part in parts))
        return Operand(stacked, after("stack", _stack, parts, stacked.size))
    return Operand(plain(value), origin_of(value))


def _holds_tagged(values: Any) -> bool:
    return any(
        isinstance(one, Tagged)
        or hasattr(type(one), "measured")
        or (type(one) in (list, tuple) and _holds_tagged(one))
        for one in values
    )


def _stack(*values: Any) -> Any:
    return np.array(values)


def _has_limits(value: Any) -> bool:
    return origin_of(value).limits is not None


def _frozen(key: Any) -> Any:
    if type(key) is tuple:
        return tuple(map(_frozen, key))
    return np.array(key) if isinstance(key, np.ndarray) else key


def _call(function: Any, in_list: bool, rest: Any, options: Any, *values: Any) -> Any:
    return function(list(values), *rest, **options) if in_list else function(*values, *rest, **options)


def _follow(name: str, function: Any, arguments: Any, options: Any, count: int) -> Any:
    """Call a function on plain numbers, and tag its result. The first `count` arguments are its operands."""
    options = {key: plain(value) for key, value in options.items()}
    result = function(*plain(tuple(arguments)), **options)
    in_list = name in JOINING and type(arguments[0]) in (list, tuple)
    given = arguments[0] if in_list else arguments[:count]
    operands = [
        Operand(plain(one), origin_of(one)) if not hasattr(type(one), "measured") else operand(one)
        for one in given
    ]
    if not operands or (
        not isinstance(result, np.ndarray | float | np.int64) and not hasattr(result, "iloc")
    ):
        return result
    rest = plain(tuple(arguments[count:]))
    if name in ("mean", "sum") and operands[0].origin.source == OBSERVED and np.ndim(operands[0].value):
        axis = rest[0] if rest else options.get("axis")
        if (
            axis in (None, 0, -np.ndim(operands[0].value))
            and "where" not in options
            and np.size(operands[0].value)
        ):
            return _over_runs(name, arguments[0], axis, result)
    options.pop("out", None)
    if name == "astype" and getattr(result, "dtype", np.dtype(float)).kind != "f":
        name = "truncate"  # which no infinite limit survives
    return _tagged(name, functools.partial(_call, function, in_list, rest, options), operands, result)


def _tagged(name: str, apply: Any, operands: list[Operand], result: Any) -> Any:
    if (
        name == "subtract"
        and operands[1].origin[:2] == (EXACT, PROBABILITY)
        and np.all(operands[0].value == 1)
    ):
        return probabilities(result, np.broadcast_to(operands[1].value, np.shape(result)) > 0)
    return tag(result, after(name, apply, operands, np.size(result)))


def _over_runs(name: str, samples: Any, axis: int | None, result: Any) -> Any:
    """The rows are independent runs. The entries of one row need not be."""
    rows = (
        samples if axis is not None or samples.ndim == 1 else samples.reshape(len(samples), -1).mean(axis=1)
    )
    total = (
        estimate(rows) * (samples.size if axis is None else len(samples)) if name == "sum" else estimate(rows)
    )
    return tag(result, total.origin if np.shape(total) == np.shape(result) else total.origin.without_limits())


def estimate(samples: Any, span: Any = 0) -> Any:
    """The expected value behind the rows of an array: a chance, if they are truth values."""
    values, origin = operand(samples)
    count = len(values)

    def limits_from(rows: Any) -> Any:
        with np.errstate(all="ignore"):
            if rows.dtype == bool:
                return functools.partial(intervals.of_share, rows.mean(axis=0), count)
            seen = np.maximum(np.ptp(rows, axis=0), span)
            return functools.partial(
                intervals.of_mean, rows.mean(axis=0), rows.std(axis=0, ddof=min(1, count - 1)), count, seen
            )

    low, high = Operand(values, origin).limits(None)
    limits = (
        limits_from(low)
        if low is high
        else functools.partial(intervals.spanning, limits_from(low), limits_from(high))
    )
    share = values.dtype == bool
    what = (
        "the share of runs" if share else origin.what.replace("the ", "the mean ", 1) or "the simulated mean"
    )
    return tag(
        values.mean(axis=0),
        Origin(SIMULATED, "" if share else origin.unit, what, limits, origin.cut_off, count),
    )


def exact(values: Any, what: str = "", unit: str = "") -> Any:
    return tag(plain(values), Origin(EXACT, unit, what and f"the exact {what}"))


def probabilities(values: Any, can_fail: Any, what: str = "probability") -> Any:
    """Exact chances. One that only rounds to 1 is known to lie a little below it."""
    rounded = (np.asarray(plain(values)) > 1 - NEXT_TO_ONE) & can_fail
    limits = None
    if rounded.any():
        limits = functools.partial(
            intervals.fixed, np.where(rounded, 1 - 3 * NEXT_TO_ONE, values), np.array(values)
        )
    return tag(plain(values), Origin(EXACT, PROBABILITY, f"the exact {what}", limits))


def observed(values: Any, what: str = "", unit: str = "", *, cut_off: Any = False) -> Any:
    """A row for each run. Where `cut_off`, the true value is this one or more."""
    limits = None
    if np.any(cut_off):
        limits = functools.partial(
            intervals.fixed, np.array(values, float), np.where(cut_off, np.inf, values)
        )
    return tag(
        plain(values),
        Origin(OBSERVED, unit, what and f"the {what} of the runs", limits, limits is not None, len(values)),
    )
