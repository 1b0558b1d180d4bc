"""`runtimes` and `trajectories`: check the arguments, run the loop, wrap the results."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from driftlab.algorithms.base import Algorithm, require_model, started
from driftlab.algorithms.custom import CustomAlgorithm
from driftlab.landscapes.base import Landscape
from driftlab.landscapes.points import is_bit_string
from driftlab.landscapes.starts import read_start
from driftlab.landscapes.targets import Until, read_until
from driftlab.machinery.arguments import MAX_COUNT, Integers, Mask, fits_in_memory, integer, time_points
from driftlab.machinery.driver import Worker, compiled_worker, drive, worker_count
from driftlab.machinery.measured.arrays import observed
from driftlab.machinery.measured.origins import UNITS
from driftlab.machinery.schedule import Schedule
from driftlab.machinery.streams import Seed, checked_seed, stream
from driftlab.simulation.callbacks import generator_worker
from driftlab.simulation.loop import (
    COUNT_SHIFT,
    OUT_OF_BUDGET,
    STRING_SHIFT,
    STUCK,
    THRESHOLD_BIT,
    Goal,
    Job,
    Ledger,
    NoStrings,
    Runaway,
    Strings,
    advance,
)
from driftlab.simulation.recording import EVALUATIONS, ITERATION, Observation, Recorder
from driftlab.simulation.results import Runtimes, Trajectories

DEFAULT_RUNS = 100
DEFAULT_BUDGET = 10**8
#: Offspring without a success, after which generations that grow have run away.
PATIENCE = 10**8
BYTES_PER_WORKER_AND_BIT = 10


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
    :param max_evaluations: a cap on evaluations as well, the initial points included. Left out, an algorithm
        whose generations grow while they fail is cut off after 10^8 offspring without a success.
    :param start: "uniform", "zeros", "ones", a bit string, a number of ones, or `zeros(k)`.
    :param until: in place of the optimum, a fitness to reach, the name of a set, a bit string, `zeros(k)`,
        or a list of these.
    :param observe: observables to record at the end of each run.
    :param seed: a whole number, or a tuple like `(1, "label")` for an independent stream.
        Run i depends on the seed and on i alone. Left out, a fresh one is drawn and kept in the result.
    :param workers: threads to use; by default one per core that the process may use.
    """
    return run_to_target(
        algorithm, landscape, runs, budget, max_evaluations, start, until, observe, seed, workers
    )[0]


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
    events: int = 0,
) -> tuple[Runtimes, Recorder]:
    require_model(algorithm, landscape)
    target = read_until("optimum" if until is None else until, landscape)
    budget = integer("budget", budget)
    observation, seed = Observation(observe, algorithm, landscape), checked_seed(seed)
    goal = _goal(target, landscape, budget)
    if max_evaluations is not None:
        goal = goal._replace(
            max_evaluations=integer("max_evaluations", max_evaluations, least=1), patience=MAX_COUNT
        )
    recorder = observation.recorder(integer("runs", runs, least=1), np.array([budget]), events=events)
    job = _simulate(algorithm, landscape, start, goal, recorder, seed, workers)

    endings, at_end = job.ledger.endings, observation.collect(job.recorder, 0)
    for unit in at_end.keys() & UNITS:
        at_end[unit][:] = getattr(job.ledger, unit)  # of a stuck run, up to its last move
    return Runtimes(
        algorithm,
        landscape,
        seed,
        at_end,
        observed(job.ledger.iterations, "runtime", "iterations", cut_off=endings <= 0),
        observed(job.ledger.evaluations, "runtime", "evaluations", cut_off=endings <= 0),
        np.array(["stuck", "budget", "reached"])[np.sign(endings - OUT_OF_BUDGET) + 1],
        _reached(np.maximum(endings, 0), target, landscape),
    ), recorder


