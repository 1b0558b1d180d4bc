"""Two views of a set of runs: the time to each fitness, and the share that is still running."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from driftlab.machinery.arguments import Floats, choice, instance, numeric, quoted, vector
from driftlab.machinery.measured.intervals import of_share
from driftlab.machinery.measured.origins import UNITS
from driftlab.plot.looks import PALETTE, colour
from driftlab.plot.marks import band
from driftlab.simulation.improvements import Improvements
from driftlab.simulation.results import Runtimes, student_interval

MOST_TARGETS = 200
MOST_STEPS = 2000
CUT_OFF: dict[str, Any] = {"marker": ">", "linestyle": "", "markersize": 7}


def fixed_target(
    results: Any,
    *,
    targets: ArrayLike | None = None,
    unit: str = "evaluations",
    log: str = "",
    ax: Axes | None = None,
) -> Axes:
    """The mean time to reach each fitness, with its 95% interval as a band.

    :param results: what `improvements` returned, a list of such, or a dictionary of them by label.
    :param targets: by default up to 200 of the fitness values that the runs passed.
    :param unit: "evaluations" or "iterations".
    :param log: the axes to make logarithmic: "x", "y" or "xy".

    Where some runs fell short there is no mean. Dots then show the expected running time with restarts (ERT):
    the time that all runs `spent`, divided by the number that arrived.
    """
    unit, log = choice("unit", unit, UNITS), choice("log", log, ["", "x", "y", "xy"])
    curves = list(_curves(results))
    for _, result, _ in curves:
        instance("each result", result, Improvements, "improvements(RLS(), OneMax(n=100))")
    given = None if targets is None else np.unique(vector("targets", np.atleast_1d(targets)))
    ax = plt.subplots()[1] if ax is None else ax
    restarts = False
    for label, result, shade in curves:
        levels = _passed_levels(result) if given is None else given
        times = np.asarray(result.hitting_times(levels, unit=unit))
        missed = np.isnan(times)
        arrived = (~missed).sum(axis=0)
        spent = np.where(missed, np.asarray(result.spent(unit=unit))[:, None], times).sum(axis=0)
        whole, partly = arrived == len(result), (arrived > 0) & (arrived < len(result))
        marker = "o" if whole.sum() == 1 else ""
        ax.plot(levels[whole], spent[whole] / len(result), color=shade, label=label, marker=marker)
        if len(result) > 1:
            low, high = student_interval(times[:, whole], 0.95)
            band(ax, levels[whole], np.maximum(low, times[:, whole].min(axis=0)), high, color=shade)
        if partly.any():
            restarts = True
            ax.plot(levels[partly], spent[partly] / arrived[partly], ".", color=shade)
    if restarts:
        ax.plot([], [], ".", color=PALETTE["grey"], label="some runs fell short: ERT")
    return _finish(ax, "target fitness", f"mean {unit}", log)


def survival(results: Any, *, unit: str = "iterations", log: str = "", ax: Axes | None = None) -> Axes:
    """The share of runs still short of their target over time, with a pointwise 95% band (Clopper–Pearson).

    :param results: what `runtimes`, `improvements` or `sample_runtimes` returned, a list of such, or a
        dictionary of them by label.
    :param unit: "iterations" or "evaluations".
    :param log: the axes to make logarithmic: "x", "y" or "xy".

    A curve ends in a triangle where a run was first cut off, since nothing is known beyond. Stuck runs never finish.
    """
    unit, log = choice("unit", unit, UNITS), choice("log", log, ["", "x", "y", "xy"])
    curves = [(label, *_endings(result, unit), shade) for label, result, shade in _curves(results)]
    ax = plt.subplots()[1] if ax is None else ax
    last = max(seen if seen < np.inf else ends[ends < np.inf].max(initial=1) for _, ends, seen, _ in curves)
    for label, ends, seen, shade in curves:
        end = seen if seen < np.inf else ends[-1] if ends[-1] < np.inf else 1.05 * last
        times = np.unique([0, *_thinned(ends[ends <= end]), end])
        left = ends.size - np.searchsorted(ends, times, side="right")
        low, high = of_share(left / ends.size, ends.size, 0.05)
        ax.step(times, left / ends.size, where="post", color=shade, label=label)
        band(ax, times, low, high, step="post", color=shade)
        if seen < np.inf:
            ax.plot(end, left[-1] / ends.size, color=shade, **CUT_OFF)
    if any(seen < np.inf for _, _, seen, _ in curves):
        ax.plot([], [], color=PALETTE["grey"], label="runs cut off", **CUT_OFF)
    _finish(ax, unit, "share of runs unfinished", log)
    ax.set_ylim((0.5 / max(ends.size for _, ends, _, _ in curves), 1.2) if "y" in log else (0, 1.03))
    return ax


def _curves(results: Any) -> Iterator[tuple[str, Any, str]]:
    """Each result with its label and colour: its algorithm's, if that tells it from the others."""
    many = isinstance(results, list | tuple) and not any(map(np.isscalar, results))
    listed = list(results.values() if isinstance(results, Mapping) else results if many else [results])
    if not listed:
        raise ValueError(f"there are no runs to draw in {quoted(results)}")
    runs = [result.runtimes if isinstance(result, Improvements) else result for result in listed]
    labels = ["runs"] if len(runs) == 1 else [f"runs {number}" for number in range(1, len(runs) + 1)]
    shades: list[str] = []
    if all(isinstance(one, Runtimes) for one in runs):
        namings = (
            [one.algorithm.label for one in runs],
            [repr(one.algorithm) for one in runs],
            [repr(one.landscape) for one in runs],
            [f"{one.algorithm!r} on {one.landscape!r}" for one in runs],
        )
        labels = next((names for names in namings if len(set(names)) == len(runs)), labels)
        shades = [colour(one.algorithm) for one in runs]
    if isinstance(results, Mapping):
        labels = [str(name).replace("$", r"\$") for name in results]
    palette = shades if len(set(shades)) == len(runs) else itertools.cycle(PALETTE.values())
    return zip(labels, listed, palette, strict=False)


