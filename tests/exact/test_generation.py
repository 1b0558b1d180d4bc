"""The law of one generation against enumeration, chains, closed forms and runs."""

import itertools

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import all_strings, assert_follows_law

import driftlab as dl

LANDSCAPES = [dl.OneMax, dl.DynamicBinVal]


def by_enumeration(kind, n, lam, c, zeros):
    """Every brood, and for Dynamic BinVal every order. Returns the law of the gain, and the chance to improve."""
    strings, parent = all_strings(n).astype(int), (np.arange(n) >= zeros).astype(int)
    flips = (strings != parent).sum(axis=1)
    broods = np.array(list(itertools.product(range(2**n), repeat=lam)))
    chances = ((c / n) ** flips * (1 - c / n) ** (n - flips))[broods].prod(axis=1)
    orders = list(itertools.permutations(2 ** np.arange(n))) if kind.dynamic else [np.ones(n)]
    law, improves = np.zeros(2 * n + 1), 0
    for weights in orders:
        best = strings[broods[np.arange(len(broods)), (strings @ weights)[broods].argmax(axis=1)]]
        law += np.bincount(best.sum(axis=1) - parent.sum() + n, chances, 2 * n + 1)
        improves += chances[best @ weights > parent @ weights].sum()
    return law / len(orders), improves / len(orders)


@pytest.mark.parametrize("kind", LANDSCAPES)
@given(n=st.integers(1, 4), lam=st.integers(1, 3), rate=st.sampled_from([0.01, 0.25, 0.6, 1]))
def test_the_law_is_that_of_all_broods(kind, n, lam, rate):
    law = dl.generation_law(dl.OneCommaLambdaEA(lam, rate * n), kind(n), zeros=range(n + 1))
    for zeros in range(n + 1):
        truth, improves = by_enumeration(kind, n, lam, rate * n, zeros)
        assert law.probabilities[zeros] == pytest.approx(truth[law.gains + n], rel=1e-9, abs=1e-19)
        assert law.probabilities[zeros].sum() == pytest.approx(1)
        assert law.improvement_probability[zeros] == pytest.approx(improves, rel=1e-9, abs=1e-19)


@pytest.mark.parametrize(("lam", "c"), [(1, 1), (40, 1), (10**9, 0.5), (3, 100)])
def test_on_onemax_the_drift_is_that_of_the_chain(lam, c):
    algorithm, landscape = dl.OneCommaLambdaEA(lam, c), dl.OneMax(300)
    chain = dl.markov_chain(algorithm, landscape)
    law = dl.generation_law(algorithm, landscape, zeros=300 - chain.states)
    assert law.drift == pytest.approx(chain.drift(300 - chain.states), rel=1e-9, abs=1e-12)


def test_small_chances_keep_their_digits_at_the_largest_size():
    n = 10**7
    with mpmath.workdps(40):
        keep = 1 - mpmath.mpf(1) / n
        loses = float((1 - keep**n) ** 60)
        # The heaviest flipped bit is a uniform one.
        improves = float(3 * (1 - keep**n) / n)
    for kind in LANDSCAPES:
        law = dl.generation_law(dl.OneCommaLambdaEA(60), kind(n), zeros=0)
        assert law.probabilities[law.gains < 0].sum() == pytest.approx(loses, rel=1e-7, abs=0)
    law = dl.generation_law(dl.OneCommaLambdaEA(1), dl.DynamicBinVal(n), zeros=3)
    assert law.improvement_probability == pytest.approx(improves, rel=1e-9, abs=0)


@pytest.mark.parametrize("kind", LANDSCAPES)
@pytest.mark.parametrize(("lam", "c"), [(2, 1), (12, 3)])
def test_runs_follow_the_law(kind, lam, c):
    algorithm, landscape = dl.OneCommaLambdaEA(lam, c), kind(300)
    law = dl.generation_law(algorithm, landscape, zeros=60)
    paths = dl.trajectories(algorithm, landscape, times=[1], start=240, runs=50_000, observe=["ones"], seed=1)
    assert_follows_law(paths["ones"][:, 0].astype(int) - 240 - law.gains[0], law.probabilities)


@pytest.mark.parametrize("kind", LANDSCAPES)
@pytest.mark.parametrize("zeros", [3, [], [[1, 2, 3], [4, 5, 6]]])
def test_results_have_the_shape_of_the_question(kind, zeros):
    law = dl.generation_law(dl.OneCommaLambdaEA(2), kind(10), zeros=zeros)
    assert law.drift.shape == law.improvement_probability.shape == np.shape(zeros)


@pytest.mark.parametrize(
    ("algorithm", "landscape", "zeros", "error", "message"),
    [
        (dl.RLS(), dl.OneMax(10), 1, TypeError, "OneCommaLambdaEA"),
        (dl.OneCommaLambdaEA(2), dl.BinVal(10), 1, TypeError, "OneMax or DynamicBinVal"),
        (dl.OneCommaLambdaEA(2), dl.OneMax(10), [1, 11], ValueError, "zeros must be at most 10, not 11"),
        (dl.OneCommaLambdaEA(2), dl.OneMax(10), 1.5, ValueError, "zeros must be a whole number, not 1.5"),
        (dl.OneCommaLambdaEA(2, c=101), dl.OneMax(999), 1, ValueError, "c must be at most 100"),
        (dl.OneCommaLambdaEA(101), dl.DynamicBinVal(999), 1, ValueError, "lam .* at most 100"),
        (dl.OneCommaLambdaEA(2), dl.OneMax(10**7), np.arange(10**6), ValueError, "GiB"),
    ],
)
def test_bad_questions_are_refused(algorithm, landscape, zeros, error, message):
    with pytest.raises(error, match=message):
        dl.generation_law(algorithm, landscape, zeros=zeros)
