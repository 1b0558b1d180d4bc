"""Where two strings differ, found a word of positions at a time."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic
from numpy.typing import NDArray

from driftlab.landscapes.points import Bits, Flips, Positions
from driftlab.machinery.compiling import inlined

WORD = 64


@inlined
def flips_between(old: Bits, new: NDArray[Any], room: Positions) -> Flips:
    """In rising order. Both are contiguous and equally long, and `new` may have wider integers."""
    size = 0
    for first in range(0, new.size, WORD):
        unequal = _unequal_from(old, new, first)
        while unequal:
            room[size] = first + np.int64(trailing_zeros(unequal))
            size, unequal = size + 1, unequal & unequal - np.uint64(1)
    return Flips(room, size)


@inlined
def _unequal_from(old: Bits, new: NDArray[Any], first: int) -> np.uint64:
    """A bit for each position, the first lowest."""
    if new.size >= WORD:
        start = min(first, new.size - WORD)  # the last word overlaps the one before
        return _unequal_in_word(old, new, start) >> np.uint64(first - start)
    unequal = np.uint64(0)
    for i in range(new.size):
        unequal |= np.uint64(old[i] != new[i]) << np.uint64(i)
    return unequal


@intrinsic
def _unequal_in_word(typing_context: Any, old: Any, new: Any, first: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def word(kind: Any, array: Any) -> Any:
            start = builder.gep(context.make_array(kind)(context, builder, array).data, [values[2]])
            vector = ir.VectorType(context.get_data_type(kind.dtype), WORD)
            return builder.load(builder.bitcast(start, vector.as_pointer()), align=1)

        wide = word(new, values[1])
        unequal = builder.icmp_signed("!=", builder.zext(word(old, values[0]), wide.type), wide)
        return builder.bitcast(unequal, ir.IntType(WORD))

    return (numba.uint64(old, new, numba.int64), generate) if old.is_contig and new.is_contig else None
