"""The rows that one cell of a sweep contributes, by simulation and by its chain."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from driftlab.algorithms.base import Algorithm
from driftlab.exact.chain import MarkovChain
from driftlab.exact.models import markov_chain
from driftlab.landscapes.base import Landscape
from driftlab.machinery.arguments import Floats, Integers, quoted
from driftlab.simulation.results import student_interval
from driftlab.simulation.simulate import runtimes, trajectories

Row = dict[str, Any]
Model = tuple[Algorithm, Landscape] | MarkovChain

STATISTICS = ("mean", "low", "high", "std", "log10_mean", "runs", "finished", "restricted_mean", "span")
CONFIDENCE = 0.95
#: The options on which an exact answer depends.
FOR_CHAINS = ("start", "until", "cost")


@contextmanager
def noted_in_errors(cell: Row, whole: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        error.add_note(f"in the cell {quoted(cell)} of the {whole}")
        raise


def simulated_rows(model: Model, times: Integers | None, unit: str, options: Row) -> list[Row]:
    if isinstance(model, MarkovChain):
        drawn = np.asarray(model.sample_runtimes(unit=unit, **options))
        with np.errstate(invalid="ignore"):
            return [_summary(drawn, int(np.isfinite(drawn).sum()))]
    algorithm, landscape = model
    if times is None:
        runs = runtimes(algorithm, landscape, **options)
        return [_summary(np.asarray(getattr(runs, unit), float), int(runs.finished.sum()))]
    fitness = np.asarray(trajectories(algorithm, landscape, times=times, unit=unit, **options).fitness)
    return [{"t": t, **_summary(column, len(column))} for t, column in zip(times, fitness.T, strict=True)]


def chain_of(model: Model) -> MarkovChain:
    return model if isinstance(model, MarkovChain) else markov_chain(*model)


def exact_rows(model: Model, times: Integers | None, unit: str, options: Row) -> list[Row]:
    chain = chain_of(model)
    question = {"unit": unit} | {name: options[name] for name in options.keys() & FOR_CHAINS}
    if times is None:
        try:
            mean = float(chain.expected_runtime(**question))
        except OverflowError:
            mean = math.nan
        return [{"mean": mean, "log10_mean": float(chain.log10_expected_runtime(**question))}]
    means, variances = map(np.asarray, chain.fitness_moments(times, **question))
    return [
        {"t": t, "mean": mean, "std": math.sqrt(variance), "log10_mean": _log10(mean)}
        for t, mean, variance in zip(times, means, variances, strict=True)
    ]


def _summary(samples: Floats, finished: int) -> Row:
    row: Row = {
        "runs": samples.size,
        "finished": finished,
        "restricted_mean": samples.mean(),
        "std": samples.std(ddof=1) if samples.size > 1 else math.nan,
        "span": np.ptp(samples),
    }
    if finished == samples.size:
        row["low"], row["high"] = student_interval(samples, CONFIDENCE)
        row["mean"], row["log10_mean"] = samples.mean(), _log10(samples.mean())
    return row


def _log10(value: float) -> float:
    return math.log10(value) if value > 0 else -math.inf if value == 0 else math.nan
