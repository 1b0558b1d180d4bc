"""ThreeState and FiveState, against Definitions 7.1 and 7.3 and Equation 7.4 of Pérez Heredia."""

import math
import textwrap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import _probe, all_strings, assert_runs_follow_chain

import driftlab as dl
from driftlab.landscapes.points import Flips

THREE = {"01": 1, "00": 0, "10": 10}
FIVE = {"011": 20, "001": 1, "000": 0, "100": 10, "110": 50}


def five(components, **options):
    return dl.FiveState(20, 1, 10, 50, components, **options)


def blocks_of(bits, width):
    return textwrap.wrap("".join(map(str, bits)), width)


@pytest.mark.parametrize(
    ("landscape", "table"), [(dl.ThreeState(1, 10, 3), THREE), (five(3), FIVE)], ids=repr
)
def test_fitness_and_sets_are_the_definition(landscape, table):
    wrong, *_, right = table
    for bits in all_strings(landscape.n):
        blocks = blocks_of(bits, len(right))
        assert landscape.fitness(bits) == sum(table.get(block, -math.inf) for block in blocks)
        assert landscape.is_optimal(bits) == (set(blocks) == {right})
        assert landscape.contains("settled", bits) == (set(blocks) <= {wrong, right})


def test_a_quota_makes_a_plateau_of_optima():
    plain, with_quota = five(3), five(3, quota=0.635)
    for bits in all_strings(9):
        met = blocks_of(bits, 3).count("110") >= 2
        assert with_quota.fitness(bits) == (300 if met else plain.fitness(bits))
        assert with_quota.is_optimal(bits) == met
    assert five(100, quota=0.07).is_optimal("110" * 7 + "000" * 93)


@given(
    st.sampled_from(
        [
            dl.ThreeState(0.1, 0.7, 5),
            five(1),
            five(4),
            five(4, quota=0.5),
            dl.FiveState(1e20, 0.1, 0.3, 3e20, 6),
        ]
    ),
    st.integers(0, 10**6),
)
def test_the_kernel_matches_the_definition(landscape, seed):
    """Strings are drawn mostly feasible, which a walk over the cube would not be."""
    rng, kernel, point = np.random.default_rng(seed), landscape.kernel(), landscape.blank_point()

    def near(bits):
        blocks = [
            rng.choice(landscape.path) if rng.random() < 0.5 else old
            for old in blocks_of(bits, landscape.width)
        ]
        return np.array(list("".join(blocks)), np.uint8) ^ (rng.random(landscape.n) < 0.3 / landscape.n)

    def flips_to(string):
        positions = rng.permutation(np.flatnonzero(point.bits != string)).astype(np.uint32)
        return Flips(positions, positions.size)

    for step in range(15):
        parent, child, sibling = point.bits.copy(), near(point.bits), near(point.bits)
        difference, versus, value, sets = _probe(kernel, point, flips_to(child), flips_to(sibling), step == 0)
        assert (point.bits == child).all()
        assert value == landscape.fitness(child)
        assert np.sign(difference) == landscape.compare(child, parent)
        assert np.sign(versus) == landscape.compare(child, sibling)
        assert sets == landscape.is_optimal(child) + 2 * landscape.contains("settled", child)
        if value != landscape.fitness(parent):
            assert difference == pytest.approx(value - landscape.fitness(parent), rel=1e-9)


def test_the_observables_count_components():
    names = ["right", "wrong", "infeasible"]
    paths = dl.trajectories(
        dl.OneCommaLambdaRLS(3), five(7), times=[0, 9, 60], runs=10, observe=[*names, "bits"], seed=1
    )
    blocks = np.apply_along_axis(blocks_of, 2, paths["bits"], 3)
    for name, found in zip(
        names, [blocks == "110", blocks == "011", ~np.isin(blocks, list(FIVE))], strict=True
    ):
        assert found.any()
        assert (paths[name] == found.sum(axis=2)).all()


@pytest.mark.parametrize(
    "algorithm", [dl.SSWM(2, 0.02, "global"), dl.OneCommaLambdaRLS(3), dl.BILS()], ids=repr
)
@pytest.mark.parametrize("landscape", [dl.ThreeState(1, 10, 3), five(2), five(2, quota=0.5)], ids=repr)
@pytest.mark.parametrize("start", ["zeros", "uniform"])
def test_runs_follow_the_full_chain_through_infeasible_strings(algorithm, landscape, start):
    assert_runs_follow_chain(algorithm, landscape, time=3, start=start)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("ThreeState(2, 2)", "needs 0 < a < b, not a=2, b=2"),
        ("ThreeState(0, 2)", "a must be greater than 0"),
        ("ThreeState(1, 2, components=0)", "components must be at least 1"),
        ("FiveState(5, 1, 10, 200)", "needs 0 < a < b < M < M_prime"),
        ("FiveState(200, 1, 10, 100)", "M=200, M_prime=100"),
        ("FiveState(20, 1, 10, 50, 10**7)", "at most 3,333,333"),
        ("FiveState(20, 1, 10, 50, 100, quota=63.5)", "quota is a share"),
    ],
)
def test_what_makes_no_fork_is_refused(typed, message):
    with pytest.raises(ValueError, match=message):
        eval(typed, vars(dl))
