"""What Python and NumPy refuse, while numba would go on with a wrong number or outside an array."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload, register_jitable

FLAT = "an index into .flat must lie from 0 to before its length"
#: By a function, or by the name of a method of NumPy's generator: whether it takes these arguments.
DOMAINS: dict[Any, Callable[..., Any]] = {
    **dict.fromkeys([math.log, math.log2, math.log10], lambda x: not x <= 0),
    **dict.fromkeys([math.asin, math.acos], lambda x: not abs(x) > 1),
    math.log1p: lambda x: not x <= -1,
    math.sqrt: lambda x: not x < 0,
    np.take_along_axis: lambda arr, indices, axis: (
        np.maximum(indices, -1 - indices) < arr.shape[axis]
    ).all(),
    **dict.fromkeys(["normal", "laplace", "logistic"], lambda rng, loc=0, scale=1, size=None: scale >= 0),
    **dict.fromkeys(["exponential", "rayleigh"], lambda rng, scale=1, size=None: scale >= 0),
    **dict.fromkeys(["chisquare", "standard_t"], lambda rng, df, size=None: df > 0),
    **dict.fromkeys(["pareto", "power"], lambda rng, a, size=None: a > 0),
    "beta": lambda rng, a, b, size=None: a > 0 and b > 0,
    "binomial": lambda rng, n, p, size=None: n >= 0 and 0 <= p <= 1,
    "f": lambda rng, dfnum, dfden, size=None: dfnum > 0 and dfden > 0,
    "gamma": lambda rng, shape, scale=1, size=None: shape >= 0 and scale >= 0,
    "geometric": lambda rng, p, size=None: 0 < p <= 1,
    "lognormal": lambda rng, mean=0, sigma=1, size=None: sigma >= 0,
    "logseries": lambda rng, p, size=None: 0 <= p < 1,
    "negative_binomial": lambda rng, n, p, size=None: n > 0 and 0 < p <= 1,
    "noncentral_chisquare": lambda rng, df, nonc, size=None: df > 0 and nonc >= 0,
    "noncentral_f": lambda rng, dfnum, dfden, nonc, size=None: dfnum > 0 and dfden > 0 and nonc >= 0,
    "poisson": lambda rng, lam, size=None: 0 <= lam <= 9.2e18,
    "standard_gamma": lambda rng, shape, size=None, dtype=None: shape >= 0,
    "triangular": lambda rng, left, mode, right, size=None: left <= mode <= right and left < right,
    "uniform": lambda rng, low=0, high=1, size=None: 0 <= high - low < math.inf,
    "wald": lambda rng, mean, scale, size=None: mean > 0 and scale > 0,
    "weibull": lambda rng, a, size=None: a >= 0,
    "zipf": lambda rng, a, size=None: a > 1,
}


@register_jitable
def require(held: bool, message: str) -> None:
    if not held:
        raise ValueError(message)


#: By the keys of `DOMAINS`: its condition, compiled, and the message if that fails.
PRECONDITIONS = {
    key: (register_jitable(holds), f"{getattr(key, '__name__', key)} got an argument outside its domain")
    for key, holds in DOMAINS.items()
}


def before_indexing(container: Any, index: Any) -> None:
    """Compiled only."""


@overload(before_indexing, strict=False)
def _before_indexing(container: Any, index: Any) -> Callable[[Any, Any], None]:
    if isinstance(container, types.NumpyFlatType):
        return lambda container, index: require(0 <= index < len(container), FLAT)
    parts = list(index) if isinstance(index, types.BaseTuple) else [index]
    masks = [place for place, one in enumerate(parts) if _is_mask(one)]
    if not isinstance(container, types.Array) or not masks:
        return lambda container, index: None
    if isinstance(index, types.Array):
        return lambda container, index: _require_fit(container, index, 0)
    if len(masks) > 1:
        raise TypeError("an index can hold only one mask; apply one after the other")
    (place,) = masks
    widths = [one.ndim if _is_mask(one) else one not in (types.ellipsis, types.none) for one in parts]
    axis = container.ndim - sum(widths[place:]) if types.ellipsis in parts[:place] else sum(widths[:place])
    return lambda container, index: _require_fit(container, index[place], axis)


def _is_mask(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.dtype == types.boolean


@register_jitable
def _require_fit(array: Any, mask: Any, first_axis: int) -> None:
    for axis in range(mask.ndim):
        if mask.shape[axis] != array.shape[first_axis + axis]:
            raise IndexError("a mask must be as long as the array that it indexes")
