"""The rules that turn findings into a verdict."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

from driftlab.arguments import choice, instance
from driftlab.evidence.comparisons import Comparison
from driftlab.evidence.findings import Hypotheses, Record, find, in_scope

#: A statement gets the first of these that any of its parts within scope has.
PRECEDENCE = ("fails", "inconclusive", "corrected", "consistent", "holds")
VERDICTS = ("out-of-scope", *PRECEDENCE)
PASSING = ("consistent", "holds")
KINDS = ("false", "misprint", "implicit hypothesis")


@dataclass(frozen=True, eq=False)
class Claim:
    claim: Comparison
    _: KW_ONLY
    control: Comparison | Sequence[Comparison] = ()
    hypotheses: Hypotheses = field(default_factory=dict)

    def __post_init__(self) -> None:
        instance("hypotheses", self.hypotheses, Mapping, '{"n is even": sizes % 2 == 0}')
        instance("claim", self.claim, Comparison, "at_most(exact, bound)")
        for control in self.controls:
            instance("control", control, Comparison, "at_most(exact, bound / 2)")

    @property
    def controls(self) -> Sequence[Comparison]:
        return self.control if isinstance(self.control, list | tuple) else [self.control]  # type: ignore[list-item]


@dataclass(frozen=True, eq=False, kw_only=True)
class Correction(Claim):
    """A repaired claim, with a control and hypotheses of its own. It counts only if the printed one fails.

    :param repair: what to read instead, in a sentence of plain text.
    :param kind: "false", "misprint" or "implicit hypothesis".
    :param consequence: what changes in the thesis' conclusions.
    :param proved: whether the page proves the repair, or only supports it by numbers.
    """

    repair: str
    kind: str
    consequence: str
    proved: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        choice("kind", self.kind, KINDS)


@dataclass(frozen=True, eq=False, kw_only=True)
class Part(Claim):
    """One claim of a statement.

    :param control: a nearby false claim, or several, that the same evidence must reject.
    :param hypotheses: by name, whether each holds: one truth value, or one for each case.
    :param correction: the repair to try if the claim fails.
    :param argument: for an asymptotic claim, why the whole family of counterexamples refutes it.
    """

    correction: Correction | None = None
    argument: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.correction is not None:
            instance("correction", self.correction, Correction, "Correction(at_most(...), control=..., ...)")


def simulated_intervals(parts: Mapping[str, Part], shared: Hypotheses) -> Iterator[int]:
    """How many intervals could raise a false alarm, claim by claim. Controls are false, so they cannot."""
    for part in parts.values():
        for claim in filter(None, (part, part.correction)):
            kept, _ = in_scope(claim.claim, {**shared, **claim.hypotheses})
            yield claim.claim.intervals_per_case * int(kept.sum())


def judge_part(part: Part, shared: Hypotheses, alpha: float) -> Record:
    record = _judge_claim(part, shared, alpha, argued=bool(part.argument))
    if part.argument:
        record["argument"] = part.argument
    if (correction := part.correction) and record["verdict"] == "fails":
        texts = {name: getattr(correction, name) for name in ("repair", "kind", "consequence", "proved")}
        record["correction"] = _judge_claim(correction, shared, alpha, argued=False) | texts
        if record["correction"]["verdict"] in PASSING:
            record["verdict"] = "corrected"
    return record


def _judge_claim(claim: Claim, shared: Hypotheses, alpha: float, *, argued: bool) -> Record:
    hypotheses = {**shared, **claim.hypotheses}
    finding = find(claim.claim, hypotheses, alpha)
    controls = [find(control, hypotheses, alpha) for control in claim.controls]
    for control in controls:
        control["rejected"] = control["contradicted"] > 0
    verdict, reason = _rule(finding, controls, argued)
    return {"verdict": verdict, "reason": reason, "finding": finding, "controls": controls}


def _rule(finding: Record, controls: list[Record], argued: bool) -> tuple[str, str]:
    if not finding["cases"]:
        return "out-of-scope", "No case meets the hypotheses."
    if finding["contradicted"]:
        if finding["asymptotic"] and not argued:
            return (
                "inconclusive",
                "The prediction is not met, but no finite table refutes an asymptotic claim.",
            )
        return "fails", ""
    if finding["undecided"]:
        return "inconclusive", "The runs cannot decide every case: more are needed, or a larger budget."
    if not controls:
        return "inconclusive", "There is no control, so nothing shows that this check could fail."
    passing = "consistent" if finding["asymptotic"] else "holds"
    if all(control["rejected"] for control in controls):
        return passing, ""
    if passing == "holds" and finding["evidence"] == "exact" and finding["relation"] != "==":
        return passing, "A control survives on these cases. The comparison is exact, so the verdict stands."
    return "inconclusive", "The evidence did not reject a control."


def overall(parts: Sequence[Record], agreement: Sequence[Record]) -> str:
    verdicts = {part["verdict"] for part in parts}
    verdict = next((verdict for verdict in PRECEDENCE if verdict in verdicts), "out-of-scope")
    # If runs and chain disagree, one of them is wrong, and that says nothing about the statement.
    if verdict != "out-of-scope" and any(finding["contradicted"] for finding in agreement):
        return "inconclusive"
    return verdict
