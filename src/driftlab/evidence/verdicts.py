"""`check`: one call per statement."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from driftlab.arguments import choice, instance, probability, quoted
from driftlab.evidence import card
from driftlab.evidence.catalogue import AUTHORS, find_statement
from driftlab.evidence.comparisons import Comparison
from driftlab.evidence.findings import Hypotheses, Record, find
from driftlab.evidence.judge import (
    PASSING,
    VERDICTS,
    Correction,
    Part,
    judge_part,
    overall,
    simulated_intervals,
)

#: A verdict travels in the metadata of its cell's output, so a cached or rerun chapter brings it along.
METADATA_KEY = "driftlab_verdict"
STRICT = "DRIFTLAB_STRICT"
#: Per statement. Over the 131 of the catalogue it stays under 1%, with room to spare.
FALSE_ALARM = 5e-5
CATALOGUE_PREFIXES = tuple(f"{author}:" for author in AUTHORS)


@dataclass(frozen=True, repr=False)
class Verdict:
    """The result of `check`. It prints as text, and shows as a card in a notebook."""

    #: Everything on the card, as it goes into verdicts.json.
    record: Record
    #: The verdict that tests insist on: the catalogue's, or the one given to `check`. Empty if there is none.
    expected: str = ""

    @property
    def id(self) -> str:
        return self.record["id"]

    @property
    def verdict(self) -> str:
        """One of holds, consistent, corrected, inconclusive, fails and out-of-scope."""
        return self.record["verdict"]

    def __repr__(self) -> str:
        return card.as_text(self.record)

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Record]]:
        return {"text/html": card.as_html(self.record), "text/plain": repr(self)}, {METADATA_KEY: self.record}


def check(
    id: str,
    claim: Comparison | None = None,
    *,
    control: Comparison | Sequence[Comparison] = (),
    parts: Mapping[str, Part] | None = None,
    hypotheses: Hypotheses | None = None,
    correction: Correction | None = None,
    argument: str = "",
    agreement: Comparison | Sequence[Comparison] = (),
    false_alarm: float = FALSE_ALARM,
    expected: str | None = None,
) -> Verdict:
    """Judge a statement by its evidence. End a notebook cell with this call to show and record the verdict.

    :param id: an id from the catalogue, such as "perez:theorem-2.10", or any name for a claim of your own.
    :param claim: for a statement of one part, with `control`, `correction` and `argument` as in `Part`.
    :param parts: for a statement of several, each by its name.
    :param hypotheses: those that all parts and corrections share. Cases outside them are set aside and counted.
    :param agreement: simulated runs compared with the exact evidence. If they differ, nothing is concluded.
    :param false_alarm: the chance that simulation contradicts a true statement, over all its cases together.
    :param expected: for a claim of your own, the verdict that your text relies on. It changes no verdict, but
        with the environment variable DRIFTLAB_STRICT=1 any other raises an AssertionError.
    """
    instance("id", id, str, '"perez:theorem-2.10"')
    statement = find_statement(id) if id.lower().startswith(CATALOGUE_PREFIXES) else None
    if expected is not None:
        if statement:
            raise TypeError(f"expected= is for claims of your own; the catalogue has the verdict of {id}")
        choice("expected verdict", expected, VERDICTS)
    if claim is not None and parts is None:
        parts = {"": Part(claim, control=control, correction=correction, argument=argument)}
    elif claim is not None or not parts or control or correction or argument:
        raise TypeError("give either one claim with its control, or parts={name: Part(claim, control=...)}")
    instance("parts", parts, Mapping, '{"upper bound": Part(...)}')
    for name, part in parts.items():
        instance(f"the part {quoted(name)}", part, Part, "Part(at_most(exact, bound), control=...)")
    shared = {} if hypotheses is None else hypotheses
    instance("hypotheses", shared, Mapping, '{"n is even": sizes % 2 == 0}')
    cross_checks: Sequence[Any] = agreement if isinstance(agreement, list | tuple) else [agreement]
    for comparison in cross_checks:
        instance("agreement", comparison, Comparison, "equal_to(runs, exact)")

    intervals = sum(simulated_intervals(parts, shared))
    intervals += sum(one.intervals_per_case * math.prod(one.shape) for one in cross_checks)
    alpha = probability("false_alarm", false_alarm) / max(intervals, 1)
    judged = [{"name": str(name), **judge_part(part, shared, alpha)} for name, part in parts.items()]
    agreed = [find(comparison, {}, alpha) for comparison in cross_checks]
    verdict = Verdict(
        {
            "id": id,
            "title": statement.title if statement else id,
            "verdict": overall(judged, agreed),
            "parts": judged,
            "agreement": agreed,
            "false_alarm": false_alarm if intervals else 0,
        },
        statement.expected if statement else expected or "",
    )
    if (statement or expected) and os.environ.get(STRICT) == "1":
        _insist(verdict, "the catalogue" if statement else "the check")
    return verdict


def _insist(verdict: Verdict, source: str) -> None:
    """Under test, the book's checks must give their known verdicts, and must be able to fail."""
    parts = verdict.record["parts"]
    claims = [*parts, *(part["correction"] for part in parts if "correction" in part)]
    if verdict.verdict != verdict.expected:
        fault = f"{source} expects {verdict.expected or 'no verdict yet'}"
    elif any(finding["contradicted"] or finding["undecided"] for finding in verdict.record["agreement"]):
        fault = "the runs do not confirm the exact values"
    elif any(
        not control["rejected"] for one in claims if one["verdict"] in PASSING for control in one["controls"]
    ):
        fault = "a control was not rejected"
    elif verdict.verdict != "out-of-scope" and any(part["verdict"] == "out-of-scope" for part in parts):
        fault = "a part was not tested"
    else:
        return
    raise AssertionError(f"{verdict.id} is {verdict.verdict}, but {fault}\n{verdict!r}")
