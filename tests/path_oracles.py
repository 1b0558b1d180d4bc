"""Independent truths for the landscapes on long k-paths."""

import itertools

import numpy as np
from oracles import _probe

from driftlab.landscapes.points import Flips


def recursive_path(n, k):
    """Definition 6.1 of Pérez Heredia."""
    if n == 0:
        return [""]
    shorter = recursive_path(n - k, k)
    bridge = ["0" * (k - ones) + "1" * ones + shorter[-1] for ones in range(1, k)]
    return ["0" * k + x for x in shorter] + bridge + ["1" * k + x for x in reversed(shorter)]


def bits_of(text):
    return np.array(list(text), np.uint8)


def assert_kernel_follows(landscape, walk, fitness):
    """Follow `walk` by incremental updates, and compare with `fitness`, which may be -inf or a huge integer."""
    kernel, point = landscape.kernel(), landscape.blank_point()
    point.bits[:] = bits_of(walk[0])
    rng = np.random.default_rng(1)

    def flips_to(text):
        positions = rng.permutation(np.flatnonzero(point.bits != bits_of(text))).astype(np.uint32)
        return Flips(positions, positions.size)

    def sign(x, y):
        return (fitness(x) > fitness(y)) - (fitness(x) < fitness(y))

    for step, (parent, child) in enumerate(itertools.pairwise(walk)):
        sibling = walk[(step + rng.integers(4)) % len(walk)]
        difference, versus, value, memberships = _probe(
            kernel, point, flips_to(child), flips_to(sibling), step == 0
        )
        assert (point.bits == bits_of(child)).all()
        assert np.sign(difference) == sign(child, parent) == landscape.compare(child, parent)
        assert np.sign(versus) == sign(child, sibling)
        assert memberships == landscape.is_optimal(child) + 2 * ("1" not in child)
        if not landscape.without_values:
            assert value == fitness(child)
            assert difference == (fitness(child) - fitness(parent) if sign(child, parent) else 0)


def every_pair(strings):
    """A walk that steps from each string to each."""
    return [x for pair in itertools.combinations_with_replacement(strings, 2) for x in (*pair, pair[0])]
