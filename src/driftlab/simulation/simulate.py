"""`runtimes` and `trajectories`: check the arguments, run the loop, wrap the results."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from driftlab.algorithms.base import Algorithm, require_model
from driftlab.arguments import MAX_COUNT, Integers, fits_in_memory, integer, time_points
from driftlab.landscapes.base import Landscape, Until, read_until
from driftlab.landscapes.starts import read_start
from driftlab.simulation.loop import OUT_OF_BUDGET, THRESHOLD_BIT, Goal, Job, Ledger
from driftlab.simulation.recording import Observation
from driftlab.simulation.results import Runtimes, Trajectories
from driftlab.simulation.workers import run_job
from driftlab.streams import Seed, checked_seed
from driftlab.teams import worker_count

DEFAULT_RUNS = 100
DEFAULT_BUDGET = 10**8
BYTES_PER_RUN = 64
BYTES_PER_WORKER_AND_BIT = 10

Runner = Callable[[Algorithm, Landscape, Seed, Job, int], None]


def runtimes(
    algorithm: Algorithm,
    landscape: Landscape,
    *,
    runs: int = DEFAULT_RUNS,
    budget: int = DEFAULT_BUDGET,
    max_evaluations: int | None = None,
    start: Any = None,
    until: Any = None,
    observe: Sequence[str] = (),
    seed: Seed | None = None,
    workers: int | None = None,
) -> Runtimes:
    """Simulate independent runs, each until it holds an optimum.

    :param budget: the most iterations that a run may take.
    :param max_evaluations: a cap on evaluations as well, the initial points included.
    :param start: "uniform", "zeros", "ones", a bit string, a number of ones, or `zeros(k)`.
    :param until: in place of the optimum, a fitness to reach, the name of a set, or a list of these.
    :param observe: observables to record at the end of each run.
    :param seed: a whole number, or a tuple like `(1, "label")` for an independent stream.
        Run i depends on the seed and on i alone. Left out, a fresh one is drawn and kept in the result.
    :param workers: threads to use; by default one per core.
    """
    return run_to_target(
        algorithm, landscape, runs, budget, max_evaluations, start, until, observe, seed, workers, run_job
    )


def run_to_target(
    algorithm: Algorithm,
    landscape: Landscape,
    runs: int,
    budget: int,
    max_evaluations: int | None,
    start: Any,
    until: Any,
    observe: Sequence[str],
    seed: Seed | None,
    workers: int | None,
    runner: Runner,
) -> Runtimes:
    require_model(algorithm, landscape)
    target = read_until("optimum" if until is None else until, landscape)
    budget = integer("budget", budget)
    cap = MAX_COUNT if max_evaluations is None else integer("max_evaluations", max_evaluations, least=1)
    observation, seed = Observation(observe, algorithm, landscape), checked_seed(seed)
    goal = _goal(target, landscape, budget, cap)
    job = _simulate(
        algorithm, landscape, runs, start, goal, observation, np.array([budget]), seed, workers, runner
    )

    endings = job.ledger.endings
    bits = {name: 1 << landscape.sets.index(name) for name in target.sets}
    if target.threshold < math.inf:
        bits["fitness"] = THRESHOLD_BIT
    return Runtimes(
        algorithm,
        landscape,
        seed,
        observation.collect(job.recorder, 0),
        job.ledger.iterations,
        job.ledger.evaluations,
        np.array(["stuck", "budget", "reached"])[np.sign(endings - OUT_OF_BUDGET) + 1],
        {name: (endings > 0) & (endings & bit != 0) for name, bit in bits.items()},
    )


def trajectories(
    algorithm: Algorithm,
    landscape: Landscape,
    *,
    times: ArrayLike,
    runs: int = DEFAULT_RUNS,
    start: Any = None,
    until: Any = None,
    observe: Sequence[str] = (),
    seed: Seed | None = None,
    workers: int | None = None,
) -> Trajectories:
    """Simulate independent runs, and record their fitness after each of `times` iterations.

    Runs go on past the optimum. With `until`, a run stops there and keeps its last values.
    `observe` adds "ones", "zeros", "evaluations", "bits", or any of `landscape.observables` and
    `algorithm.observables`.
    The other options are those of `runtimes`, and the same seed gives the same runs.
    """
    require_model(algorithm, landscape)
    asked = time_points(times)
    names = Observation(observe, algorithm, landscape).names
    if not names:
        landscape.require_values('trajectories, unless given something like observe=["ones"],')
    observation = Observation(
        names if landscape.without_values else ["fitness", *names], algorithm, landscape
    )
    ordered, slots = np.unique(asked, return_inverse=True)
    in_order = np.array_equal(ordered, asked)
    if not in_order:
        size = integer("runs", runs, least=1) * (asked.size + ordered.size) * observation.bytes_per_slot
        fits_in_memory(f"runs={runs} at {asked.size} times", size)
    target = Until(()) if until is None else read_until(until, landscape)
    seed = checked_seed(seed)
    goal = _goal(target, landscape, int(ordered[-1]), MAX_COUNT)
    job = _simulate(algorithm, landscape, runs, start, goal, observation, ordered, seed, workers)
    observed = observation.collect(job.recorder, slice(None) if in_order else slots)
    return Trajectories(algorithm, landscape, seed, observed, asked)


def _goal(target: Until, landscape: Landscape, budget: int, max_evaluations: int) -> Goal:
    set_mask = sum(1 << index for index, name in enumerate(landscape.sets) if name in target.sets)
    return Goal(set_mask, target.threshold, budget, max_evaluations)


def _simulate(
    algorithm: Algorithm,
    landscape: Landscape,
    runs: int,
    start: Any,
    goal: Goal,
    observation: Observation,
    times: Integers,
    seed: Seed,
    workers: int | None,
    runner: Runner = run_job,
) -> Job:
    runs = integer("runs", runs, least=1)
    workers = worker_count(workers, runs)
    first = read_start(landscape.default_start if start is None else start, landscape.n)
    fits_in_memory(
        f"runs={runs}" + (f" at {times.size} times" if times.size > 1 else ""),
        runs * (BYTES_PER_RUN + times.size * observation.bytes_per_slot),
    )
    per_worker = landscape.n * BYTES_PER_WORKER_AND_BIT + algorithm.population_bytes(landscape)
    fits_in_memory(f"{algorithm!r} with workers={workers} at n={landscape.n}", workers * per_worker)
    ledger = Ledger(np.zeros(runs, np.int64), np.zeros(runs, np.int64), np.zeros(runs, np.int32))
    job = Job(first, goal, observation.recorder(runs, times), ledger)
    runner(algorithm, landscape, seed, job, workers)
    return job
