"""Models and options as plain JSON values, which say whether a stored result answers a question."""

import hashlib
import inspect
import numbers
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from driftlab.machinery.arguments import quoted
from driftlab.machinery.frozen import Frozen
from driftlab.machinery.user_code.base import UserCode

LONGEST_LISTED_ARRAY = 100


def describe(value: Any, *, as_typed: bool = False) -> Any:
    """Equal descriptions mean equal behaviour. 2.0 is described as 2, unless `as_typed`."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, numbers.Real):
        return int(float(value)) if float(value).is_integer() and not as_typed else float(value)
    if isinstance(value, UserCode):
        if value.unhashed:
            raise TypeError(
                f"store= could not tell when {value.unhashed[0]} changes, which your function uses; "
                "use plain or numba.njit functions, numbers and arrays"
            )
        return {"code": value.digest}
    if isinstance(value, Frozen):
        kind = type(value)
        if not kind.__module__.startswith("driftlab."):
            raise TypeError(
                f"store= could not tell when the code of your class {kind.__name__} changes; "
                "use Custom, CustomAlgorithm, CustomAcceptance or FlipCounts"
            )
        return {kind.__name__: describe_arguments(kind, value._arguments(), as_typed=as_typed)}
    if isinstance(value, np.ndarray):
        if value.size <= LONGEST_LISTED_ARRAY or value.dtype.kind not in "biuf":
            return describe(value.tolist(), as_typed=as_typed)
        portable = np.ascontiguousarray(value, value.dtype.newbyteorder("<"))
        return {"array": [portable.dtype.str, list(value.shape), hashlib.sha256(portable.data).hexdigest()]}
    if isinstance(value, tuple | list):
        return [describe(entry, as_typed=as_typed) for entry in value]
    if isinstance(value, Mapping):
        return {"mapping": describe(list(value.items()), as_typed=as_typed)}
    raise TypeError(f"store= could not tell when {quoted(value)} changes; use numbers, text, lists or models")


def describe_arguments(
    function: Callable[..., Any], arguments: Mapping[str, Any], *, as_typed: bool = False
) -> dict[str, Any]:
    """Defaults are left out, so that naming one changes no description."""
    parameters, described = inspect.signature(function).parameters, {}
    for name, value in arguments.items():
        default = parameters[name].default if name in parameters else inspect.Parameter.empty
        given = describe(value, as_typed=as_typed)
        if default is inspect.Parameter.empty or repr(given) != repr(describe(default, as_typed=as_typed)):
            described[name] = given
    return described
