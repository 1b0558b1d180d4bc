"""What one comparison found on the cases that its hypotheses leave, as plain data."""

import linecache
import math
import numbers
import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftlab.evidence.formulas import Formula, typeset
from driftlab.evidence.inquiries import Hearing
from driftlab.evidence.outcomes import DOUBTS, Outcome
from driftlab.evidence.search import size_of
from driftlab.evidence.trials import Trial
from driftlab.machinery.arguments import Mask, quoted
from driftlab.machinery.measured.origins import (
    GIVEN,
    LOGARITHM,
    PROBABILITY,
    SCALED,
    SIMULATED,
    SOURCES,
    Operand,
)

Record = dict[str, Any]
LONGEST_FORMULA = 70


class Finding(NamedTuple):
    #: As it goes into verdicts.json.
    record: Record
    #: The columns of the table: parameters, sides, slack and outcome.
    columns: dict[str, NDArray[Any]]
    counterexample: dict[str, Any] | None = None


def find(hearing: Hearing, alpha: float) -> Finding:
    comparison = hearing.comparison
    judged = [trial for trial in hearing.trials if trial.sides and trial.kept.any()]
    broken = sorted((trial for trial in hearing.trials if trial.error), key=lambda trial: size_of(trial.case))
    sides = [trial.sides for trial in judged or hearing.trials if trial.sides]
    sources = {one.source for one in sides}
    record: Record = {
        "says": comparison.says,
        "relation": comparison.relation.sign,
        "evidence": max(sources, key=SOURCES.index, default=GIVEN),
        "left": _name(comparison.evidence, sides[0].left if sides else None, "the values"),
        "right": _name(comparison.claimed, sides[0].right if sides else None, "the claimed values"),
        "unit": comparison.measure or (_unit(sides[0], comparison.relation.log) if sides else ""),
        "asymptotic": comparison.asymptotic,
        "censored": any(side.origin.cut_off for one in sides for side in (one.left, one.right)),
        "log": comparison.relation.log,
        "atol": comparison.relation.atol,
        "searched": bool(hearing.plan) and not hearing.plan.complete,  # type: ignore[union-attr]
        "cases": sum(int(trial.kept.sum()) for trial in judged),
        "set_aside": hearing.set_aside.total() + sum(int((~trial.kept).sum()) for trial in hearing.trials),
        "unmet_hypotheses": dict(
            sum((Counter(trial.set_aside) for trial in hearing.trials), hearing.set_aside)
        ),
        "contradicted": 0,
        "undecided": 0,
        "errors": len(broken),
    }
    if broken:
        error = broken[0].error
        record["error"] = {
            "at": _plain_all(broken[0].case.values),
            "message": f"{type(error).__name__}: {error}"[:300],
        }
    outcomes = [trial.outcome(alpha) for trial in judged]
    labels = _labels(judged, broken)
    if not judged:
        return Finding(record, labels | {"outcome": np.full(len(broken), "error")})

    outcome = Outcome(*map(np.concatenate, zip(*outcomes, strict=True)))
    undecided, everywhere = ~outcome.met & ~outcome.contradicted, np.ones_like(outcome.met)
    nearness = outcome.slack
    if comparison.relation.sign == "==" and SIMULATED in sources:
        # In widths of the interval, where 0 is no outlier.
        with np.errstate(divide="ignore", invalid="ignore"):
            nearness = np.nan_to_num(-np.abs(outcome.evidence - outcome.claimed) / outcome.uncertainty)
            scale = np.abs(outcome.claimed) if not comparison.relation.log else 1 / math.log(10)
            shares = (outcome.uncertainty / scale)[np.isfinite(outcome.uncertainty / scale)]
        record["sharpness"] = [float(shares.min()), float(shares.max())] if shares.size else []

    def least(among: Mask, score: NDArray[Any]) -> int:
        return int(np.flatnonzero(among)[score[among].argmin()])

    def case(index: int) -> Record:
        measures = {
            name: _plain(getattr(outcome, name)[index])
            for name in ("evidence", "claimed", "uncertainty", "slack")
        }
        return {"at": _plain_all(_row(labels, index)), **measures}

    telling = (outcome.evidence != outcome.claimed) | (
        outcome.claimed != (-np.inf if comparison.relation.log else 0)
    )
    tightest = least(
        next(mask for mask in (outcome.contradicted, undecided, telling, everywhere) if mask.any()), nearness
    )
    record |= {
        "contradicted": int(outcome.contradicted.sum()),
        "undecided": int(undecided.sum()),
        "range": {name: _extent(values[: nearness.size]) for name, values in labels.items()},
        "tightest": case(tightest),
        "loosest": case(least(everywhere, -nearness)),
    }
    if undecided.any():
        record["doubt"] = DOUBTS[outcome.doubt[undecided].max()]
    counterexample = None
    if outcome.contradicted.any():
        owner = np.repeat(np.arange(len(judged)), [one.met.size for one in outcomes])
        simplest = min(
            set(owner[outcome.contradicted].tolist()), key=lambda place: size_of(judged[place].case)
        )
        index = least(outcome.contradicted & (owner == simplest), nearness)
        record["counterexample"], counterexample = case(index), _row(labels, index)

    def padded(values: NDArray[Any], filler: Any) -> NDArray[Any]:
        return np.concatenate([values, np.full(len(broken), filler)])

    words = np.where(outcome.met, "met", np.where(outcome.contradicted, "contradicted", "undecided"))
    measures = {
        name: padded(getattr(outcome, name), np.nan)
        for name in ("evidence", "claimed", "slack", "uncertainty")
    }
    measures["outcome"] = padded(words, "error")
    return Finding(
        record,
        {name + "_" * (name in measures): one for name, one in labels.items()} | measures,
        counterexample,
    )


