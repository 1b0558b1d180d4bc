"""Claims in a form that evidence can contradict, case by case."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftlab.arguments import Floats, Mask, instance, numeric, quoted, real, vector
from driftlab.evidence.estimates import Evidence, Mean, as_evidence

if TYPE_CHECKING:
    import pandas as pd

#: What exact values may differ by, relative to their size: the accuracy that the solvers are tested to.
ROUNDING = 1e-9


class Outcome(NamedTuple):
    """Flat arrays, with an entry per case. A case that is neither met nor contradicted is undecided."""

    met: Mask
    contradicted: Mask
    evidence: Floats
    claimed: Floats
    #: Half the width of the interval on the difference; zero for exact evidence.
    uncertainty: Floats
    #: By how much the claim is met, relative to the values; negative where it is not.
    slack: Floats


@dataclass(frozen=True, eq=False)
class Comparison:
    """Evidence on the left, a relation, and what the claim puts on the right."""

    evidence: Evidence
    relation: str
    claimed: Evidence
    cases: Mapping[str, NDArray[Any]]
    says: str = ""
    log: bool = False
    atol: float = 0.0
    #: A finite prediction that stands for an asymptotic claim or an approximation.
    asymptotic: bool = False
    #: As a control, this is meant to be tried outside the hypotheses.
    unconditional: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        sides = (self.evidence.value, self.claimed.value, *self.cases.values())
        return np.broadcast_shapes(*map(np.shape, sides))

    @property
    def intervals_per_case(self) -> int:
        return self.evidence.simulated + self.claimed.simulated

    def flat(self, values: Any) -> NDArray[Any]:
        return np.broadcast_to(values, self.shape).ravel()

    def evaluate(self, alpha: float) -> Outcome:
        """`alpha` is the chance that any one interval may miss."""
        left, right = self.flat(self.evidence.value), self.flat(self.claimed.value)
        left_low, left_high = map(self.flat, self.evidence.interval(alpha))
        right_low, right_high = map(self.flat, self.claimed.interval(alpha))
        size = np.nan_to_num(np.maximum(np.abs(left), np.abs(right)), posinf=0)
        # Logarithms are compared to 1e-9 as they are, and to their own last digits once they are huge.
        rounding = self.atol + (ROUNDING + 1e-14 * size if self.log else ROUNDING * size)
        with np.errstate(invalid="ignore", divide="ignore"):
            least, most = _minus(right_low, left_high), _minus(right_high, left_low)
            gap = _minus(right, left)
            if self.relation in (">=", ">"):
                least, most, gap = -most, -least, -gap
            slack = gap if self.log else np.where(np.isinf(gap) | (gap == 0), gap, gap / size)
            uncertainty = _minus(most, least) / 2
        if self.relation == "==":
            contradicted = (least > rounding) | (most < -rounding)
            met, slack = ~contradicted & np.isfinite(uncertainty), -np.abs(slack)
        elif self.relation in ("<", ">"):
            met, contradicted = least > 0, most <= 0
        else:
            met, contradicted = least >= -rounding, most < -rounding
        return Outcome(met, contradicted, left, right, uncertainty, slack)


def _minus(first: Floats, second: Floats) -> Floats:
    """With two equal infinities taken as equal."""
    return np.where(first == second, 0.0, first - second)


def _compare(
    evidence: Any, relation: str, claimed: Any, cases: Any, says: str, log: bool, atol: float
) -> Comparison:
    instance("cases", {} if cases is None else cases, Mapping, '{"n": sizes}')
    labels = {str(name): np.asarray(values) for name, values in (cases or {}).items()}
    left, right = as_evidence("evidence", evidence), as_evidence("the claimed value", claimed)
    comparison = Comparison(left, relation, right, labels, str(says), log, real("atol", atol, least=0))
    try:
        count = math.prod(comparison.shape)
    except ValueError:
        shapes = {"evidence": left.value, "claimed value": right.value, **labels}
        listed = ", ".join(f"{name} {np.shape(values)}" for name, values in shapes.items())
        raise ValueError(f"the shapes do not match: {listed}") from None
    if count > np.size(left.value) * np.size(right.value):
        raise ValueError(f"cases names {count} cases, more than the evidence and the claim have")
    return comparison


def at_most(
    evidence: Any,
    bound: Any,
    *,
    cases: Mapping[str, Any] | None = None,
    says: str = "",
    strict: bool = False,
    log: bool = False,
    atol: float = 0,
) -> Comparison:
    """The claim that the evidence does not exceed the bound.

    Either side is exact (numbers) or simulated (`mean_of`, `share_of`, results of `runtimes`). Exact values
    may be off by 1e-9 of their size. A simulated case is met when its whole interval is, contradicted when
    none of it is, and undecided otherwise.

    :param cases: the parameters of each case, such as `{"n": sizes}`, for the card.
    :param says: the claim in a few words, for the card. Give every control one.
    :param strict: whether equality contradicts the claim.
    :param log: whether both sides are decimal logarithms.
    :param atol: rounding to allow on top, for values that are differences and so may be near 0. The card shows it.
    """
    return _compare(evidence, "<" if strict else "<=", bound, cases, says, log, atol)


def at_least(
    evidence: Any,
    bound: Any,
    *,
    cases: Mapping[str, Any] | None = None,
    says: str = "",
    strict: bool = False,
    log: bool = False,
    atol: float = 0,
) -> Comparison:
    """The claim that the evidence does not fall short of the bound. See `at_most`."""
    return _compare(evidence, ">" if strict else ">=", bound, cases, says, log, atol)


def equal_to(
    evidence: Any,
    value: Any,
    *,
    cases: Mapping[str, Any] | None = None,
    says: str = "",
    log: bool = False,
    atol: float = 0,
) -> Comparison:
    """The claim of an identity. A simulated case is met when its interval covers the value. See `at_most`."""
    return _compare(evidence, "==", value, cases, says, log, atol)


def prediction(comparison: Comparison) -> Comparison:
    """Mark a comparison as the finite prediction of an asymptotic claim or an approximation.

    At best it is `consistent`, and it cannot fail without a written argument.
    """
    instance("comparison", comparison, Comparison, "at_most(exact, bound)")
    return replace(comparison, asymptotic=True)


def without_hypotheses(comparison: Comparison) -> Comparison:
    """Mark a control as the claim with a hypothesis dropped, so that none of its cases is set aside."""
    instance("comparison", comparison, Comparison, "at_most(exact, bound)")
    return replace(comparison, unconditional=True)


def stays_bounded(
    sizes: Any, values: Any, *, cases: Mapping[str, Any] | None = None, says: str = ""
) -> Comparison:
    """The prediction that exact `values`, such as a runtime over its claimed order, do not grow without bound.

    Growth is measured per unit of ln(size), where even a logarithm's stays constant. The prediction is that,
    between the last two sizes, it is at most half the largest change between any earlier two. Sizes should
    span orders of magnitude. `values` may have a row per case, with the sizes along the last axis.
    """
    steps = np.diff(np.log(np.maximum(vector("sizes", sizes, shortest=3), 1e-300)))
    heights = numeric("values", values)
    if steps.min() <= 0 or heights.shape[-1:] != (steps.size + 1,):
        raise ValueError(
            f"sizes must be positive and increasing, with one value for each, not {quoted(sizes)}"
        )
    growth = np.diff(heights) / steps
    rounding = ROUNDING * np.abs(heights).max(axis=-1) / steps[-1]
    allowed = np.maximum(np.abs(growth[..., :-1]).max(axis=-1) / 2, rounding)
    measure = f"growth per unit of ln size, from {np.min(sizes):,.10g} to {np.max(sizes):,.10g}"
    return prediction(
        at_most(growth[..., -1], allowed, cases=cases, says=f"{says or 'it is bounded'} ({measure})")
    )


def runs_agree(table: "pd.DataFrame") -> Comparison:
    """The claim that the simulated means of a sweep equal its exact values, for `check(agreement=...)`."""
    keys = list(table.columns[: table.columns.get_loc("method")])
    simulated, exact = table[table["method"] == "simulate"], table[table["method"] == "exact"]
    both = simulated.merge(exact[[*keys, "mean"]], on=keys, suffixes=("", "_exact")).dropna(
        subset="mean_exact"
    )
    if both.empty:
        raise ValueError('the table has no cell with both methods; sweep with methods=["simulate", "exact"]')
    columns = ["restricted_mean", "std", "runs", "span", "finished"]
    mean, deviation, runs, span, finished = both[columns].to_numpy(float).T
    estimate = Mean(mean, deviation, runs, span, finished < runs)
    cases = {key: both[key].to_numpy() for key in keys if both[key].nunique() > 1}
    return equal_to(estimate, both["mean_exact"], cases=cases)
