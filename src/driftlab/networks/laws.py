"""Sparse random weights, and noise on them."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from driftlab.machinery.arguments import Floats, choice, fits_in_memory, integer, quoted, real, vector
from driftlab.machinery.streams import Seed, checked_seed, generator
from driftlab.networks.matrices import matrix
from driftlab.networks.tables import synapse_counts

#: The laws of a non-zero weight, from the best approximation of the kernel to the worst, as Zou ranks them.
LAWS = ("normal", "constant", "synaptic", "half-normal", "exponential", "log-normal")

Law = str | Mapping[int, float]


class _Sampler(NamedTuple):
    draw: Callable[[np.random.Generator, int], Floats]
    mean_size: float


_SAMPLERS = {
    "normal": _Sampler(lambda rng, count: rng.standard_normal(count), math.sqrt(2 / math.pi)),
    "constant": _Sampler(lambda rng, count: np.ones(count), 1),
    "half-normal": _Sampler(lambda rng, count: np.abs(rng.standard_normal(count)), math.sqrt(2 / math.pi)),
    "exponential": _Sampler(lambda rng, count: rng.standard_exponential(count), 1),
    "log-normal": _Sampler(lambda rng, count: rng.lognormal(size=count), math.sqrt(math.e)),
}


def random_weights(
    d: int, *, m: int = 2000, p: float = 0.15, law: Law = "synaptic", seed: Seed | None = None
) -> Floats:
    """The weights from `d` inputs to `m` cells, with a row per cell.

    :param p: the chance that a weight is not zero.
    :param law: of the non-zero weights: one of `LAWS`, or a table such as `synapse_counts` returns.
    """
    shape = integer("m", m, least=1), integer("d", d, least=1)
    real("p", p, above=0, most=1)
    fits_in_memory(f"the weights of m={shape[0]} cells with d={shape[1]} inputs", 8 * math.prod(shape))
    sampler, rng = _sampler(law), generator(checked_seed(seed))
    connected = np.flatnonzero(rng.random(shape) < p)
    weights = np.zeros(shape)
    weights.ravel()[connected] = sampler.draw(rng, len(connected))
    return weights


def noisy_weights(weights: ArrayLike, *, law: Law, noise: float = 0.1, seed: Seed | None = None) -> Floats:
    """A copy with independent normal noise on each non-zero weight.

    :param noise: its standard deviation, as a share of the mean absolute weight under `law`.
    """
    deviation = real("noise", noise, least=0) * _sampler(law).mean_size
    noisy = np.array(matrix("weights", weights), dtype=np.float64, order="C")
    connected = np.flatnonzero(noisy)
    noisy.ravel()[connected] += generator(checked_seed(seed)).normal(0, deviation, len(connected))
    return noisy


def _sampler(law: Law) -> _Sampler:
    if isinstance(law, Mapping):
        return _of_table(tuple(law.items()))
    return _fitted() if choice("law", law, LAWS) == "synaptic" else _SAMPLERS[law]


@functools.cache
def _fitted() -> _Sampler:
    return _sampler(synapse_counts())


def _of_table(table: tuple[tuple[int, float], ...]) -> _Sampler:
    values = vector("the weights in law", [value for value, _ in table])
    frequencies = vector("the frequencies in law", [frequency for _, frequency in table])
    if values.min() <= 0 or frequencies.min() < 0 or not frequencies.any():
        raise ValueError(
            f"law must map positive weights to their frequencies, as in {{1: 30, 2: 5}}, not {quoted(dict(table))}"
        )
    order = values.argsort()  # so that the order of a table's rows does not change a seeded draw
    values, shares = values[order], frequencies[order] / frequencies.sum()
    return _Sampler(lambda rng, count: rng.choice(values, count, p=shares), float(values @ shares))
