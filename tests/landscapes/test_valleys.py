import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import all_strings, assert_follows_law
from path_oracles import assert_kernel_follows, every_pair, recursive_path

import driftlab as dl

CUBE = ["".join(map(str, bits)) for bits in all_strings(6)]
lengths = st.integers(1, 4)
tenths = st.integers(1, 40).map(lambda count: Fraction(count, 10))


def valley_by_steps(l1, l2, d1, d2):
    return [d1 - i * Fraction(d1) / l1 for i in range(l1)] + [i * Fraction(d2) / l2 for i in range(l2 + 1)]


def row_by_steps(l1, l2, d1, d2, m):
    one = valley_by_steps(l1, l2, d1, d2)
    return [d2] + [j * (d2 - d1) + height for j in range(1, m + 1) for height in one[1:]]


def fitness_from(heights, n, k):
    table = dict(zip(recursive_path(n, k), map(float, heights), strict=False))
    return lambda x: table.get(x, -math.inf)


def test_heights_by_hand():
    assert dl.markov_chain(dl.RLS(), dl.Valley(9, 2, 3, 4, 9)).fitness.tolist() == [4, 2, 0, 3, 6, 9]
    assert dl.markov_chain(dl.RLS(), dl.ValleyPath(9, 1, 2, 1, 4, 2)).fitness.tolist() == [
        4,
        3,
        5,
        7,
        6,
        8,
        10,
    ]


@settings(max_examples=30)
@given(lengths, lengths, tenths, tenths, st.integers(1, 3), st.randoms(use_true_random=False))
def test_definitions_and_kernels_keep_every_tie_of_decimal_depths(l1, l2, d1, gain, m, rng):
    shape, depths = (l1, l2, d1, d1 + gain), (float(d1), float(d1 + gain))
    for landscape, heights in [
        (dl.Valley(8, l1, l2, *depths, k=2), valley_by_steps(*shape)),
        (dl.ValleyPath(8, l1, l2, *depths, m, k=2), row_by_steps(*shape, m)),
    ]:
        fitness, points = fitness_from(heights, 8, 2), recursive_path(8, 2)[: len(heights) + 2]
        assert [landscape.fitness(x) for x in points] == [fitness(x) for x in points]
        assert [x for x in points if landscape.is_optimal(x)] == [max(points, key=fitness)]
        assert_kernel_follows(landscape, points + rng.choices([*points, "10100101"], k=10), fitness)


@pytest.mark.parametrize("m", [1, 3])
def test_the_kernel_on_every_pair_of_strings(m):
    fitness = fitness_from(row_by_steps(1, 2, 1, 3, m), 6, 3)
    assert_kernel_follows(dl.ValleyPath(6, 1, 2, 1, 3, m, k=3), every_pair(CUBE), fitness)


@pytest.mark.parametrize(("d1", "d2"), [(math.pi, 2 * math.pi), (1e-300, 3e-300), (math.e, 1e9)])
def test_depths_that_are_no_simple_fractions(d1, d2):
    valley = dl.Valley(16, 3, 4, d1, d2)
    heights = np.array(valley_by_steps(3, 4, Fraction(d1), Fraction(d2)), float)
    paths = dl.trajectories(dl.Metropolis(1 / d2), valley, times=range(0, 900, 9), observe="position", seed=1)
    assert set(paths["position"].ravel()) == set(range(8))
    np.testing.assert_allclose(paths.fitness, heights[paths["position"].astype(int)], rtol=1e-15)


@pytest.mark.parametrize(
    "algorithm", [dl.OnePlusOneEA(), dl.Metropolis(0.7), dl.SSWM(3, 0.2, mutation="global")], ids=repr
)
@pytest.mark.parametrize(
    "landscape", [dl.Valley(9, 2, 3, 2, 3), dl.ValleyPath(8, 1, 2, 1, 2, 7, k=2)], ids=repr
)
def test_the_reduction_is_the_full_chain_on_the_path(algorithm, landscape):
    rows = [int(x, 2) for x in recursive_path(landscape.n, landscape.k)[: landscape.length]]
    full, reduced = (dl.markov_chain(algorithm, landscape, reduction=name) for name in ("full", "position"))
    np.testing.assert_allclose(
        reduced.transition_matrix(), full.transition_matrix()[np.ix_(rows, rows)], rtol=1e-11
    )
    assert reduced.expected_runtime() == pytest.approx(full.expected_runtime(), rel=1e-11)


@pytest.mark.parametrize("algorithm", [dl.OnePlusOneEA(c=2), dl.Metropolis(0.7)], ids=repr)
def test_runs_follow_the_reduction(algorithm):
    landscape = dl.ValleyPath(15, 1, 2, 1, 2, 20, k=3)
    paths = dl.trajectories(algorithm, landscape, times=[300], runs=20_000, observe="position", seed=1)
    law = dl.markov_chain(algorithm, landscape).distribution([300])[0]
    assert_follows_law(paths["position"][:, 0].astype(int), law)


def test_rls_is_stuck_on_the_first_peak():
    valley = dl.Valley(16, 2, 2, 1, 2)
    assert set(dl.runtimes(dl.RLS(), valley, runs=3).status) == {"stuck"}
    assert dl.markov_chain(dl.RLS(), valley).expected_runtime() == math.inf


def test_a_jump_of_hundreds_of_bits_takes_e_times_n_to_its_length():
    chain = dl.markov_chain(dl.OnePlusOneEA(), dl.Valley(10**6, 150, 100, 1, 2))
    assert chain.log10_expected_runtime() == pytest.approx(200 * 6 + math.log10(math.e), abs=1e-3)


def test_a_row_of_a_trillion_valleys_is_finished_from_its_last_peak_but_one():
    row = dl.ValleyPath(2500, 1, 1, 1, 9, 10**12)
    runs = dl.runtimes(
        dl.Metropolis(1), row, start=row.point(row.length - 3), runs=5, observe="fitness", seed=1
    )
    assert runs["fitness"].tolist() == [8 * 10**12 + 9] * 5


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("Valley(16, 0, 2, 1, 2)", "l1 must be at least 1"),
        ("Valley(16, 2, 0, 1, 2)", "l2 must be at least 1"),
        ("Valley(16, 2, 2, 0, 2)", "d1 must be greater than 0"),
        ("Valley(16, 2, 2, 2, 2)", "d2 must exceed d1, so that the far side is the optimum"),
        ("Valley(16, 2, 2, 1e200, 2e200)", "d2 must be at most"),
        ("Valley(16, 2, 2, 1, 1e20)", "floats would round away"),
        ("Valley(20, 2, 2, 1, 2)", "give k, or take n=16 or 25"),
        (
            "Valley(9, 11, 11, 1, 2)",
            r"l1 \+ l2 = 22 steps do not fit .* which has 21; with k=3 they fit from n=12",
        ),
        ("ValleyPath(9, 2, 3, 1, 2, 9)", r"m \(l1 \+ l2\) = 45 steps .* from n=12"),
        ("ValleyPath(9, 2, 44, 1, 2, 1)", "from n=15"),
        ("ValleyPath(9, 2, 3, 1, 2, 0)", "m must be at least 1"),
        ("ValleyPath(10**4, 2, 3, 1, 2, 2**60)", r"below 2\^53"),
    ],
)
def test_what_is_no_valley_is_refused(typed, message):
    with pytest.raises(ValueError, match=message):
        eval(typed, vars(dl))


def test_a_valley_may_fill_its_path():
    assert dl.Valley(9, 10, 11, 1, 2).is_optimal("111000000")
