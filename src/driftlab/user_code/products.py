"""Dot products with whole numbers, such as `weights @ bits`. numba's own take floats of one type only."""

import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import overload


def _of_vectors(a: Any, b: Any) -> Any:
    if a.size != b.size:
        raise ValueError("the lengths in a dot product differ")
    total = 0
    for i in range(a.size):
        total += a[i] * b[i]
    return total


def _of_matrix_and_vector(a: Any, b: Any) -> Any:
    return np.array([np.dot(row, b) for row in a])


def _of_vector_and_matrix(a: Any, b: Any) -> Any:
    return np.dot(b.T, a)


BY_DIMENSIONS = {(1, 1): _of_vectors, (2, 1): _of_matrix_and_vector, (1, 2): _of_vector_and_matrix}


def _product(a: Any, b: Any) -> Callable[[Any, Any], Any] | None:
    """None leaves the pair to numba."""
    if not (isinstance(a, numba.types.Array) and isinstance(b, numba.types.Array)):
        return None
    if not any(isinstance(array.dtype, numba.types.Integer) for array in (a, b)):
        return None
    return BY_DIMENSIONS.get((a.ndim, b.ndim))


for _spelling in (np.dot, operator.matmul):
    overload(_spelling, strict=False)(_product)
