"""The parts that a researcher combines: acceptance rules, laws of flips, and noise."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import all_strings, assert_runs_follow_chain

import driftlab as dl

TABLE = dl.Table(dl.generator(1).integers(0, 5, 32))
DISTANCES = (all_strings(5)[:, None] != all_strings(5)).sum(axis=2)


def elitist(mutation):
    return dl.Trajectory(mutation, dl.ElitistAcceptance())


def matrix(algorithm, landscape):
    return dl.markov_chain(algorithm, landscape, reduction="full").transition_matrix()


def test_metropolis_written_by_hand_is_metropolis():
    own = dl.Trajectory(dl.LocalMutation(), dl.CustomAcceptance(lambda delta: min(1, math.exp(0.7 * delta))))
    assert matrix(own, TABLE) == pytest.approx(matrix(dl.Metropolis(0.7), TABLE), rel=1e-12)
    assert_runs_follow_chain(own, TABLE)


def test_a_strict_rule_gets_stuck_on_a_plateau():
    strict = dl.Trajectory(dl.LocalMutation(), dl.CustomAcceptance(lambda delta: delta > 0))
    assert set(dl.runtimes(strict, dl.Table([0, 0, 0, 1]), start="00", runs=3).status) == {"stuck"}


def test_a_rule_that_is_no_probability_is_caught_in_runs_and_chain():
    own = dl.Trajectory(dl.LocalMutation(), dl.CustomAcceptance(lambda delta: max(0, delta) / 2))
    with pytest.raises(ValueError, match=r"returned 1\.5 at a difference of 3, but a probability"):
        dl.runtimes(own, dl.Table([0, 3]), start="0")
    with pytest.raises(ValueError, match=r"returned 1\.5 at a difference of 3"):
        dl.markov_chain(own, dl.Table([0, 3])).expected_runtime()


def test_flip_counts_follow_their_definition():
    law = np.array([0.1, 0, 0.6, 0.3, 0, 0])
    walk = dl.Trajectory(dl.FlipCounts({0: 0.1, 2: 0.6, 3: 0.3}), dl.AlwaysAccept())
    assert walk.mutation == dl.FlipCounts(law)
    assert matrix(walk, TABLE) == pytest.approx((law / [1, 5, 10, 10, 5, 1])[DISTANCES], rel=1e-12)
    assert_runs_follow_chain(elitist(walk.mutation), TABLE, time=2, start="zeros")


@settings(max_examples=25)
@given(st.lists(st.sampled_from([0, 0, 1e-30, 1, 3]), min_size=2, max_size=7).filter(lambda w: any(w[1:])))
def test_reductions_are_exact_for_any_flip_counts(weights):
    algorithm = elitist(dl.FlipCounts(np.divide(weights, sum(weights))))
    for landscape in (dl.Unitation([2, 0, 3, 3, 1, 4, 5]), dl.LeadingOnes(6)):
        reduced, full = (dl.markov_chain(algorithm, landscape, reduction=name) for name in (None, "full"))
        assert reduced.log10_expected_runtime() == pytest.approx(full.log10_expected_runtime(), abs=1e-10)


def test_heavy_tails_mix_global_mutations_by_a_power_law():
    walk, landscape = dl.Trajectory(dl.HeavyTailedMutation(2), dl.AlwaysAccept()), dl.OneMax(7)
    mixture = sum(
        matrix(dl.Trajectory(dl.GlobalMutation(c), dl.AlwaysAccept()), landscape) / c**2 for c in (1, 2, 3)
    )
    assert matrix(walk, landscape) == pytest.approx(mixture / (1 + 1 / 4 + 1 / 9), rel=1e-12)
    assert_runs_follow_chain(walk, landscape, time=1, start="zeros", runs=200_000)


@pytest.mark.parametrize("algorithm", [dl.OnePlusOneEA(), dl.Metropolis(0.8)], ids=repr)
@pytest.mark.parametrize("p", [0.4, 1])
def test_prior_noise_follows_its_definition(algorithm, p):
    seen = np.select([DISTANCES == 0, DISTANCES == 1], [1 - p, p / 5])
    accepts = algorithm.acceptance.probability(TABLE.values - TABLE.values[:, None])
    offspring = matrix(dl.Trajectory(algorithm.mutation, dl.AlwaysAccept()), TABLE)
    expected, noisy = offspring * (seen @ accepts @ seen.T), dl.PriorNoise(TABLE, p)
    assert matrix(algorithm, noisy)[DISTANCES > 0] == pytest.approx(expected[DISTANCES > 0], rel=1e-12)
    assert_runs_follow_chain(algorithm, noisy)


def test_noise_that_shows_two_infeasible_strings_makes_a_tie():
    assert_runs_follow_chain(dl.Metropolis(0.8), dl.PriorNoise(dl.LongPath(4), 0.7))


def test_noise_keeps_only_the_reductions_that_stay_exact():
    for algorithm, p in itertools.product([dl.OnePlusOneEA(), dl.SSWM(3, 0.5)], [0, 0.3]):
        reduced, full = (
            dl.markov_chain(algorithm, dl.PriorNoise(dl.OneMax(6), p), reduction=name)
            for name in ("ones", "full")
        )
        assert reduced.expected_runtime() == pytest.approx(full.expected_runtime(), rel=1e-10)
    with pytest.raises(ValueError, match="full chain"):
        dl.markov_chain(dl.RLS(), dl.PriorNoise(dl.LeadingOnes(20), 0.1))


def test_noise_needs_no_values_and_counts_the_parent():
    assert_runs_follow_chain(dl.OnePlusOneEA(), dl.PriorNoise(dl.BinVal(5), 0.5))
    runs = dl.runtimes(dl.OnePlusOneEA(), dl.PriorNoise(dl.BinVal(100), 0.001), runs=5, seed=1)
    assert runs.finished.all()
    assert (runs.evaluations == 1 + 2 * runs.iterations).all()


@pytest.mark.parametrize(
    ("typed", "error", "message"),
    [
        ("FlipCounts([0.5, 0.6])", ValueError, "add up to 1.1"),
        ("FlipCounts([-1, 2])", ValueError, "at least 0"),
        ("FlipCounts([1])", ValueError, "never flips"),
        ("FlipCounts({1.5: 1})", ValueError, "whole number"),
        ("FlipCounts({})", ValueError, "add up to 0"),
        ("runtimes(Trajectory(FlipCounts({9: 1}), AlwaysAccept()), OneMax(5))", ValueError, "only n=5"),
        ("HeavyTailedMutation(1)", ValueError, "beta must be greater than 1"),
        ("PriorNoise(OneMax(5), 1.5)", ValueError, "at most 1, not 1.5"),
        ("PriorNoise(PriorNoise(OneMax(5), 0.1), 0.1)", TypeError, "fixed and finite"),
        ("runtimes(OneCommaLambdaEA(3), PriorNoise(OneMax(5), 0.1))", TypeError, "Trajectory only"),
    ],
)
def test_impossible_parts_are_refused(typed, error, message):
    with pytest.raises(error, match=message):
        eval(typed, vars(dl))


def test_noise_compares_strings_by_their_true_fitness_also_without_values():
    noisy = dl.PriorNoise(dl.BinVal(2000), 0.5)
    assert noisy.compare("0" * 1999 + "1", "1" * 1999 + "0") == 1


def test_a_run_is_stuck_only_if_its_mutation_reaches_no_further_than_the_neighbours():
    def statuses(law):
        runs = dl.runtimes(elitist(dl.FlipCounts(law)), dl.Jump(10, 3), start=7, budget=1000, seed=1)
        return set(runs.status)

    assert statuses({0: 0.5, 1: 0.5}) == {"stuck"}
    assert statuses({1: 0.5, 2: 0.5}) == {"budget"}
