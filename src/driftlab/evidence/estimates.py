"""Evidence: exact values, or estimates whose intervals the judge asks for at the level it needs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from driftlab.arguments import Floats, numeric, quoted
from driftlab.simulation.results import Runtimes


class Evidence(ABC):
    """A value for each case."""

    value: Floats
    simulated: bool

    @abstractmethod
    def interval(self, alpha: float) -> tuple[Floats, Floats]:
        """Limits that miss the truth with probability at most `alpha`, case by case."""


@dataclass(frozen=True, eq=False)
class Exact(Evidence):
    value: Floats
    simulated = False

    def interval(self, alpha: float) -> tuple[Floats, Floats]:
        return self.value, self.value


@dataclass(frozen=True, eq=False)
class Mean(Evidence):
    value: Floats
    deviation: Floats
    count: Any
    #: How far one sample can move the total, as far as is known.
    span: Floats
    #: Where samples were cut off, so that the mean is only known from below.
    censored: Any = False
    simulated = True

    def interval(self, alpha: float) -> tuple[Floats, Floats]:
        """Student's interval, widened as in Bernstein's inequality.

        An outcome rarer than ln(2/alpha) in `count` may be missing from the sample altogether, and skew
        spoils Student's interval long before the levels used here. The second term allows for both.
        """
        from scipy.special import stdtrit

        student = -stdtrit(self.count - 1, alpha / 2) * self.deviation / np.sqrt(self.count)
        unseen = np.where(self.span > 0, self.span, 1) * np.log(2 / alpha) / self.count
        half = np.where(self.count > 1, student + unseen, np.inf)
        return self.value - half, np.where(self.censored, np.inf, self.value + half)


@dataclass(frozen=True, eq=False)
class Share(Evidence):
    value: Floats
    count: int
    simulated = True

    def interval(self, alpha: float) -> tuple[Floats, Floats]:
        """Clopper and Pearson's interval, which is exact."""
        from scipy.special import betaincinv

        hits = np.rint(self.value * self.count)
        low = betaincinv(hits, self.count - hits + 1, alpha / 2)
        high = 1 - betaincinv(self.count - hits, hits + 1, alpha / 2)
        return np.where(hits > 0, low, 0.0), np.where(hits < self.count, high, 1.0)


def mean_of(samples: Any, *, span: Any = 0) -> Evidence:
    """The expected value behind independent samples.

    `samples` is an array with a row per run (and a column per case), a result of `runtimes`, or a list of such
    results. Unfinished runs leave the mean known from below only. Where an outcome far from the rest may be too
    rare to have been sampled, give its distance from them as `span`.
    """
    if isinstance(samples, list | tuple) and samples and all(isinstance(one, Runtimes) for one in samples):
        cases = [_mean_of_array(one.iterations, span, not one.finished.all()) for one in samples]
        return Mean(*(np.array([vars(case)[field] for case in cases]) for field in vars(cases[0])))
    if isinstance(samples, Runtimes):
        return _mean_of_array(samples.iterations, span, not samples.finished.all())
    return _mean_of_array(samples, span, False)


def _mean_of_array(samples: Any, span: Any, censored: bool) -> Mean:
    array = _rows_of_runs("samples", samples)
    deviation = array.std(axis=0, ddof=min(1, len(array) - 1))
    seen = np.ptp(array, axis=0)
    return Mean(array.mean(axis=0), deviation, len(array), np.maximum(seen, numeric("span", span)), censored)


def share_of(events: Any) -> Evidence:
    """The probability of an event, from booleans with a row per run (and a column per case)."""
    array = _rows_of_runs("events", events)
    if not np.isin(array, (0, 1)).all():
        raise ValueError(f"events must be true or false, not {quoted(events)}")
    return Share(array.mean(axis=0), len(array))


def _rows_of_runs(name: str, values: Any) -> Floats:
    array = numeric(name, values)
    if array.ndim == 0 or array.size == 0:
        raise ValueError(f"{name} must have a row for each run, not {quoted(values)}")
    return array


def as_evidence(name: str, values: Any) -> Evidence:
    if isinstance(values, Evidence):
        return values
    first = values[0] if isinstance(values, list | tuple) and values else values
    return mean_of(values) if isinstance(first, Runtimes) else Exact(numeric(name, values, finite=False))
