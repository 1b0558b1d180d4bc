import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import all_strings, assert_runs_follow_chain
from path_oracles import assert_kernel_follows, every_pair, recursive_path

import driftlab as dl

STAYING_ON_THE_PATH = [
    dl.RLS(),
    dl.OnePlusOneEA(),
    dl.OnePlusOneEA(c=2),
    dl.Metropolis(0.3),
    dl.SSWM(2, 0.2),
    dl.SSWM(3, 0.1, mutation="global"),
]


def cube(n):
    return ["".join(map(str, bits)) for bits in all_strings(n)]


@pytest.mark.parametrize(("n", "k"), [(2, 2), (5, 5), (8, 2), (9, 3), (10, 5), (12, 4), (12, 2)])
def test_points_and_positions_are_those_of_the_recursive_definition(n, k):
    path, listed = dl.LongPath(n, k=k), recursive_path(n, k)
    assert [path.point(position) for position in range(path.length)] == listed
    positions = {x: position for position, x in enumerate(listed)}
    assert [path.position(x) for x in cube(n)] == [positions.get(x) for x in cube(n)]
    assert [x for x in listed if path.is_optimal(x)] == listed[-1:]


def test_the_path_of_table_6_1():
    printed = """
    000000000 000000001 000000011 000000111 000001111 000011111 000111111 000111011 000111001 000111000 001111000
    011111000 111111000 111111001 111111011 111111111 111011111 111001111 111000111 111000011 111000001 111000000
    """
    assert [dl.LongPath(9).point(position) for position in range(22)] == printed.split()


@given(st.integers(2, 9), st.integers(1, 200), st.data())
def test_any_point_of_a_huge_path_has_its_position_and_is_beside_the_next(k, blocks, data):
    path = dl.LongPath(k * blocks, k=k)
    position = data.draw(st.integers(0, path.length - 2))
    here, ahead = path.point(position), path.point(position + 1)
    assert path.position(here) == path.fitness(here) == position
    assert sum(a != b for a, b in zip(here, ahead, strict=True)) == 1


def test_the_ends_and_the_middle_of_a_path_of_a_million_bits():
    path = dl.LongPath(10**6)
    assert path.length == 1000 * 2**1000 - 999
    assert path.point(path.length - 1) == "1" * 1000 + "0" * 999_000
    assert path.position("0" * 500 + "1" * 1500 + "0" * 998_000) == path.length // 2


@pytest.mark.parametrize(("n", "k"), [(2, 2), (6, 2), (6, 3), (5, 5)])
def test_the_kernel_on_every_pair_of_strings(n, k):
    heights = {x: position for position, x in enumerate(recursive_path(n, k))}
    assert_kernel_follows(dl.LongPath(n, k=k), every_pair(cube(n)), lambda x: heights.get(x, -math.inf))


@pytest.mark.parametrize(("n", "k"), [(100, 10), (104, 2), (106, 2), (300, 3), (4400, 4)])
def test_the_kernel_orders_points_that_floats_cannot_tell_apart(n, k):
    path, rng = dl.LongPath(n, k=k), random.Random(1)
    centres = [0, path.length - 1, path.length // 2, 2**53, *(rng.randrange(path.length) for _ in range(6))]
    positions = [
        min(max(centre + rng.randint(-k, k), 0), path.length - 1) for centre in centres for _ in range(20)
    ]
    heights = {path.point(position): position for position in positions}
    assert_kernel_follows(path, [path.point(position) for position in positions], heights.get)


@pytest.mark.parametrize("algorithm", STAYING_ON_THE_PATH, ids=repr)
@pytest.mark.parametrize(("n", "k"), [(2, 2), (8, 2), (9, 3)])
def test_the_reduction_is_the_full_chain_on_the_path(algorithm, n, k):
    path, rows = dl.LongPath(n, k=k), [int(x, 2) for x in recursive_path(n, k)]
    full = dl.markov_chain(algorithm, path, reduction="full").transition_matrix()
    reduced = dl.markov_chain(algorithm, path).transition_matrix()
    np.testing.assert_allclose(reduced, full[np.ix_(rows, rows)], rtol=1e-11)


def test_the_longest_jump_is_kept_where_its_probability_is_no_float():
    path = dl.LongPath(400, k=200)
    log_p = dl.markov_chain(dl.OnePlusOneEA(), path).transition_matrix(log=True)
    assert log_p[0, path.position("1" * 400)] == pytest.approx(-400 * math.log(400), rel=1e-13)


@pytest.mark.parametrize("start", [None, "uniform"])
def test_runs_follow_the_chain(start):
    assert_runs_follow_chain(dl.SSWM(3, 0.1, mutation="global"), dl.LongPath(6, k=2), time=20, start=start)


def test_rls_waits_n_iterations_for_each_step():
    path = dl.LongPath(100)
    time = dl.markov_chain(dl.RLS(), path).expected_runtime(start=path.point(30))
    assert time == pytest.approx(100 * (path.length - 31))


def test_a_run_finishes_an_astronomical_path_from_near_its_end():
    path = dl.LongPath(10_000)
    runs = dl.runtimes(dl.RLS(), path, start=path.point(path.length - 151), runs=20, seed=1)
    assert abs(runs.mean() / (150 * 10_000) - 1) < 5 / math.sqrt(150 * 20)


def test_the_position_is_observed():
    paths = dl.trajectories(dl.RLS(), dl.LongPath(16), times=[0, 300], observe=["position", "bits"], runs=9)
    listed = recursive_path(16, 4)
    found = [[listed.index("".join(map(str, bits))) for bits in run] for run in paths["bits"]]
    assert paths["position"].tolist() == found


@pytest.mark.parametrize(
    ("typed", "error", "message"),
    [
        ("LongPath(10)", ValueError, "n=10 is no square; give k, or take n=9 or 16"),
        ("LongPath(10, k=4)", ValueError, "multiple of k=4, not 10; take n=8 or 12"),
        ("LongPath(3, k=4)", ValueError, "take n=4$"),
        ("LongPath(4, k=1)", ValueError, "k must be at least 2"),
        ("LongPath(9).point(22)", ValueError, "between 0 and 21, not 22"),
        ("LongPath(9).point(1.5)", ValueError, "position must be a whole number"),
        ("LongPath(10**6, k=2).point(2**10**6)", ValueError, "between 0 and length - 1"),
        ("markov_chain(RLS(), LongPath(16)).expected_runtime(start='uniform')", ValueError, "not exact"),
        ("markov_chain(OnePlusOneEA(), LongPath(100))", ValueError, "too large for memory"),
        ("markov_chain(RLS(), LongPath(10**6))", ValueError, "too large for memory"),
        ("runtimes(Metropolis(1), LongPath(10_000))", TypeError, r"pass 2\^53"),
    ],
)
def test_what_cannot_be_done_is_refused(typed, error, message):
    with pytest.raises(error, match=message):
        eval(typed, vars(dl))
