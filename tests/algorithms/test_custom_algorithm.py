"""Generators, compiled: their laws, their budgets, and what happens to bad ones."""

import _thread
import itertools
import os
import pickle
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from oracles import assert_follows_law, assert_same_law

import driftlab as dl

RUGGED = dl.Table([3, 6, 6, 6, 4, 7, 7, 7, 1, 0, 8, 3, 4, 2, 6, 9])
plain = dl.plain


def one_plus_lambda(f, x, rng, lam):
    value = f(x)
    while True:
        yield x
        offspring = [dl.plain.flip_each_bit(x, rng) for _ in range(lam)]
        values = np.array([f(y) for y in offspring])
        if values.max() >= value:
            x, value = offspring[values.argmax()], values.max()


def strings_after(algorithm, landscape, times=(1, 3), runs=20_000, **options):
    paths = dl.trajectories(algorithm, landscape, times=times, runs=runs, observe=["bits"], **options)
    return np.asarray(paths["bits"]) @ 2 ** np.arange(landscape.n)[::-1]


TWINS = [
    (dl.RandomWalk(), plain.random_walk, {}),
    (dl.RLS(), plain.rls, {}),
    (dl.OnePlusOneEA(1.5), plain.one_plus_one_ea, {"c": 1.5}),
    (dl.Metropolis(0.4), plain.metropolis, {"alpha": 0.4}),
    (dl.SSWM(3, 0.2), plain.sswm, {"N": 3, "beta": 0.2}),
    (dl.SSWM(3, 0.2, mutation="global"), plain.sswm, {"N": 3, "beta": 0.2, "mutate": plain.flip_each_bit}),
    (dl.OneCommaLambdaEA(3), plain.one_comma_lambda_ea, {"lam": 3}),
    (dl.OneCommaLambdaRLS(3), plain.one_comma_lambda_rls, {"lam": 3}),
    (dl.MuPlusOneEA(3), plain.mu_plus_one_ea, {"mu": 3}),
    (dl.MuPlusOneGA(3), plain.mu_plus_one_ga, {"mu": 3}),
    (dl.OnePlusLambdaEA(3), plain.one_plus_lambda_ea, {"lam": 3}),
    (dl.SelfAdjustingEA(s=1, F=1.5), plain.self_adjusting_ea, {"s": 1, "F": 1.5}),
    (dl.FILS(), plain.fils, {}),
    (dl.BILS(), plain.bils, {}),
]


@pytest.mark.parametrize(("built_in", "twin", "parameters"), TWINS, ids=lambda one: getattr(one, "label", ""))
def test_a_twin_has_the_law_of_its_kernel(built_in, twin, parameters):
    both = (built_in, 1), (dl.CustomAlgorithm(twin, **parameters), 2)
    paths = [strings_after(one, RUGGED, start="zeros", seed=seed) for one, seed in both]
    assert_same_law(*(list(map(tuple, one.tolist())) for one in paths))
    start = (
        "zeros" if "mu" in parameters else "uniform"
    )  # a generator gets one first string, not a population
    ends = [dl.runtimes(one, RUGGED, start=start, runs=20_000, budget=12, seed=seed) for one, seed in both]
    outcomes = [np.where(one.finished, np.asarray(one.evaluations), -1).tolist() for one in ends]
    assert_same_law(*outcomes)


def test_the_one_plus_lambda_ea_meets_its_independent_value():
    runs = dl.runtimes(dl.CustomAlgorithm(one_plus_lambda, lam=20), dl.OneMax(100), runs=2000, seed=1)
    times = np.asarray(runs.iterations)
    assert abs(times.mean() - 76.06476261834231) < 4 * times.std() / np.sqrt(times.size)
    assert np.array_equal(runs.evaluations, 1 + 20 * times)


@pytest.mark.parametrize(
    "landscape",
    [
        dl.LeadingOnes(6),
        dl.Jump(6, 2),
        dl.Linear([1, -2, 3.5, 0.5]),
        dl.Blocks(lambda a, b: a * b - a, [3, 3]),
        dl.Valley(4, 1, 2, 1, 2),
        dl.Custom(lambda x: x[0] * x[1] + x[2] - x[3], 4),
        dl.PriorNoise(dl.OneMax(4), 0.0),
    ],
    ids=lambda one: type(one).__name__,
)
def test_it_runs_on_every_kind_of_landscape(landscape):
    twin = dl.CustomAlgorithm(plain.one_plus_one_ea)
    ours, theirs = (
        strings_after(one, landscape, [6], seed=i) for i, one in enumerate([twin, dl.OnePlusOneEA()])
    )
    assert_same_law(ours[:, 0].tolist(), theirs[:, 0].tolist())