def _labels(judged: list[Trial], broken: list[Trial]) -> dict[str, NDArray[Any]]:
    """A column for each parameter and each name in `cases`, with a row for each entry, and then for each error."""
    trials, counts = [*judged, *broken], [int(trial.kept.sum()) for trial in judged] + [1] * len(broken)
    columns = {}
    for name in dict.fromkeys(name for trial in trials for name in trial.case.values):
        values = [trial.case.values.get(name, math.nan) for trial in trials]
        numeric = all(isinstance(one, numbers.Real) for one in values)
        columns[name] = np.repeat(np.array(values) if numeric else np.fromiter(values, object), counts)
    for name in judged[0].sides.labels if judged and judged[0].sides else ():
        pieces = [trial.sides.flat(trial.sides.labels[name])[trial.kept] for trial in judged if trial.sides]
        columns[name] = np.concatenate(pieces + [np.full(len(broken), math.nan, object)] * bool(broken))
    return columns


def _row(labels: dict[str, NDArray[Any]], index: int) -> dict[str, Any]:
    return {
        name: values[index].item() if isinstance(values[index], np.generic) else values[index]
        for name, values in labels.items()
    }


def _name(side: Any, read: Operand | None, otherwise: str) -> str:
    """What a side is, in words: as its function says, or its origin, or its formula."""
    if isinstance(side, Formula):
        return read.origin.what if read and read.origin.what and side.is_name else typeset(side.text)
    if callable(side) and getattr(side, "__code__", None) and side.__doc__:
        first = side.__doc__.strip().splitlines()[0].rstrip(".")
        return first[:1].lower() + first[1:] if first[1:2].islower() else first
    if read and read.origin.what:
        return read.origin.what
    if code := getattr(side, "__code__", None):
        called = f"{side.__name__}({', '.join(code.co_varnames[: code.co_argcount])})"
        return called if side.__name__.isidentifier() else _body(code) or otherwise
    if read and read.origin.source != GIVEN:
        return f"the {read.origin.source} values"
    return f"{float(read.value):.6g}" if read and not callable(side) and not read.value.ndim else otherwise


def _body(code: Any) -> str:
    """A lambda as it was typed, if it is short and its source is at hand."""
    spans = [one for one in code.co_positions() if None not in one and one[2:] != (0, 0)]
    if not spans or len({line for span in spans for line in span[:2]}) > 1:
        return ""
    line = linecache.getline(code.co_filename, spans[0][0]).encode()
    text = line[min(span[2] for span in spans) : max(span[3] for span in spans)].decode(errors="ignore")
    return text if len(text) <= LONGEST_FORMULA and "lambda" not in text else ""


def _unit(sides: Any, log: bool) -> str:
    unit = sides.left.origin.unit or sides.right.origin.unit
    if unit.endswith(PROBABILITY) or SCALED in unit:  # what it was scaled by is not known
        return ""
    return unit.replace(LOGARITHM, "") if log else unit


def _extent(values: NDArray[Any]) -> list[Any]:
    """The least and greatest of numbers, or the distinct names."""
    if values.dtype.kind == "O" and all(isinstance(one, numbers.Real) for one in values):
        values = values.astype(float)
    if values.dtype.kind in "iuf":
        return list(dict.fromkeys([_plain(values.min()), _plain(values.max())]))
    distinct = (
        {id(one): one for one in values}.values()
        if values.dtype.kind == "O"
        else dict.fromkeys(values.tolist())
    )
    return list(dict.fromkeys(str(_plain(one)) for one in distinct))


def _plain_all(values: dict[str, Any]) -> Record:
    return {name: _plain(value) for name, value in values.items()}


def _plain(value: Any) -> Any:
    """JSON has no infinity, so that becomes the text "inf", which `float` reads back."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, int | str) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if (
        isinstance(value, dict)
        and value
        and all(isinstance(chance, float | int) for chance in value.values())
    ):
        return _law(value)
    text = getattr(value, "__name__", None) or " ".join(str(value).split())
    text = re.sub(r"\d\.\d{7,}", lambda digits: f"{float(digits[0]):.6g}", text)
    return text if len(text) <= 70 else f"{text[:67]}..."


def _law(law: dict[Any, float]) -> str:
    states = list(map(quoted, law))
    if len(law) > 2 and len(set(law.values())) == 1:
        return f"uniform from {states[0]} to {states[-1]}"
    shares = (
        f"{state} with chance {chance:.3g}" for state, chance in zip(states[:3], law.values(), strict=False)
    )
    return f"{states[0]} for sure" if len(law) == 1 else " or ".join(shares) + " ..." * (len(law) > 3)
