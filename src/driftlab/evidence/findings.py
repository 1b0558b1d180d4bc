"""What one comparison found on the cases that its hypotheses leave, as plain data."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftlab.arguments import Mask, quoted
from driftlab.evidence.comparisons import Comparison

Record = dict[str, Any]
Hypotheses = Mapping[str, Any]


def in_scope(comparison: Comparison, hypotheses: Hypotheses) -> tuple[Mask, dict[str, int]]:
    """The cases that meet every hypothesis, and how many each one sets aside."""
    kept, set_aside = comparison.flat(True), {}
    for name, truth in ({} if comparison.unconditional else hypotheses).items():
        if np.asarray(truth).dtype != bool:
            raise TypeError(
                f"the hypothesis {name!r} must be true or false for each case, not {quoted(truth)}"
            )
        try:
            met = comparison.flat(truth)
        except ValueError:
            raise ValueError(
                f"the hypothesis {name!r} has shape {np.shape(truth)}, but a comparison under it has shape "
                f"{comparison.shape}; move it into a Part, or mark the control without_hypotheses()"
            ) from None
        kept = kept & met
        if not met.all():
            set_aside[name] = int((~met).sum())
    return kept, set_aside


def find(comparison: Comparison, hypotheses: Hypotheses, alpha: float) -> Record:
    kept, set_aside = in_scope(comparison, hypotheses)
    outcome = comparison.evaluate(alpha)
    labels = {name: comparison.flat(values) for name, values in comparison.cases.items()}
    finding: Record = {
        "says": comparison.says,
        "relation": comparison.relation,
        "evidence": "simulated" if comparison.intervals_per_case else "exact",
        "asymptotic": comparison.asymptotic,
        "censored": bool(np.any(getattr(comparison.evidence, "censored", False))),
        "log": comparison.log,
        "atol": comparison.atol,
        "cases": int(kept.sum()),
        "set_aside": int((~kept).sum()),
        "unmet_hypotheses": set_aside,
        "contradicted": int((kept & outcome.contradicted).sum()),
        "undecided": int((kept & ~outcome.contradicted & ~outcome.met).sum()),
    }
    if not kept.any():
        return finding

    def case(among: Mask, score: NDArray[Any]) -> Record:
        index = np.flatnonzero(among)[score[among].argmin()]
        return {
            "at": {name: _plain(values[index]) for name, values in labels.items()},
            **{
                name: _plain(getattr(outcome, name)[index])
                for name in ("evidence", "claimed", "uncertainty", "slack")
            },
        }

    telling = next(mask for mask in (kept & outcome.contradicted, kept & ~outcome.met, kept) if mask.any())
    nearness = outcome.slack
    if comparison.relation == "==" and comparison.intervals_per_case:
        with np.errstate(
            divide="ignore", invalid="ignore"
        ):  # in widths of the interval, where 0 is no outlier
            nearness = np.nan_to_num(-np.abs(outcome.evidence - outcome.claimed) / outcome.uncertainty)
    return finding | {
        "range": {name: _extent(values[kept]) for name, values in labels.items()},
        "tightest": case(telling, nearness),
        "loosest": case(kept, -nearness),
    }


def _extent(values: NDArray[Any]) -> list[Any]:
    """The least and greatest of numbers, or the distinct names."""
    if values.dtype.kind in "iuf":
        return list(dict.fromkeys([_plain(values.min()), _plain(values.max())]))
    return list(dict.fromkeys(map(str, values)))


def _plain(value: Any) -> Any:
    """JSON has no infinity, so that becomes the text "inf", which `float` reads back."""
    value = value.item() if isinstance(value, np.generic) else value
    return (
        value if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)) else str(value)
    )