def _passed_levels(result: Improvements) -> Floats:
    levels = np.unique(result.to_frame()["fitness"])
    levels = levels[np.isfinite(levels)]
    if not levels.size:
        raise ValueError(f"no run on {result.runtimes.landscape!r} had a finite fitness")
    return levels[np.linspace(0, levels.size - 1, min(levels.size, MOST_TARGETS)).round().astype(int)]


def _endings(result: Any, unit: str) -> tuple[Floats, float]:
    """The runtimes in order, infinite for unfinished runs, and the time up to which all runs were seen."""
    runs = result.runtimes if isinstance(result, Improvements) else result
    if isinstance(runs, Runtimes):
        times = np.asarray(getattr(runs, unit), float)
        return np.sort(np.where(runs.finished, times, np.inf)), times[runs.status == "budget"].min(
            initial=np.inf
        )
    times = numeric("each result, unless it is from runtimes() or improvements(),", runs, finite=False)
    if times.ndim != 1 or not times.size or times.min() < 0:
        raise ValueError(f"runtimes must be a flat list of numbers from 0 on, not {quoted(runs)}")
    return np.sort(times), np.inf


def _thinned(ends: Floats) -> Floats:
    """Enough steps for the eye, also in the tail on a logarithmic axis."""
    if ends.size <= MOST_STEPS:
        return ends
    from_the_end = [space(1, ends.size, MOST_STEPS // 2) for space in (np.linspace, np.geomspace)]
    return ends[-np.concatenate(from_the_end).round().astype(int)]


def _finish(ax: Axes, xlabel: str, ylabel: str, log: str) -> Axes:
    ax.set(xlabel=xlabel, ylabel=ylabel, **{f"{axis}scale": "log" for axis in log})
    ax.legend()
    return ax
