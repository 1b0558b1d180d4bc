"""Findings, in words."""

import math
from typing import Any

from driftlab.evidence.findings import Record

KINDS = {
    "false": "False as printed",
    "misprint": "A misprint",
    "implicit hypothesis": "A hypothesis left implicit",
}
MOST_NAMES_SHOWN = 6


def number(value: Any, *, log: bool = False, digits: int = 4) -> str:
    if isinstance(value, bool) or (isinstance(value, str) and value.lstrip("-") != "inf"):
        return str(value)
    value = float(value)
    if log and math.isfinite(value) and abs(value) > 300:
        return f"10^{value:.1f}" if abs(value) < 1e7 else f"10^({value:.4g})"
    value = 10**value if log else value
    whole = min(10**digits, 1e4) - 0.5 <= abs(value) < 1e9 and digits <= 4
    text = f"{value:,.0f}" if whole else f"{value + 0.0:.{digits}g}"
    return text.replace("inf", "∞").replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")


def _count(count: int, noun: str = "case") -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _range(finding: Record) -> str:
    spans = []
    for name, values in finding["range"].items():
        if len(values) == 2 and not isinstance(values[0], str):
            spans.append(f"{name} from {number(values[0])} to {number(values[1])}")
        elif len(values) <= MOST_NAMES_SHOWN:
            spans.append(f"{name} = {', '.join(map(number, values))}")
        else:
            spans.append(f"{len(values)} kinds of {name}")
    return f" ({'; '.join(spans)})" if spans else ""


def describe_case(finding: Record, which: str = "tightest") -> str:
    case, log = finding[which], finding["log"]
    pair = (case["evidence"], case["claimed"])
    apart = (
        digits for digits in range(4, 10) if len({number(side, log=log, digits=digits) for side in pair}) == 2
    )
    digits = next(apart, 4) if finding["contradicted"] else 4
    evidence, claimed = (number(side, log=log, digits=digits) for side in pair)
    error = f" ± {number(case['uncertainty'], digits=2)}" if finding["evidence"] == "simulated" else ""
    error = " or more" if error.endswith("∞") and finding["censored"] else error
    where = ", ".join(f"{name} = {number(value)}" for name, value in case["at"].items())
    return f"{evidence}{error} against {claimed}" + (f" at {where}" if where else "")


def _slack(finding: Record, which: str) -> str:
    slack = float(finding[which]["slack"])
    if finding["log"]:
        slack = 1 - 10 ** -max(slack, 0)
    if slack < 1e-9:
        return "none"
    return "over 99%" if slack > 0.99 else "under 0.01%" if slack < 1e-4 else f"{100 * slack:.2g}%"


def _slacks(finding: Record) -> str:
    least, most = _slack(finding, "tightest"), _slack(finding, "loosest")
    return least if least == most else f"from {least} to {most}"


def summarise(claim: Record) -> str:
    """A judged claim in one line."""
    finding = claim["finding"]
    if not finding["cases"]:
        return f"no case has {' and '.join(finding['unmet_hypotheses']) or 'been given'}"
    facts = [finding["evidence"], _count(finding["cases"])]
    if finding["contradicted"] or finding["undecided"]:
        state = "contradicted" if finding["contradicted"] else "undecided"
        return f"{', '.join(facts)}, {state} in {finding[state]:,}"
    if finding["relation"] != "==" and not finding["asymptotic"]:
        facts.append(f"slack {_slacks(finding)}")
    if claim["controls"]:
        rejected = all(control["rejected"] for control in claim["controls"])
        facts.append("control rejected" if rejected else "control not rejected")
    return ", ".join(facts)


def describe_control(control: Record) -> str:
    result = "not rejected"
    if control["rejected"]:
        result = f"rejected in {control['contradicted']:,} of {control['cases']:,} ({describe_case(control)})"
    return f"“{control['says']}” is {result}." if control["says"] else f"It is {result}."


def capitalised(text: str) -> str:
    """Unless it opens with a symbol such as n, whose case matters."""
    first = text.split(" ")[0].rstrip(",;")
    return text[0].upper() + text[1:] if first.isascii() and first.isalpha() and len(first) > 1 else text


def _equality(finding: Record) -> str:
    if finding["evidence"] == "exact":
        return "Equal up to rounding:" if finding["cases"] == 1 else "Equal up to rounding; for one,"
    return "Within its interval:" if finding["cases"] == 1 else "All within their intervals; furthest:"


def describe(finding: Record) -> str:
    sentences = [f"Claim: {finding['says']}."] if finding["says"] else []
    if finding["cases"]:
        sentences.append(f"{finding['evidence'].capitalize()}, {_count(finding['cases'])}{_range(finding)}.")
        if finding["contradicted"]:
            sentences.append(f"Contradicted in {finding['contradicted']:,}: {describe_case(finding)}.")
        elif finding["undecided"]:
            sentences.append(f"Undecided in {finding['undecided']:,}: {describe_case(finding)}.")
        elif finding["relation"] == "==":
            sentences.append(f"{_equality(finding)} {describe_case(finding)}.")
        elif finding["asymptotic"]:
            sentences.append(f"Met; closest: {describe_case(finding)}.")
        else:
            sentences.append(f"Slack {_slacks(finding)}; tightest: {describe_case(finding)}.")
        if finding["atol"]:
            sentences.append(f"Rounding of {number(finding['atol'])} is allowed.")
    if finding["set_aside"]:
        sentences.append(
            f"Set aside: {_count(finding['set_aside'])} without {' or '.join(finding['unmet_hypotheses'])}."
        )
    return " ".join(sentences)


def support(correction: Record) -> str:
    return "argued in full in the chapter" if correction["proved"] else "supported by numbers only"


def describe_correction(correction: Record) -> str:
    return (
        f"{KINDS[correction['kind']]}. {correction['repair']} The repair is {support(correction)}. "
        f"Consequence for the thesis: {correction['consequence']}"
    )


def corrections(record: Record) -> list[str]:
    """A statement's corrections, each once. Where there are several, each names the parts that it repairs."""
    parts_by_text: dict[str, list[str]] = {}
    for part in record["parts"]:
        if part["verdict"] == "corrected":
            parts_by_text.setdefault(describe_correction(part["correction"]), []).append(part["name"])
    if len(parts_by_text) < 2:
        return list(parts_by_text)
    return [f"{capitalised('; '.join(names))}: {text}" for text, names in parts_by_text.items()]
