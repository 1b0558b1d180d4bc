"""Arithmetic for users' code, in which whole numbers never wrap around unseen.

After each operation that can overflow, the same one is done in floats, and the two must agree.
"""

import builtins
import math
import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic, overload, register_jitable

OVERFLOW = "its whole numbers pass 64 bits, or the size of their type; use floats, as in 2.0 ** k"


def _element(kind: Any) -> Any:
    return numba.types.unliteral(getattr(kind, "dtype", kind))


def _floated(value: Any) -> Any:
    """Compiled only."""


@overload(_floated, strict=False)
def _floated_by_type(value: Any) -> Callable[[Any], Any]:
    if isinstance(value, numba.types.List | numba.types.UniTuple):
        return lambda value: np.array(value) * 1.0
    return (lambda value: 0.0) if isinstance(value, numba.types.RangeType) else lambda value: value * 1.0


def _watch(
    in_floats: Callable[..., Any], *, total: bool = False, instruction: str = ""
) -> Callable[..., None]:
    """A function of a result and its operands.

    :param total: whether `in_floats` only bounds the size of every entry.
    :param instruction: LLVM's, which tells for next to nothing whether two plain whole numbers overflow.
    """
    shadow = register_jitable(in_floats)

    @intrinsic
    def overflows(typing_context: Any, first: Any, second: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.extract_value(getattr(builder, f"{instruction}_with_overflow")(*values), 1)

        return numba.boolean(numba.int64, numba.int64), generate

    def watcher(result: Any, first: Any, second: Any) -> None:
        """Compiled only."""

    @overload(watcher, strict=False)
    def by_type(result: Any, first: Any, second: Any) -> Callable[..., None]:
        kind = _element(result)
        counted = isinstance(result, numba.types.Integer | numba.types.Array)
        # Whoever asks for unsigned 64-bit numbers throughout is hashing, and wants them to wrap.
        hashing = _element(first) == _element(second) == numba.uint64
        if not (counted and isinstance(kind, numba.types.Integer)) or hashing:
            return lambda result, first, second: None
        limit, largest = 2.0 ** (kind.bitwidth - 1), float(np.iinfo(kind.name).max)

        def of_plain_numbers(result: Any, first: Any, second: Any) -> None:
            if overflows(first, second):
                raise OverflowError(OVERFLOW)

        def of_total(result: Any, first: Any, second: Any) -> None:
            if not shadow(_floated(first), _floated(second)) < largest:
                raise OverflowError(OVERFLOW)

        def of_number(result: Any, first: Any, second: Any) -> None:
            true = shadow(_floated(first), _floated(second))
            if not abs(true - result) < limit or 0 < abs(true) < 1:  # 2 ** -1 would be 0
                raise OverflowError(OVERFLOW)

        def of_array(result: Any, first: Any, second: Any) -> None:
            for gap in (shadow(_floated(first), _floated(second)) - result).flat:
                if not abs(gap) < limit:
                    raise OverflowError(OVERFLOW)

        if instruction and {*map(numba.types.unliteral, (result, first, second))} == {numba.int64}:
            return of_plain_numbers
        return of_total if total else of_array if isinstance(result, numba.types.Array) else of_number

    return watcher


def as_it_was(operand: Any) -> Any:
    """Compiled only: an operand as it is before `+=` changes it."""


@overload(as_it_was, strict=False)
def _as_it_was_by_type(operand: Any) -> Callable[[Any], Any]:
    whole = isinstance(operand, numba.types.Array) and isinstance(operand.dtype, numba.types.Integer)
    return (lambda operand: operand.copy()) if whole else lambda operand: operand


def _size(values: Any) -> float:
    """Compiled only: the sum of the absolute values."""
    return 0.0


@overload(_size, strict=False)
def _size_by_type(values: Any) -> Callable[[Any], Any]:
    def of_array(values: Any) -> float:
        total = 0.0
        for value in values.flat:
            total += abs(value)
        return total

    return of_array if isinstance(values, numba.types.Array) else lambda values: abs(values)


_ADD = _watch(lambda a, b: a + b, instruction="sadd")
_SUBTRACT = _watch(lambda a, b: a - b, instruction="ssub")
_MULTIPLY, _POWER = _watch(lambda a, b: a * b, instruction="smul"), _watch(lambda a, b: a**b)
_SHIFT, _SUM = _watch(lambda a, b: a * 2.0**b), _watch(lambda a, _: _size(a), total=True)
_PRODUCT = _watch(lambda a, _: np.abs(np.cumprod(a)).max() if a.size else 1.0, total=True)
_PAIRS = _watch(lambda a, b: _size(a) * _size(b), total=True)
#: By what it watches. A method goes by the name of NumPy's function.
WATCHERS: dict[Any, Callable[..., None]] = {
    **dict.fromkeys([operator.add, np.add], _ADD),
    **dict.fromkeys([operator.sub, np.subtract], _SUBTRACT),
    **dict.fromkeys([operator.mul, np.multiply, np.square], _MULTIPLY),
    **dict.fromkeys([operator.pow, np.power, pow], _POWER),
    **dict.fromkeys([operator.lshift, np.left_shift], _SHIFT),
    **dict.fromkeys([builtins.sum, np.sum, np.cumsum, np.nansum, np.trace], _SUM),
    **dict.fromkeys([np.prod, np.cumprod, np.nanprod], _PRODUCT),
    **dict.fromkeys([np.outer, np.kron, np.convolve, np.correlate], _PAIRS),
    **dict.fromkeys([int, round, math.floor, math.ceil, math.trunc], _watch(lambda a, _: abs(a), total=True)),
}


def dot(a: Any, b: Any) -> Any:
    """Compiled only."""


def _of_vectors(a: Any, b: Any) -> Any:
    if a.size != b.size:
        raise ValueError("the lengths in a dot product differ")
    total, in_floats = 0, 0.0
    for i in range(a.size):
        total += a[i] * b[i]
        in_floats += 1.0 * a[i] * b[i]
    if abs(in_floats - total) > 2.0**62 + 1e-6 * abs(total):
        raise OverflowError(OVERFLOW)
    return total


@overload(dot, strict=False)
def _dot_by_type(a: Any, b: Any) -> Callable[[Any, Any], Any] | None:
    if not (isinstance(a, numba.types.Array) and isinstance(b, numba.types.Array)):
        return None
    if a.dtype == b.dtype and isinstance(a.dtype, numba.types.Float):
        return lambda a, b: np.dot(a, b)
    by_dimensions: dict[tuple[int, int], Callable[[Any, Any], Any]] = {
        (1, 1): _of_vectors,
        (2, 1): lambda a, b: np.array([dot(row, b) for row in a]),
        (1, 2): lambda a, b: dot(b.T, a),
    }
    return by_dimensions.get((a.ndim, b.ndim))
