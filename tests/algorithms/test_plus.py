import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import assert_follows_law, assert_same_law

import driftlab as dl

RUGGED = dl.Table(np.random.default_rng(1).integers(0, 4, 16))  # with ties and local optima
FAMILY = ["parent", "removed", "offspring_fitness"]


@pytest.mark.parametrize(("mu", "start"), [(1, "0100"), (2, "0100"), (5, "uniform")])
def test_it_has_the_law_of_its_plain_twin(mu, start):
    rng = np.random.default_rng(2)

    def first():
        return rng.integers(2, size=(mu, 4), dtype=np.uint8) if start == "uniform" else np.uint8([*start])

    runs = (dl.plain.mu_plus_one_ea(RUGGED.evaluate, first(), rng, mu, c=1.5) for _ in range(2500))
    plain = [np.array(list(itertools.islice(run, 8)))[[1, 7]].tobytes() for run in runs]
    paths = dl.trajectories(
        dl.MuPlusOneEA(mu, 1.5), RUGGED, times=[1, 7], start=start, runs=40_000, observe=["bits"], seed=1
    )
    assert_same_law(plain, [run.tobytes() for run in paths["bits"]])


def test_on_binval_past_floats_it_has_the_law_of_its_twin():
    binval, rng = dl.BinVal(70), np.random.default_rng(3)
    first = np.tile(np.array([0, 1], np.uint8), 35)
    runs = (dl.plain.mu_plus_one_ea(binval.evaluate, first, rng, mu=3, c=7) for _ in range(2000))
    plain = [next(itertools.islice(run, 12, None))[-8:].tobytes() for run in runs]
    paths = dl.trajectories(
        dl.MuPlusOneEA(3, c=7), binval, times=[12], start=first, runs=30_000, observe=["bits"], seed=1
    )
    assert_same_law(plain, [bits[-8:].tobytes() for bits in paths["bits"][:, 0]])


def test_it_tells_binval_apart_in_the_lightest_bits():
    runs = dl.runtimes(
        dl.MuPlusOneEA(5), dl.BinVal(1100), start="0" * 5 + "1" * 1095, runs=20, seed=1, budget=10**5
    )
    assert runs.finished.all()


def test_ties_are_broken_afresh_in_every_round():
    """On a flat landscape, an individual survives each round with probability mu / (mu + 1), whatever its age."""
    paths = dl.trajectories(
        dl.MuPlusOneEA(3), dl.Table([0] * 16), times=range(1, 61), runs=20_000, observe=FAMILY, seed=1
    )
    lifetimes = np.argmax(np.c_[paths["removed"] == 1, np.ones(20_000)], axis=1)
    assert_follows_law(lifetimes, np.append(0.25 * 0.75 ** np.arange(60), 0.75**60))
    assert_follows_law((paths["parent"][:, 0] + 2).astype(int), np.full(3, 1 / 3))


@given(st.integers(1, 40), st.sampled_from([0.3, 1, 4, 40]), st.integers(0, 99))
def test_the_family_record_replays_into_plus_selection(mu, c, seed):
    hot = dl.HotTopic(100, 0.3, 0.1, 0.2, 20, seed=1)
    paths = dl.trajectories(
        dl.MuPlusOneEA(mu, c),
        hot,
        times=range(800),
        start="zeros",
        runs=2,
        observe=[*FAMILY, "bits"],
        seed=seed,
        workers=1,
    )
    assert all(np.isnan(paths[name][:, 0]).all() for name in FAMILY)
    alive = dict.fromkeys(range(1 - mu, 1), 0.0)
    for t in range(1, 800):
        assert paths["parent"][1, t] in alive
        alive[t] = paths["offspring_fitness"][1, t]
        assert alive.pop(paths["removed"][1, t]) <= min(alive.values())
        assert paths.fitness[1, t] == max(alive.values())
    # Strings are mostly copied by retracing flips, and tallies are not, so a slip in either would show here.
    assert [hot.fitness(x) for x in paths["bits"][1, ::20]] == paths.fitness[1, ::20].tolist()


def test_a_run_depends_on_neither_the_earlier_runs_nor_what_is_observed():
    model = dl.MuPlusOneEA(7), dl.HotTopic(100, 0.3, 0.1, 0.2, 20, seed=1)
    alone = dl.runtimes(*model, runs=8, workers=8, seed=1)
    watched = dl.runtimes(*model, runs=8, workers=1, seed=1, observe=[*FAMILY, "level"])
    assert alone.iterations.tolist() == watched.iterations.tolist() == (alone.evaluations - 7).tolist()
    assert (watched["level"] == 20).all()
    assert (watched["offspring_fitness"] == model[1].fitness([1] * 100)).all()


class Changing(dl.OneMax):
    dynamic = True


@pytest.mark.parametrize(
    ("attempt", "error", "message"),
    [
        (lambda: dl.MuPlusOneEA(0), ValueError, "mu must be at least 1"),
        (lambda: dl.runtimes(dl.MuPlusOneEA(2, c=9), dl.OneMax(8)), ValueError, "c must be at most n"),
        (lambda: dl.runtimes(dl.MuPlusOneEA(10**9), dl.OneMax(10**4)), ValueError, "mu=1000000000 .* GiB"),
        (lambda: dl.runtimes(dl.MuPlusOneEA(10**5), dl.OneMax(10**4), workers=9), ValueError, "workers=9"),
        (lambda: dl.runtimes(dl.MuPlusOneEA(2), Changing(8)), TypeError, "changes in every generation"),
        (lambda: dl.markov_chain(dl.MuPlusOneEA(2), dl.OneMax(8)), TypeError, "no exact chain"),
        (
            lambda: dl.runtimes(dl.MuPlusOneEA(2), dl.BinVal(99), observe=FAMILY),
            TypeError,
            "offspring_fitness",
        ),
        (lambda: dl.runtimes(dl.RLS(), dl.OneMax(8), observe="parent"), ValueError, "unknown observable"),
    ],
)
def test_what_cannot_work_is_refused(attempt, error, message):
    with pytest.raises(error, match=message):
        attempt()