def test_a_landscape_without_values_is_refused():
    with pytest.raises(TypeError, match="calls f"):
        dl.runtimes(dl.CustomAlgorithm(plain.rls), dl.DynamicBinVal(5))


def test_a_run_depends_on_the_seed_and_its_number_alone():
    algorithm, landscape = dl.CustomAlgorithm(one_plus_lambda, lam=3), dl.OneMax(20)
    many = dl.runtimes(algorithm, landscape, runs=50, seed=7, workers=3).iterations
    assert np.array_equal(many[:9], dl.runtimes(algorithm, landscape, runs=9, seed=7, workers=1).iterations)
    assert not np.array_equal(many, dl.runtimes(algorithm, landscape, runs=50, seed=8).iterations)
    moved = pickle.loads(pickle.dumps(algorithm))
    assert moved == algorithm != dl.CustomAlgorithm(one_plus_lambda, lam=4)
    assert np.array_equal(many, dl.runtimes(moved, landscape, runs=50, seed=7).iterations)
    assert repr(algorithm) == "CustomAlgorithm(one_plus_lambda, lam=3)"


def test_budgets_mean_what_they_do_for_a_built_in_algorithm():
    for options in ({"budget": 5}, {"max_evaluations": 11}, {"max_evaluations": 13}, {"budget": 0}):
        ours, theirs = (
            dl.runtimes(one, dl.OneMax(200), start="zeros", runs=3, seed=1, **options)
            for one in (dl.CustomAlgorithm(one_plus_lambda, lam=4), dl.OneCommaLambdaEA(4))
        )
        for name in ("iterations", "evaluations", "status"):
            assert np.array_equal(getattr(ours, name), getattr(theirs, name)), (options, name)


def test_times_in_evaluations_show_the_last_complete_iteration():
    algorithm, options = dl.CustomAlgorithm(one_plus_lambda, lam=4), {"runs": 20, "seed": 1}
    by_cost = dl.trajectories(
        algorithm, dl.OneMax(30), times=[1, 4, 5, 8, 9, 41], unit="evaluations", **options
    )
    by_count = dl.trajectories(algorithm, dl.OneMax(30), times=[0, 0, 1, 1, 2, 10], **options)
    assert np.array_equal(by_cost.fitness, by_count.fitness)


def test_improvements_are_those_of_the_trajectory():
    algorithm, options = dl.CustomAlgorithm(one_plus_lambda, lam=4), {"runs": 1, "seed": 1, "start": "zeros"}
    log = dl.improvements(algorithm, dl.OneMax(12), **options).to_frame()
    path = np.asarray(dl.trajectories(algorithm, dl.OneMax(12), times=range(500), **options).fitness)[0]
    values, firsts = np.unique(path, return_index=True)
    assert log["fitness"].tolist() == values.tolist()
    assert log["evaluations"].tolist() == (1 + 4 * firsts).tolist()


def test_reports_can_be_observed():
    def doubling(f, x, rng):
        lam = 1
        while True:
            yield x, {"lam": lam, "half": lam / 2}
            lam *= 2

    paths = dl.trajectories(
        dl.CustomAlgorithm(doubling), RUGGED, times=[0, 3], observe=["lam", "half"], runs=2
    )
    assert paths["lam"].tolist() == [[1, 8]] * 2
    assert paths["half"].tolist() == [[0.5, 4]] * 2


def ordinary_numpy(f, x, rng):
    pool = [x.copy(), 1 - x]
    while True:
        yield x
        y = pool[rng.integers(2)].copy()
        y[rng.permutation(len(x))[: rng.binomial(len(x), 0.3)]] ^= 1
        y[rng.choice(len(x), 2, replace=False)] = 1
        z = np.where(rng.random(len(x)) < 0.7, y, x)
        x = dl.plain.uniform_crossover(z, pool[rng.choice(2, p=[0.2, 0.8])], rng)
        if f(x) > f(pool[0]):
            pool[0] = x


def test_ordinary_numpy_has_the_law_that_it_has_in_python():
    rng, first = np.random.default_rng(1), np.zeros(4, np.int64)
    runs = (ordinary_numpy(RUGGED.evaluate, first, rng) for _ in range(6000))
    slow = [int(next(itertools.islice(run, 2, None)) @ [8, 4, 2, 1]) for run in runs]
    fast = strings_after(dl.CustomAlgorithm(ordinary_numpy), RUGGED, [2], start="zeros", seed=1)
    assert_same_law(slow, fast[:, 0].tolist())