def trajectories(
    algorithm: Algorithm,
    landscape: Landscape,
    *,
    times: ArrayLike,
    unit: str = "iterations",
    runs: int = DEFAULT_RUNS,
    start: Any = None,
    until: Any = None,
    observe: Sequence[str] = (),
    seed: Seed | None = None,
    workers: int | None = None,
) -> Trajectories:
    """Simulate independent runs, and record their fitness after each of `times` iterations.

    With `unit="evaluations"`, `times` count those, and a run shows its last complete iteration.

    Runs go on past the optimum. With `until`, a run stops there and keeps its last values.
    `observe` adds "ones", "zeros", "evaluations", "iterations", "bits", or any of `landscape.observables` and
    `algorithm.observables`.
    The other options are those of `runtimes`, and the same seed gives the same runs.
    """
    require_model(algorithm, landscape)
    given = time_points(times)
    asked, clock = on_the_clock(given, unit, algorithm, landscape)
    names = Observation(observe, algorithm, landscape).names
    if clock == EVALUATIONS and "evaluations" in names:
        raise ValueError(
            'with unit="evaluations", the times of this algorithm are its evaluations; observe "iterations"'
        )
    if not names:
        landscape.require_values('trajectories, unless given something like observe=["ones"],')
    observation = Observation(
        names if landscape.without_values else ["fitness", *names], algorithm, landscape
    )
    schedule = Schedule(asked, runs, observation.bytes_per_slot)
    ordered = schedule.ordered
    target = Until() if until is None else read_until(until, landscape)
    seed = checked_seed(seed)
    goal = _goal(target, landscape, int(ordered[-1]))._replace(must_last=True)
    if clock == EVALUATIONS:
        goal = goal._replace(
            budget=goal.budget + DEFAULT_BUDGET, max_evaluations=goal.budget, patience=MAX_COUNT
        )
    recorder = observation.recorder(integer("runs", runs, least=1), ordered, clock=clock)
    try:
        job = _simulate(algorithm, landscape, start, goal, recorder, seed, workers)
    except Runaway:
        raise ValueError(
            f"{algorithm!r} cannot reach time {ordered[-1]:,} on {landscape!r}: its generations grow while they fail, "
            f'and a run made {PATIENCE:,} offspring without a success. Give until="optimum", or a fitness at which '
            "it stalls, or earlier times"
        ) from None
    if clock == EVALUATIONS and (job.ledger.iterations == goal.budget).any():
        raise ValueError(
            f"{algorithm!r} made fewer than {ordered[-1]:,} evaluations in {goal.budget:,} iterations"
        )
    recorded = observation.collect(job.recorder, schedule.columns)
    paths = Trajectories(algorithm, landscape, seed, recorded, given, unit)
    if clock == ITERATION and recorded.keys() & UNITS:
        _count_on_while_stuck(paths, asked, job.ledger)
    return paths


def on_the_clock(
    times: Integers, unit: str, algorithm: Algorithm, landscape: Landscape
) -> tuple[Integers, int]:
    """The times for a recorder, and its clock. Evaluations become iterations where all of those cost the same."""
    if unit == "evaluations" and algorithm.evaluations_per_iteration(landscape) is None:
        started(times - algorithm.first_evaluations(), algorithm)
        return times, EVALUATIONS
    return started(algorithm.iterations_within(times, unit, landscape), algorithm), ITERATION


def _goal(target: Until, landscape: Landscape, budget: int) -> Goal:
    set_mask = sum(1 << index for index, name in enumerate(landscape.sets) if name in target.sets)
    counts, rows = _counts_and_rows(target)
    strings = Strings(
        np.array(list(counts.values()), np.int64),
        np.array(list(rows.values()), np.uint8).reshape(-1, landscape.n),
    )
    ends = strings if target.strings else NoStrings()
    return Goal(set_mask, target.threshold, ends, budget, MAX_COUNT, PATIENCE, must_last=False)


def _counts_and_rows(target: Until) -> tuple[dict[str, Any], dict[str, Any]]:
    rows = {name: one.bits for name, one in target.strings if is_bit_string(name)}
    return {name: one.ones for name, one in target.strings if name not in rows}, rows


def _reached(endings: Integers, target: Until, landscape: Landscape) -> dict[str, Mask]:
    reached = {name: endings & 1 << landscape.sets.index(name) != 0 for name in target.sets}
    if target.threshold < math.inf:
        reached["fitness"] = endings & THRESHOLD_BIT != 0
    numbers = endings % (1 << STRING_SHIFT) >> COUNT_SHIFT, endings >> STRING_SHIFT
    for names, met in zip(_counts_and_rows(target), numbers, strict=True):
        reached |= {name: met == number for number, name in enumerate(names, 1)}
    return reached


def _simulate(
    algorithm: Algorithm,
    landscape: Landscape,
    start: Any,
    goal: Goal,
    recorder: Recorder,
    seed: Seed,
    workers: int | None,
) -> Job:
    runs = len(recorder.strings)
    workers = worker_count(workers, runs)
    per_worker = landscape.n * BYTES_PER_WORKER_AND_BIT + algorithm.population_bytes(landscape)
    fits_in_memory(f"{algorithm!r} with workers={workers} at n={landscape.n}", workers * per_worker)
    job = Job(read_start(start, landscape), goal, recorder, Ledger(*np.zeros((3, runs), np.int64)))

    def new_worker(cursor: Integers) -> Worker:
        if isinstance(algorithm, CustomAlgorithm):
            return generator_worker(algorithm, landscape, seed, cursor, job)
        return compiled_worker(
            advance, algorithm.kernel(landscape), landscape.kernel(), stream(seed), cursor, job
        )

    drive(new_worker, runs, workers, description=f"{runs} runs of {algorithm.label}", duration=goal.budget)
    return job


def _count_on_while_stuck(paths: Trajectories, times: Integers, ledger: Ledger) -> None:
    """The loop leaves a stuck run early, but the algorithm would go on."""
    stuck = np.flatnonzero(ledger.endings == STUCK)
    later = np.maximum(times - ledger.iterations[stuck, None], 0)
    iterations, evaluations = paths.algorithm.spent_after_last_move(later, paths.landscape.n)
    total = ledger.evaluations[stuck, None] + evaluations + iterations * paths.landscape.dynamic
    totals = {"iterations": ledger.iterations[stuck, None] + iterations, "evaluations": total}
    for unit in totals.keys() & paths.observed:
        paths.observed[unit][stuck] = np.where(later > 0, totals[unit], paths.observed[unit][stuck])
