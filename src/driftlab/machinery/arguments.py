"""Checks on what users pass in. Each names the argument and quotes the value."""

import difflib
import math
import numbers
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

MAX_COUNT = 2**62
MAX_RESULT_BYTES = 4 * 2**30


def quoted(value: object) -> str:
    """The value as a message shows it: short, and without NumPy's wrapping."""
    shortener = reprlib.Repr()
    shortener.maxstring = shortener.maxother = 80
    return shortener.repr(value.tolist() if isinstance(value, np.generic) else value)


def integer(name: str, value: Any, *, least: int = 0, most: int = MAX_COUNT) -> int:
    """A whole number in range. `1e4` counts as one, since people write budgets so."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a whole number, not {quoted(value)}")
    if not isinstance(value, numbers.Integral) and not float(value).is_integer():
        raise ValueError(f"{name} must be a whole number, not {quoted(value)}")
    whole = int(value)  # type: ignore[call-overload]
    if whole < least:
        raise ValueError(f"{name} must be at least {least}, not {quoted(value)}")
    if whole > most:
        raise ValueError(f"{name} must be at most {most:,}, not {quoted(value)}")
    return whole


def real(
    name: str, value: Any, *, least: float = -math.inf, above: float = -math.inf, most: float = math.inf
) -> float:
    """A finite number in range. Integers stay integers, so that models print as they were typed."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {quoted(value)}")
    number = int(value) if isinstance(value, numbers.Integral) else float(value)
    if not abs(number) <= 1e300:
        raise ValueError(f"{name} must be a finite number, at most 1e300 in size, not {quoted(value)}")
    if number < least:
        raise ValueError(f"{name} must be at least {least:g}, not {quoted(value)}")
    if number <= above:
        raise ValueError(f"{name} must be greater than {above:g}, not {quoted(value)}")
    if number > most:
        raise ValueError(f"{name} must be at most {most:g}, not {quoted(value)}")
    return number


def probability(name: str, value: Any) -> float:
    """A number strictly between 0 and 1."""
    if not 0 < real(name, value) < 1:
        raise ValueError(f"{name} must lie strictly between 0 and 1, not {quoted(value)}")
    return float(value)


def numeric(name: str, values: Any, *, finite: bool = True) -> Floats:
    """An array of floats of any shape, free of NaN."""
    try:
        if np.asarray(values).dtype.kind not in "biufO" or values is None or np.ma.is_masked(values):
            raise TypeError
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise TypeError(f"{name} must be numbers, not {quoted(values)}") from None
    bad = ~np.isfinite(array) if finite else np.isnan(array)
    if bad.any():
        where = f" at index {', '.join(map(str, np.argwhere(bad)[0]))}" if array.ndim else ""
        kind = "finite numbers" if finite else "numbers"
        raise ValueError(f"{name} must be {kind}, but has {array[bad].flat[0]}{where}")
    return array


def vector(name: str, values: Any, *, shortest: int = 1) -> Floats:
    """A read-only copy of a flat list of finite numbers."""
    array = numeric(name, values).copy()
    if array.ndim != 1 or array.size < shortest:
        raise ValueError(f"{name} must be a flat list of {shortest} or more numbers, not {quoted(values)}")
    array.flags.writeable = False
    return array


def is_labelled(values: object) -> bool:
    """Whether it is a dictionary or a pandas Series."""
    return isinstance(values, Mapping) or (hasattr(values, "keys") and getattr(values, "ndim", 0) == 1)


def by_label(name: str, values: Any, labels: Iterable[Any] | None = None) -> Any:
    """A dictionary or a Series as a list in the order of `labels`, by default 0, 1, 2, ... Others pass through.

    A Series whose index has nothing to do with the labels is read in its own order.
    """
    if not is_labelled(values):
        return values
    given, wanted = dict(values.items()), list(range(len(values)) if labels is None else labels)
    if len(given) == len(values) and given.keys() == set(wanted):
        return [given[label] for label in wanted]
    unrelated = given.keys().isdisjoint(wanted) or list(given) == list(range(len(values)))
    if unrelated and not isinstance(values, Mapping):
        return values.tolist()
    raise ValueError(
        f"{name} is labelled {quoted(list(values.keys()))}, but needs the labels {quoted(wanted)}, each once; "
        "to have it read by position, give a list or an array"
    )


def time_points(times: Any) -> Integers:
    """Iteration counts, in the order given."""
    if isinstance(times, range):
        fits_in_memory(f"times={times}", 8 * len(times))
    floats = vector("times", [times] if isinstance(times, numbers.Real) else times)
    for bad in floats[(floats < 0) | (floats % 1 != 0) | (floats > MAX_COUNT)][:1]:
        integer("each of times", int(bad) if bad.is_integer() else bad)
    return np.atleast_1d(np.asarray(times, dtype=np.int64))


def unknown(what: str, name: object, valid: Iterable[str]) -> str:
    """The message for a name that does not exist, with the nearest that does."""
    names = list(valid)
    if not names:
        return f"unknown {what} {quoted(name)}; there are none"
    typed = str(name)[:200].lower()
    nearest = max(names, key=lambda known: difflib.SequenceMatcher(None, typed, known.lower()).ratio())
    choices = f" The choices are {', '.join(names)}." if 1 < len(names) <= 30 else ""
    return f"unknown {what} {quoted(name)}; did you mean {nearest!r}?{choices}"


def needs_extra(what: str, extra: str) -> str:
    return f'{what} needs the extra {extra}; install driftlab[{extra}], as with pip install ".[{extra}]" in a clone'


def choice(what: str, name: Any, valid: Iterable[str]) -> str:
    names = list(valid)
    if not isinstance(name, str):
        raise TypeError(f"{what} must be one of {', '.join(map(repr, names))}, not {quoted(name)}")
    if name not in names:
        raise ValueError(unknown(what, name, names))
    return name


def instance(name: str, value: Any, kind: type, example: str) -> None:
    if not isinstance(value, kind):
        given = f"the class {value.__name__} itself" if isinstance(value, type) else quoted(value)
        raise TypeError(f"{name} must be like {example}, not {given}")


def fits_in_memory(what: str, size: int) -> None:
    if size > MAX_RESULT_BYTES:
        raise ValueError(
            f"{what} would take {size / 2**30:,.1f} GiB of memory, and the limit is "
            f"{MAX_RESULT_BYTES // 2**30} GiB; ask for less at a time"
        )
