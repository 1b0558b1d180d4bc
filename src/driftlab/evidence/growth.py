"""`growth`: how a runtime grows with the size."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from driftlab.evidence.estimates import as_evidence
from driftlab.machinery.arguments import Floats, choice, instance, numeric, probability, quoted, vector
from driftlab.machinery.measured.origins import SIMULATED, UNITS
from driftlab.simulation.results import Runtimes

if TYPE_CHECKING:
    import pandas as pd

#: The natural logarithm of each default law.
LOG_LAWS: dict[str, Callable[[Floats], Any]] = {
    "1": np.zeros_like,
    "ln n": lambda n: np.log(np.log(n)),
    "√n": lambda n: np.log(n) / 2,
    "n": np.log,
    "n ln n": lambda n: np.log(n * np.log(n)),
    "n²": lambda n: 2 * np.log(n),
    "n² ln n": lambda n: np.log(n**2 * np.log(n)),
    "n³": lambda n: 3 * np.log(n),
    "2ⁿ": lambda n: n * math.log(2),
}
#: A power law does not fit values that it misses by more than this share, or whose exponent still changes by more
#: than `STILL_BENDING` for each unit of ln(size) at the end. That of n ln n changes by 0.02 at n = 1000.
WORST_MISS, STILL_BENDING = 0.05, 0.015


@dataclass(frozen=True, eq=False, repr=False)
class Growth:
    """What `growth` returns. It prints as a sentence, and a table of the rival laws."""

    #: Of the power law `constant * size**exponent` that fits best, by least squares on logarithms.
    exponent: float
    constant: float
    #: It covers the exponent that exact values at these sizes would give. Where the values bend away from a power
    #: law, it also reaches to the exponent that they are heading for.
    interval: tuple[float, float]
    #: Whether a power law fits.
    fits: bool
    #: A row for each rival law, the best first: its `constant`, and its `misfit`, the typical relative error.
    ranking: "pd.DataFrame"
    _summary: str

    @property
    def best(self) -> str:
        """The name of the rival law that fits best."""
        return self.ranking.index[0]

    def __repr__(self) -> str:
        return f"{self._summary}\n{self.ranking.head(3).to_string(float_format='{:.3g}'.format)}"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self._summary)}</p>{self.ranking.head(3).to_html(float_format='{:.3g}'.format)}"


class _Points(NamedTuple):
    logs: Floats
    #: The standard error of each logarithm, and the runs behind it.
    errors: Floats
    runs: Floats
    unit: str


def growth(
    sizes: Any,
    evidence: Any,
    *,
    laws: Mapping[str, Callable[[Any], Any]] | None = None,
    confidence: float = 0.95,
    unit: str = "iterations",
) -> Growth:
    """Fit a power law to values at three or more sizes, and rank rival laws.

    :param sizes: the sizes or, with a table, the name of its column.
    :param evidence: exact values, a result of `runtimes` for each size, or the table of a sweep. Of a table with both
        methods, the exact rows count.
    :param laws: rivals by name, as functions of the size. By default from 1 over n ln n to n³, and 2ⁿ.
    :param unit: what to count in results of `runtimes`: "iterations" or "evaluations".
    """
    import pandas as pd
    from scipy.special import stdtrit

    sizes, points = (
        _of_table(sizes, evidence) if hasattr(evidence, "columns") else (sizes, _of_values(evidence, unit))
    )
    sizes = vector("sizes", sizes, shortest=3)
    if sizes.min() <= 0 or np.unique(sizes).size < sizes.size or points.logs.shape != sizes.shape:
        raise ValueError(
            f"sizes must be positive and distinct, with one value for each, not {quoted(sizes.tolist())}"
        )
    if not np.isfinite([points.logs, points.errors]).all():
        raise ValueError(
            "evidence must be positive and finite, and from two runs or more where it is simulated"
        )
    order = sizes.argsort()
    sizes, (logs, errors, runs) = sizes[order], (one[order] for one in points[:3])
    x = np.log(sizes)
    logs = logs + errors**2 / 2  # the logarithm of a mean falls short of the truth by that much
    weights = (x - x.mean()) / ((x - x.mean()) @ (x - x.mean()))
    exponent, shares = float(weights @ logs), (weights * errors) ** 2
    freedom = shares.sum() ** 2 / (shares**2 / (runs - 1)).sum() if shares.any() else math.inf  # Welch's
    half = float(
        stdtrit(min(freedom, 1e9), (1 + probability("confidence", confidence)) / 2) * np.sqrt(shares.sum())
    )
    ranking = pd.DataFrame(_rivals(sizes, logs, laws), index=["constant", "misfit"]).T.sort_values("misfit")
    misses = logs - logs.mean() - exponent * (x - x.mean())
    slopes, middles = np.diff(logs) / np.diff(x), (x[1:] + x[:-1]) / 2
    bends = np.abs(np.diff(slopes) / np.diff(middles))
    # A term of lower order fades like a power of the size, and a logarithmic factor far more slowly.
    straightening = bends.size > 1 and bends[-1] < bends[-2] * math.exp(-0.8 * (x[-2] - x[-3]))
    bending = bends[-1] > STILL_BENDING and not straightening
    outdone = 3 * ranking["misfit"].iloc[0] + 1e-9 < misses.std()
    bent = _beyond_chance(x, logs, errors, runs)
    fits = not (bent and (np.abs(misses).max() > WORST_MISS or bending or outdone))
    ends = [exponent - half, exponent + half]
    # A logarithmic factor adds 1 / ln(size) to the slope, so follow the last two slopes in that to 0.
    if bent:
        reach = max(middles[-2], 1) / (middles[-1] - middles[-2])
        ends += [slopes[-1], slopes[-1] + (slopes[-1] - slopes[-2]) * reach]
    interval = float(min(ends)) - 1e-9, float(max(ends)) + 1e-9
    source = "runs" if errors.any() else "values"
    summary = (
        f"The {source}{f' ({points.unit})' * bool(points.unit)} from size {sizes[0]:,.10g} to {sizes[-1]:,.10g} "
        + (
            f"fit a power law with exponent {exponent:.3g}"
            if fits
            else f"fit no power law; the nearest has exponent {exponent:.3g}"
        )
        + f" ({interval[0]:.3g} to {interval[1]:.3g}). Of the rival laws, {ranking.index[0]} fits best."
    )
    with np.errstate(over="ignore"):
        constant = float(np.exp(logs.mean() - exponent * x.mean()))
    return Growth(exponent, constant, interval, fits, ranking.rename_axis("law"), summary)


def _beyond_chance(x: Floats, logs: Floats, errors: Floats, runs: Floats) -> bool:
    """Whether the points miss a straight line by more than noise explains, once in a hundred times."""
    from scipy.special import fdtrc

    scale = np.maximum(errors, 1e-9)
    chi_square = (((logs - np.polyval(np.polyfit(x, logs, 1, w=1 / scale), x)) / scale) ** 2).sum()
    return bool(fdtrc(x.size - 2, min(runs.min() - 1, 1e9), chi_square / (x.size - 2)) < 0.01)


def _rivals(sizes: Floats, logs: Floats, laws: Any) -> dict[str, tuple[float, float]]:
    instance("laws", {} if laws is None else laws, Mapping, '{"n ln n": lambda n: n * np.log(n)}')
    rivals = {}
    with np.errstate(all="ignore"):
        for name, law in (laws or LOG_LAWS).items():
            of_law = (
                np.log(numeric(f"the law {name!r}", [law(size) for size in sizes])) if laws else law(sizes)
            )
            ratios = logs - of_law
            rivals[name] = (
                (np.exp(ratios.mean()), ratios.std()) if np.isfinite(ratios).all() else (math.nan, math.inf)
            )
    return rivals


def _of_values(evidence: Any, unit: str) -> _Points:
    with np.errstate(all="ignore"):
        if (
            isinstance(evidence, list | tuple)
            and evidence
            and all(isinstance(one, Runtimes) for one in evidence)
        ):
            means = np.array([one.mean(unit=choice("unit", unit, UNITS)) for one in evidence])
            deviations = np.array(
                [
                    np.asarray(getattr(one, unit)).std(ddof=min(1, len(one) - 1))
                    if len(one) > 1
                    else math.nan
                    for one in evidence
                ]
            )
            runs = np.array([len(one) for one in evidence], float)
            return _Points(np.log(means), deviations / np.sqrt(runs) / means, runs, unit)
        read = as_evidence("evidence", evidence)
        low, high = read.limits(0.32)  # a standard error, and then some
        if read.origin.cut_off and np.isinf(high).any():
            raise ValueError("some runs did not finish, so their mean is unknown; give a larger budget")
        errors = (high - low) / 2 / read.value if read.origin.source == SIMULATED else 0 * read.value
        return _Points(
            np.log(read.value), errors, np.full(read.value.shape, read.origin.runs), read.origin.unit
        )


def _of_table(sizes: Any, table: "pd.DataFrame") -> tuple[Any, _Points]:
    parameters = list(
        table.columns[: table.columns.get_loc(choice("column", "method", map(str, table.columns)))]
    )
    if not isinstance(sizes, str):
        wanted = set(numeric("sizes", sizes).ravel().tolist())
        sizes = next((name for name in parameters if set(table[name]) == wanted), None)
        if sizes is None:
            raise ValueError(
                f"sizes are not those of any parameter of the table; name one of {', '.join(parameters)}"
            )
    exact = table[table["method"] == "exact"]
    rows = (
        exact
        if exact[choice("column for sizes", sizes, parameters)].nunique() == table[sizes].nunique()
        else table[table["method"] == "simulate"]
    )
    if rows[sizes].duplicated().any():
        raise ValueError(f"more than {sizes} varies in the table; keep the rows of one setting of the rest")
    logs, mean, deviation, runs, finished = (
        rows[["log10_mean", "mean", "std", "runs", "finished"]].to_numpy(float, na_value=np.nan).T
    )
    if (finished < runs).any():
        raise ValueError("some runs did not finish, so their mean is unknown; give a larger budget")
    errors = 0 * logs if rows is exact else deviation / np.sqrt(runs) / mean
    return rows[sizes], _Points(
        logs * math.log(10), errors, np.nan_to_num(runs, nan=math.inf), table.attrs.get("quantity", "")
    )
