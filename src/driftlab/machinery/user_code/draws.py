"""What NumPy's generator has and numba's lacks: `integers` with one argument, and `choice`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload, register_jitable


def _is_absent(kind: Any) -> bool:
    return kind is None or isinstance(kind, types.NoneType | types.Omitted)


def integers(
    rng: Any, low: Any, high: Any = None, size: Any = None, dtype: Any = np.int64, endpoint: Any = False
) -> Any:
    """Compiled only."""


@overload(integers, strict=False)
def _integers_by_type(
    rng: Any, low: Any, high: Any = None, size: Any = None, dtype: Any = np.int64, endpoint: Any = False
) -> Any:
    ends = register_jitable(
        (lambda low, high: (0, low)) if _is_absent(high) else lambda low, high: (low, high)
    )

    def draw(
        rng: Any, low: Any, high: Any = None, size: Any = None, dtype: Any = np.int64, endpoint: Any = False
    ) -> Any:
        least, beyond = ends(low, high)
        if least > beyond or (least == beyond and not endpoint):
            raise ValueError("rng.integers got an empty range")
        return rng.integers(least, beyond, size, dtype, endpoint)

    return draw


@register_jitable
def _places(rng: Any, count: int, size: int, replace: bool, p: Any) -> Any:
    if size > count * (size if replace else 1):
        raise ValueError("rng.choice cannot take more than there is")
    places = np.empty(size, np.int64)
    if p is None:
        pool = np.arange(0 if replace else count)
        for i in range(size):
            places[i] = place = i * (not replace) + int(rng.random() * (count - i * (not replace)))
            if not replace:
                places[i], pool[place] = pool[place], pool[i]
        return places
    weights = np.asarray(p) * 1.0
    if weights.size != count or not weights.min() >= 0 or abs(weights.sum() - 1) > 1e-8:
        raise ValueError("p in rng.choice needs a chance for each choice, and they must add up to 1")
    for i in range(size):
        if i == 0 or not replace:
            totals = np.cumsum(weights)
        if totals[-1] == 0:
            raise ValueError("rng.choice cannot take more than there is")
        places[i] = np.searchsorted(totals, rng.random() * totals[-1], side="right")
        weights[places[i]] *= replace
    return places


def choice(rng: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
    """Compiled only."""


@overload(choice, strict=False)
def _choice_by_type(
    rng: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None
) -> Callable[..., Any]:
    if isinstance(a, types.Integer) and _is_absent(size):
        return lambda rng, a, size=None, replace=True, p=None: _places(rng, a, 1, True, p)[0]
    if isinstance(a, types.Integer):
        return lambda rng, a, size=None, replace=True, p=None: _places(rng, a, size, replace, p)
    if _is_absent(size):
        return lambda rng, a, size=None, replace=True, p=None: a[_places(rng, len(a), 1, True, p)[0]]
    if isinstance(a, types.List) and isinstance(a.dtype, types.Array):
        return lambda rng, a, size=None, replace=True, p=None: [
            a[place] for place in _places(rng, len(a), size, replace, p)
        ]
    return lambda rng, a, size=None, replace=True, p=None: np.asarray(a)[
        _places(rng, len(a), size, replace, p)
    ]
