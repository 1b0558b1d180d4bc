import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import all_strings, assert_kernel_matches_definition, assert_runs_follow_chain, random_walk_over

import driftlab as dl


def cliff(x, d):
    zeros = x.count(0)
    return sum(x) if zeros >= d else sum(x) - d + 1 / 2


def jump(x, k):
    zeros = x.count(0)
    return k + sum(x) if zeros >= k or zeros == 0 else zeros


def sizes_and_widths(largest):
    return st.integers(1, largest).flatmap(lambda n: st.tuples(st.just(n), st.integers(1, n)))


def test_values_by_hand():
    assert dl.Cliff(6, 3).values.tolist() == [0, 1, 2, 3, 1.5, 2.5, 3.5]
    assert dl.Jump(6, 3).values.tolist() == [3, 4, 5, 6, 2, 1, 9]


@pytest.mark.parametrize(("family", "definition"), [(dl.Cliff, cliff), (dl.Jump, jump)])
def test_every_small_landscape_matches_its_definition(family, definition):
    for n in range(1, 8):
        for width in range(1, n + 1):
            landscape = family(n, width)
            for x in all_strings(n).tolist():
                assert landscape.fitness(x) == definition(x, width)
                assert landscape.is_optimal(x) == all(x)


@pytest.mark.parametrize("family", [dl.Cliff, dl.Jump])
@given(sizes_and_widths(40))
def test_kernels_match_their_definitions(family, shape):
    assert_kernel_matches_definition(family(*shape), random_walk_over(shape[0], steps=45))


@pytest.mark.parametrize("family", [dl.Cliff, dl.Jump])
@given(sizes_and_widths(150).filter(lambda shape: shape[0] > 1))
def test_an_elitist_on_the_edge_waits_for_the_one_right_jump(family, shape):
    n, width = shape
    chain = dl.markov_chain(dl.OnePlusOneEA(), family(n, width))
    wait = width * math.log10(n) - (n - width) * math.log10(1 - 1 / n)
    assert chain.log10_expected_runtime(start=dl.zeros(width)) == pytest.approx(wait, abs=1e-9)


@pytest.mark.parametrize("landscape", [dl.Cliff(6, 3), dl.Jump(6, 3)], ids=repr)
def test_runs_follow_the_chain(landscape):
    assert_runs_follow_chain(dl.SSWM(N=1.5, beta=0.5, mutation="global"), landscape)


@pytest.mark.parametrize(
    ("family", "arguments", "error", "message"),
    [
        (dl.Cliff, (10, 11), ValueError, "d must be at most n = 10, not 11: it counts the zeros"),
        (dl.Jump, (10, 11), ValueError, "k must be at most n = 10, not 11: it counts the zeros"),
        (dl.Cliff, (10, 0), ValueError, "d must be at least 1, not 0"),
        (dl.Cliff, (10, 10 / 4), ValueError, "d must be a whole number, not 2.5"),
        (dl.Jump, (10, "3"), TypeError, "k must be a whole number, not '3'"),
        (dl.Jump, (0, 1), ValueError, "n must be at least 1, not 0"),
        (dl.Cliff, (10**12, 2), ValueError, "n must be at most 10,000,000"),
    ],
)
def test_impossible_parameters_are_refused(family, arguments, error, message):
    with pytest.raises(error, match=message):
        family(*arguments)
