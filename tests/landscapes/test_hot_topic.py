from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import all_strings, assert_kernel_matches_definition, assert_runs_follow_chain, random_walk_over

import driftlab as dl

SMALL = dl.HotTopic(8, 0.5, 0.25, 0.1, 5, seed=1)
hot_topics = st.builds(
    dl.HotTopic,
    n=st.integers(10, 60),
    alpha=st.sampled_from([0.35, 0.5, 0.99]),
    beta=st.sampled_from([0.1, 0.3]),
    epsilon=st.sampled_from([0.01, 0.25, 0.5, 0.9]),
    levels=st.integers(1, 40),
    seed=st.integers(0, 9),
)


def as_in_the_thesis(hot, x):
    """Equations 2.1 and 2.2, with sets and fractions."""
    ones = set(np.flatnonzero(x))
    sets = {level: [set(one) for one in hot.subsets(level)] for level in range(1, hot.levels + 1)}
    limit = Fraction(str(hot.epsilon))
    level = max((i for i, (_, B) in sets.items() if Fraction(len(B - ones), len(B)) <= limit), default=0)
    topic = sets.get(level + 1, [set()])[0]
    return level, level * hot.n**2 + hot.n * len(ones & topic) + len(ones - topic)


@given(hot_topics)
def test_the_definition_and_the_kernel_match_the_thesis(hot):
    walk = random_walk_over(hot.n, steps=60)
    assert [(hot.level(x), hot.fitness(x)) for x in walk[::4]] == [
        as_in_the_thesis(hot, x) for x in walk[::4]
    ]
    assert_kernel_matches_definition(hot, walk)


def test_a_density_of_exactly_epsilon_opens_the_level():
    hot = dl.HotTopic(400, 0.5, 0.25, 0.29, 1, seed=1)
    walk = np.ones((2, 400), np.uint8)
    walk[0, hot.subsets(1)[1][:30]] = walk[1, hot.subsets(1)[1][:29]] = 0
    assert [hot.level(x) for x in walk] == [0, 1]
    assert_kernel_matches_definition(hot, walk[[0, 1, 0]])


def test_it_is_monotone():
    for x in all_strings(8):
        assert all(SMALL.compare(x | (np.arange(8) == i), x) == 1 for i in np.flatnonzero(x == 0))


def test_the_sets_are_nested_uniform_and_fixed_by_the_seed():
    hot = dl.HotTopic(20, 0.5, 0.2, 0.1, 4000, seed=1)
    topics, gates = map(np.array, zip(*(hot.subsets(level + 1) for level in range(4000)), strict=True))
    assert (topics.shape, gates.shape) == ((4000, 10), (4000, 4))
    assert all(set(gate) <= set(topic) for topic, gate in zip(topics, gates, strict=True))
    for sets, share in ((topics, 0.5), (gates, 0.2)):
        assert np.abs(np.bincount(sets.ravel()) - 4000 * share).max() < 6 * np.sqrt(
            4000 * share * (1 - share)
        )
    assert dl.HotTopic(20, 0.5, 0.2, 0.1, 3, seed=1).subsets(3)[0].tolist() == topics[2].tolist()
    assert dl.HotTopic(20, 0.5, 0.2, 0.1, 3, seed=2).subsets(3)[0].tolist() != topics[2].tolist()


@pytest.mark.parametrize("algorithm", [dl.OnePlusOneEA(2), dl.OneCommaLambdaEA(3, c=2)], ids=repr)
def test_runs_follow_the_full_chain(algorithm):
    assert_runs_follow_chain(algorithm, SMALL, time=4)


def test_runs_observe_the_level_and_count_its_records():
    hot = dl.HotTopic(100, 0.3, 0.1, 0.2, 20, seed=1)
    observe = ["level", "levels_visited", "bits"]
    paths = dl.trajectories(
        dl.OneCommaLambdaEA(2), hot, times=range(400), start="zeros", runs=5, observe=observe, seed=1
    )
    levels = np.array([[hot.level(x) for x in run] for run in paths["bits"]])
    records = np.diff(np.maximum.accumulate(levels, axis=1), prepend=0) > 0
    assert (np.diff(levels) < 0).any() and records.sum() > 5
    assert (paths["level"] == levels).all()
    assert (paths["levels_visited"] == records.cumsum(axis=1)).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"alpha": 1}, "alpha must lie strictly between 0 and 1"),
        ({"beta": 0.25}, "beta must be less than alpha"),
        ({"epsilon": 0}, "epsilon must lie"),
        ({"levels": 0}, "levels must be at least 1"),
        ({"n": 9}, "empty set"),
        ({"n": 10**6, "levels": 10**4}, "GiB of memory"),
        ({"n": 10**7}, "above 2"),
        ({"seed": -1}, "seed must be at least 0"),
    ],
)
def test_impossible_parameters_are_refused(change, message):
    usual = {"n": 1000, "alpha": 0.25, "beta": 0.05, "epsilon": 0.05, "levels": 100, "seed": 1}
    with pytest.raises(ValueError, match=message):
        dl.HotTopic(**usual | change)
