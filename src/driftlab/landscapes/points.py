"""Bit strings as users write them, and as compiled code holds them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftlab.machinery.arguments import Floats, quoted
from driftlab.machinery.compiling import inlined

Bits = NDArray[np.uint8]
Positions = NDArray[np.uint32]


class Point(NamedTuple):
    """A bit string, and the running counts from which its landscape updates the fitness."""

    bits: Bits
    tally: Floats


class Flips(NamedTuple):
    """An offspring, as the distinct positions `positions[:size]` in which it differs from its parent."""

    positions: Positions
    size: int


@inlined
def flip(bits: Bits, flips: Flips) -> None:
    for i in range(flips.size):
        bits[flips.positions[i]] ^= 1


@inlined
def copied(flips: Flips, room: Positions) -> Flips:
    for i in range(flips.size):
        room[i] = flips.positions[i]
    return Flips(room, flips.size)


@inlined
def count_ones(bits: Bits) -> int:
    ones = 0
    for i in range(bits.size):
        ones += bits[i]
    return ones


@inlined
def ones_gained(bits: Bits, flips: Flips) -> int:
    lost = 0
    for i in range(flips.size):
        lost += bits[flips.positions[i]]
    return flips.size - 2 * lost


def is_bit_string(text: object) -> bool:
    return isinstance(text, str) and text != "" and not text.strip("01")


def as_bits(name: str, value: Any, n: int) -> Bits:
    """Read "0110" or a sequence of zeros and ones."""
    bits = np.frombuffer(value.encode(), np.uint8) - ord("0") if is_bit_string(value) else np.asarray(value)
    if bits.ndim != 1 or bits.dtype.kind not in "biuf" or not ((bits == 0) | (bits == 1)).all():
        raise ValueError(f"{name} must be a string or list of zeros and ones, not {quoted(value)}")
    if bits.size != n:
        raise ValueError(f"{name} must have n={n} bits, but {quoted(value)} has {bits.size}")
    return bits.astype(np.uint8)
