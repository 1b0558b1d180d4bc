"""FILS, BILS and the (1,λ) RLS: compiled, plain and as a law."""

import itertools
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import all_strings, assert_follows_law, assert_runs_follow_chain, assert_same_law
from scipy import stats

import driftlab as dl

TWINS = {
    dl.FILS(): dl.plain.fils,
    dl.BILS(): dl.plain.bils,
    dl.OneCommaLambdaRLS(3): partial(dl.plain.one_comma_lambda_rls, lam=3),
}
SCANS = [dl.FILS(), dl.BILS()]
# From 0000 one neighbour is worse, one a little better, and two tie for best. Further on lie plateaus.
FORKED = dl.Table([1, 3, 3, 3, 2, 4, 5, 0, 0, 4, 5, 6, 2, 4, 1, 7])
each_twin = pytest.mark.parametrize("algorithm", TWINS, ids=repr)
each_scan = pytest.mark.parametrize("algorithm", SCANS, ids=repr)


@each_twin
def test_the_compiled_algorithm_has_the_law_of_its_plain_twin(algorithm):
    rng, first = np.random.default_rng(2), np.zeros(4, np.uint8)
    runs = (list(itertools.islice(TWINS[algorithm](FORKED.evaluate, first, rng), 4)) for _ in range(3000))
    plain = [np.array([run[1], run[-1]], np.uint8).tobytes() for run in runs]
    paths = dl.trajectories(
        algorithm, FORKED, times=[1, 3], start=first, runs=30_000, observe=["bits"], seed=1
    )
    assert_same_law(plain, [run.tobytes() for run in paths["bits"]])


@each_twin
@pytest.mark.parametrize("time", [1, 2, 7])
def test_runs_follow_the_full_chain(algorithm, time):
    assert_runs_follow_chain(algorithm, FORKED, time=time)


@each_twin
@given(values=st.lists(st.integers(0, 4), min_size=2, max_size=7))
def test_the_reduction_by_ones_is_exact(algorithm, values):
    small, full = (
        dl.markov_chain(algorithm, dl.Unitation(values), reduction=name) for name in ("ones", "full")
    )
    assert np.ravel(small.fitness_moments([1, 4])) == pytest.approx(np.ravel(full.fitness_moments([1, 4])))
    assert small.expected_runtime() == pytest.approx(full.expected_runtime())


@each_scan
def test_on_leading_ones_a_scan_is_needed_for_half_of_the_bits(algorithm):
    assert dl.markov_chain(algorithm, dl.LeadingOnes(8)).expected_runtime() == pytest.approx(4)


@each_scan
def test_a_run_is_stuck_exactly_where_no_neighbour_is_better(algorithm):
    for bits in all_strings(4):
        optimum = all(FORKED.compare(other, bits) <= 0 for other in dl.plain.neighbours(bits))
        run = dl.runtimes(algorithm, FORKED, start=bits, until=99, budget=0, runs=1, seed=1)
        assert (run.status[0] == "stuck") == optimum


def test_a_stuck_run_is_counted_to_its_last_move():
    trap = dl.Unitation([9, 0, 1, 2, 3, 3])
    runs = dl.runtimes(dl.BILS(), trap, start=2, observe=["ones"], seed=1)
    assert set(zip(runs.status, runs["ones"], runs.iterations, runs.evaluations, strict=True)) == {
        ("stuck", 4, 2, 1 + 2 * 5)
    }


def test_a_scan_of_fils_ends_at_the_first_improvement():
    """With 3 of 10 neighbours better, the first comes after a negative hypergeometric number of failures."""
    runs = dl.runtimes(dl.FILS(), dl.Unitation(range(11)), start=7, until=8, runs=20_000, seed=1)
    assert set(runs.iterations) == {1}
    assert_follows_law(runs.evaluations - 2, stats.nhypergeom(10, 7, 1).pmf(np.arange(8)))


@each_scan
def test_a_scan_can_be_cut_short_and_the_next_run_starts_afresh(algorithm):
    options = {"start": 35, "max_evaluations": 60, "runs": 50, "observe": ["bits"], "seed": 1}
    one, three = (dl.runtimes(algorithm, dl.Unitation(range(41)), workers=k, **options) for k in (1, 3))
    assert one.evaluations.max() == 60
    assert (one["bits"] == three["bits"]).all()