def shuffling_a_list(f, x, rng):
    pool = [x.copy()]
    while True:
        yield pool[-1]
        pool.extend([dl.plain.flip_one_bit(pool[0], rng) for _ in range(4)])
        del pool[0]
        pool.append(pool.pop(rng.integers(3)) ^ 1)
        del pool[1:3]
        pool += [pool[0] ^ pool[1]]
        if rng.random() < 0.3:
            last = pool[-1]
            pool.clear()
            pool.append(last)


def test_strings_that_leave_a_list_are_freed_once():
    rng, first = np.random.default_rng(1), np.zeros(4, np.int64)
    runs = (shuffling_a_list(None, first, rng) for _ in range(3000))
    slow = [int(next(itertools.islice(run, 5, None)) @ [8, 4, 2, 1]) for run in runs]
    fast = strings_after(dl.CustomAlgorithm(shuffling_a_list), RUGGED, [5], start="zeros", seed=1)
    assert_same_law(slow, fast[:, 0].tolist())


AFTER_A_GENERATOR = """
import numba, numpy as np, driftlab as dl
from numba.core.runtime import rtsys

def summing(f, x, rng):
    pool = [x]
    while True:
        yield pool[-1]
        pool = [np.sort(dl.plain.flip_each_bit(one, rng)) for one in pool + pool[:1]][-4:]
        pool[0][np.sum(x) % 2] = f(pool[-1]) > x.sum()

algorithm = dl.CustomAlgorithm(summing)
dl.runtimes(algorithm, dl.OneMax(70), budget=200, workers=2, seed=1)
counts = rtsys.get_allocation_stats()
print(counts.mi_alloc > 10**4, counts.mi_alloc - counts.mi_free)
print(dl.Custom(np.sum, 20).fitness([1] * 20), numba.njit(lambda x: np.sort(x)[0])(np.array([3, 2])))
"""


def test_a_generator_frees_all_it_made_and_leaves_later_code_intact():
    result = subprocess.run(
        [sys.executable, "-c", AFTER_A_GENERATOR],
        env=os.environ | {"NUMBA_NRT_STATS": "1"},
        capture_output=True,
        text=True,
    )
    assert result.stdout == "True 0\n20.0 2\n", result.stderr


@pytest.mark.parametrize("n", [1, 63, 64, 65, 128, 200])
def test_f_and_yield_see_every_bit_of_a_string(n):
    def scattering(f, x, rng):
        while True:
            yield x, {"value": f(x)}
            f(1 - x)
            x = x ^ (rng.random(len(x)) < rng.random())

    weights = np.arange(1, n + 1) ** 2
    paths = dl.trajectories(
        dl.CustomAlgorithm(scattering), dl.Linear(weights), times=range(30), observe=["value", "bits"], seed=n
    )
    assert np.array_equal(paths["value"], paths["bits"] @ weights)
    assert np.array_equal(paths["value"], paths.fitness)
    assert (paths["bits"][:, 1:] != paths["bits"][:, :-1]).any(axis=(0, 1)).all()


@pytest.mark.parametrize("stray", [-1, 2, 256, 257])
def test_a_stray_entry_is_found_wherever_it_stands(stray):
    def spoiling(f, x, rng, place, stray):
        yield x
        x[place] = stray
        f(x)

    for place, start in itertools.product([0, 63, 64, 99], ["zeros", "ones"]):
        algorithm = dl.CustomAlgorithm(spoiling, place=place, stray=stray)
        with pytest.raises(ValueError, match="only zeros and ones"):
            dl.runtimes(algorithm, dl.OneMax(100), start=start, until=101, runs=1)


def test_under_noise_f_sees_one_uniform_bit_flipped():
    def watching(f, x, rng):
        while True:
            f(dl.plain.flip_each_bit(x, rng, 2))
            yield x, {"seen": f(x)}

    noisy = dl.PriorNoise(dl.Linear([1, 2, 4]), 0.3)
    paths = dl.trajectories(
        dl.CustomAlgorithm(watching), noisy, times=[2], start="101", runs=20_000, observe="seen", seed=1
    )
    assert_follows_law(np.asarray(paths["seen"], int)[:, 0], np.array([0, 0.1, 0, 0, 0.1, 0.7, 0, 0.1]))


