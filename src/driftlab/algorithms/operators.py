"""What stands in for the operators of `plain` inside compiled code: the same laws, in fewer draws."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import overload, register_jitable

from driftlab.algorithms import plain
from driftlab.algorithms.acceptance import fixation_chance
from driftlab.algorithms.fixation import fixation_probability
from driftlab.machinery.user_code.snapshots import COMPILED_APART


def _stands_in_for(original: Callable[..., Any]) -> Callable[[Callable[..., Any]], None]:
    def register(compiled: Callable[..., Any]) -> None:
        def by_type(*arguments: Any, **options: Any) -> Callable[..., Any]:
            return compiled

        COMPILED_APART.add(original)
        # Inlined, so that what depends on the rate alone is worked out once for all offspring.
        overload(original, strict=False, jit_options={"forceinline": True})(
            functools.wraps(compiled)(by_type)
        )

    return register


@register_jitable(forceinline=True)
def _log_of_rest(p: float) -> float:
    """ln(1 - p), to twelve digits and quicker than by log1p."""
    return math.log(1 - p) if p > 1e-4 else -p * (1 + p * (1 / 2 + p * (1 / 3 + p / 4)))


@_stands_in_for(plain.flip_each_bit)
def _flip_each_bit(x: Any, rng: Any, c: Any = 1) -> Any:
    """The gaps between flipped bits are geometric."""
    if not c >= 0:
        raise ValueError("c must be at least 0")
    y, position = x.copy(), 0.0
    if c > 0:
        scale = -1 / _log_of_rest(c / len(x)) if c < len(x) else 0.0
        while True:
            position += np.floor(rng.standard_exponential() * scale)
            if position >= len(x):
                break
            y[int(position)] ^= 1
            position += 1
    return y


@_stands_in_for(plain.uniform_crossover)
def _uniform_crossover(x: Any, y: Any, rng: Any) -> Any:
    """One draw has 48 fair coins and more."""
    if len(x) != len(y):
        raise ValueError("the parents of a crossover differ in length")
    child = x.copy()
    for first in range(0, len(x), 48):
        coins = int(rng.random() * 2**48)
        for i in range(first, min(first + 48, len(x))):
            child[i] = y[i] if coins >> i - first & 1 else x[i]
    return child


@_stands_in_for(fixation_probability)
def _fixation_probability(delta: Any, N: Any, beta: Any) -> Any:
    if not (N >= 1 and beta > 0):
        raise ValueError("N must be at least 1, and beta positive")
    return fixation_chance(float(delta), float(N), float(beta))
