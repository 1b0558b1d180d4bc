"""The twins of FILS, BILS and the (1,λ) RLS, against exact values worked out from their definitions."""

import itertools
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import all_strings, assert_follows_law

import driftlab as dl

# Strings are numbered as in a Table, so flipping a bit is an exclusive or with one of these.
FLIPS = (8, 4, 2, 1)
STRINGS = all_strings(4)
# From 0000 the four flips lose, gain a little, and tie for the largest gain. Later there are plateaus.
VALUES = np.array([3, 6, 6, 6, 4, 7, 7, 7, 1, 0, 8, 3, 4, 2, 6, 9])
RUGGED = dl.Table(VALUES)

tables = st.lists(st.integers(-2, 2), min_size=16, max_size=16)
states, seeds = st.integers(0, 15), st.integers(0, 2**32)


def number(bits):
    return int(bits @ FLIPS)


def uniform_on(states):
    return np.bincount(states, minlength=16) / len(states)


def fittest(values, states):
    return [state for state in states if values[state] == max(values[other] for other in states)]


def improvements(values, state):
    return [state ^ flip for flip in FLIPS if values[state ^ flip] > values[state]]


def fils_step(values, state):
    """Every order of the scan is equally likely, and ends at its first improvement."""
    scans = ([state ^ flip for flip in order] for order in itertools.permutations(FLIPS))
    return uniform_on([next((y for y in scan if values[y] > values[state]), state) for scan in scans])


def bils_step(values, state):
    return uniform_on(fittest(values, improvements(values, state)) or [state])


def comma_step(values, state, lam):
    """Every brood is equally likely, and so is each of its fittest members."""
    broods = itertools.product([state ^ flip for flip in FLIPS], repeat=lam)
    return np.mean([uniform_on(fittest(values, brood)) for brood in broods], axis=0)


TWINS = {
    "FILS": (dl.plain.fils, fils_step),
    "BILS": (dl.plain.bils, bils_step),
    "(1,1) RLS": (partial(dl.plain.one_comma_lambda_rls, lam=1), partial(comma_step, lam=1)),
    "(1,3) RLS": (partial(dl.plain.one_comma_lambda_rls, lam=3), partial(comma_step, lam=3)),
}
each_local_search = pytest.mark.parametrize("twin", [dl.plain.fils, dl.plain.bils])


def states_after(twin, steps, start=0, runs=3000):
    """A run that has ended stays where it is."""
    rng = np.random.default_rng(1)
    paths = (itertools.islice(twin(RUGGED.evaluate, STRINGS[start], rng), steps + 1) for _ in range(runs))
    return np.array([number(list(path)[-1]) for path in paths])


@pytest.mark.parametrize(
    ("name", "law"),
    [
        ("FILS", {0b0100: 1 / 3, 0b0010: 1 / 3, 0b0001: 1 / 3}),
        ("BILS", {0b0010: 1 / 2, 0b0001: 1 / 2}),
        ("(1,1) RLS", dict.fromkeys(FLIPS, 1 / 4)),
        # Of 4^3 broods, 1 has only the worst flip, and 2^3 have only the worst two.
        ("(1,3) RLS", {0b1000: 1 / 64, 0b0100: 7 / 64, 0b0010: 28 / 64, 0b0001: 28 / 64}),
    ],
)
def test_the_first_step_has_the_law_worked_out_by_hand(name, law):
    twin, step = TWINS[name]
    by_hand = np.array([law.get(state, 0) for state in range(16)])
    assert step(VALUES, 0) == pytest.approx(by_hand)
    assert_follows_law(states_after(twin, 1), by_hand)


@pytest.mark.parametrize("start", [0b0000, 0b1001])
@pytest.mark.parametrize("name", TWINS)
def test_three_steps_have_the_law_that_the_definition_gives(name, start):
    twin, step = TWINS[name]
    matrix = np.array([step(VALUES, state) for state in range(16)])
    assert_follows_law(states_after(twin, 3, start), np.linalg.matrix_power(matrix, 3)[start])


@each_local_search
@given(values=tables, start=states, seed=seeds)
def test_local_search_climbs_strictly_and_ends_at_the_first_local_optimum(twin, values, start, seed):
    run = twin(dl.Table(values).evaluate, STRINGS[start], np.random.default_rng(seed))
    path = [number(x) for x in itertools.islice(run, 17)]
    assert path[0] == start
    assert all(child in improvements(values, parent) for parent, child in itertools.pairwise(path))
    assert not improvements(values, path[-1])


@pytest.mark.parametrize("name", TWINS)
@given(values=tables, start=states, seed=seeds)
def test_a_run_takes_only_possible_steps_and_leaves_earlier_points_alone(name, values, start, seed):
    twin, step = TWINS[name]
    first = STRINGS[start].copy()
    points = list(itertools.islice(twin(dl.Table(values).evaluate, first, np.random.default_rng(seed)), 8))
    path = [number(x) for x in points]
    assert number(first) == path[0] == start
    assert all(step(values, parent)[child] > 0 for parent, child in itertools.pairwise(path))


def test_comma_selection_leaves_even_the_optimum():
    after = states_after(TWINS["(1,3) RLS"][0], 1, start=0b1111)
    # The neighbours of 1111, from worst to best, are the best of three with these chances.
    law = np.zeros(16)
    law[[0b1101, 0b1011, 0b1110, 0b0111]] = np.array([1, 7, 19, 37]) / 64
    assert_follows_law(after, law)


def test_bils_sets_the_bits_of_binval_from_the_heaviest_down():
    run = dl.plain.bils(dl.BinVal(5).evaluate, np.array([0, 1, 0, 0, 0], np.uint8), np.random.default_rng(1))
    assert ["".join(map(str, x)) for x in run] == ["01000", "01001", "01011", "01111", "11111"]


def test_fils_stops_scanning_at_its_first_improvement():
    """With one improving flip among four, its place in the scan is uniform."""
    rng, parent = np.random.default_rng(1), STRINGS[0b1110]

    def neighbours_seen():
        seen = set()

        def onemax(x):
            seen.add(number(x))
            return x.sum()

        next(itertools.islice(dl.plain.fils(onemax, parent, rng), 1, None))
        return len(seen - {number(parent)})

    assert_follows_law(np.array([neighbours_seen() for _ in range(2000)]), np.array([0, 1, 1, 1, 1]) / 4)