def test_crossover_tosses_a_fair_coin_for_every_bit():
    def crossing(f, x, rng):
        while True:
            yield dl.plain.uniform_crossover(x, 1 - x, rng)

    paths = dl.trajectories(
        dl.CustomAlgorithm(crossing), dl.OneMax(100), times=[0], start=0, runs=20_000, observe="bits", seed=1
    )
    for places in ([0, 1, 2, 3], [46, 47, 48, 49], [0, 48, 96, 99]):
        assert_follows_law(np.asarray(paths["bits"])[:, 0, places] @ [8, 4, 2, 1], np.full(16, 1 / 16))


def test_a_sweep_is_stored_by_the_code_and_its_parameters(tmp_path):
    def sweep(generator, **parameters):
        def model(n):
            return dl.CustomAlgorithm(generator, **parameters), dl.OneMax(n)

        return dl.sweep(model, {"n": [8]}, seed=1, store=tmp_path)

    pd.testing.assert_frame_equal(sweep(one_plus_lambda, lam=2), sweep(one_plus_lambda, lam=2))
    assert len(list(tmp_path.glob("*.parquet"))) == 1
    sweep(one_plus_lambda, lam=3)
    sweep(plain.one_comma_lambda_ea, lam=3)
    assert len(list(tmp_path.glob("*.parquet"))) == 3


def misbehaving(f, x, rng, fault):
    yield x
    if fault == "raises":
        raise RuntimeError("no idea")
    if fault == "reads past":
        x[0] = x[len(x)]
    if fault == "pops":
        empty = [1][:0]
        x[0] = empty[3]
    if fault == "short":
        yield x[1:]
    if fault == "twos":
        f(x + 2)
    if fault == "divides":
        x[0] = 1 // (x[0] - x[0])
    while fault == "evaluates":
        f(x)
    while fault == "idles":
        yield x


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("raises", "iteration 1 of run 0.*no idea"),
        ("reads past", "IndexError"),
        ("pops", "IndexError"),
        ("short", "must have n bits"),
        ("twos", "only zeros and ones"),
        ("divides", "ZeroDivisionError"),
        ("evaluates", "ten million evaluations without a yield"),
    ],
)
def test_a_fault_at_run_time_is_named(fault, message):
    with pytest.raises(ValueError, match=message):
        dl.runtimes(dl.CustomAlgorithm(misbehaving, fault=fault), RUGGED, start="zeros", runs=1)


def test_returning_is_being_stuck_and_endless_evaluating_meets_its_budget():
    options = {"start": "zeros", "runs": 2, "max_evaluations": 1000}
    assert set(dl.runtimes(dl.CustomAlgorithm(misbehaving, fault=""), RUGGED, **options).status) == {"stuck"}
    endless = dl.runtimes(dl.CustomAlgorithm(misbehaving, fault="evaluates"), RUGGED, **options)
    assert set(endless.status) == {"budget"}
    assert np.asarray(endless.evaluations).tolist() == [1000, 1000]


def test_ctrl_c_ends_it():
    idle = dl.CustomAlgorithm(misbehaving, fault="idles")
    dl.runtimes(idle, RUGGED, start="zeros", budget=1)
    timer = threading.Timer(0.2, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        dl.runtimes(idle, RUGGED, start="zeros", budget=10**15)


def prints_a_set(f, x, rng):
    yield x
    sorted({object()})


def unseeded(f, x, rng):
    yield x ^ np.random.randint(2)  # noqa: NPY002


def splices(f, x, rng):
    pool = [x, x]
    pool[:1] = [x, x]
    yield x


def yields_a_number(f, x, rng):
    yield f(x)


@pytest.mark.parametrize(
    ("generator", "parameters", "message"),
    [
        (lambda f, x, rng: x, {}, "must be a function that yields"),
        (one_plus_lambda, {}, "missing a required argument: 'lam'"),
        (one_plus_lambda, {"lam": 2, "mu": 3}, "unexpected keyword argument 'mu'"),
        (one_plus_lambda, {"lam": object()}, "lam must be a number"),
        (prints_a_set, {}, "prints_a_set cannot be compiled"),
        (unseeded, {}, "draw from rng"),
        (splices, {}, "build a new list"),
        (yields_a_number, {}, "one string"),
    ],
)
def test_what_cannot_run_is_refused_at_once(generator, parameters, message):
    with pytest.raises(TypeError, match=message):
        dl.CustomAlgorithm(generator, **parameters)
