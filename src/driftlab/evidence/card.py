"""A verdict as a card for the page, and as text for a terminal."""

from collections.abc import Iterable, Iterator
from html import escape

from driftlab.evidence.findings import Record
from driftlab.evidence.wording import capitalised, corrections, describe, describe_control, summarise

Row = tuple[str, str]

COLOURS = {
    "holds": "#00704f",
    "consistent": "#00639c",
    "corrected": "#9c5500",
    "inconclusive": "#7a4d9c",
    "fails": "#b3261e",
    "out-of-scope": "#5c6670",
    "untested": "#5c6670",
}


def _claim_rows(label: str, claim: Record) -> Iterator[Row]:
    yield label, f"{describe(claim['finding'])} {claim['reason']}".strip()
    if claim["finding"]["cases"] and not claim["finding"]["contradicted"]:  # else the control is moot
        yield from (("Control", describe_control(control)) for control in claim["controls"])


def _part_rows(part: Record) -> Iterator[Row]:
    yield from _claim_rows("As printed" if "correction" in part else "Evidence", part)
    if part.get("argument") and part["finding"]["contradicted"]:
        yield "Argument", part["argument"]
    if "correction" in part:
        yield from _claim_rows("Corrected form", part["correction"])


def _correction_rows(record: Record) -> Iterator[Row]:
    return (("Correction", text) for text in corrections(record))


def _agreement_rows(record: Record) -> Iterator[Row]:
    for finding in record["agreement"]:
        warning = " One of the two is wrong, so nothing is concluded." if finding["contradicted"] else ""
        yield "Cross-check", describe(finding) + warning


def _footnote(record: Record) -> str:
    if not record["false_alarm"]:
        return ""
    return f"Intervals (±) hold together with confidence {100 * (1 - record['false_alarm']):g}%."


def as_text(record: Record) -> str:
    lines = [f"{record['title']}: {record['verdict']}"]
    for part in record["parts"]:
        if part["name"]:
            lines.append(f"  {capitalised(part['name'])}: {part['verdict']}")
        lines += [f"{'    ' if part['name'] else '  '}{label}: {text}" for label, text in _part_rows(part)]
    lines += [f"  {label}: {text}" for label, text in (*_correction_rows(record), *_agreement_rows(record))]
    return "\n".join([*lines, f"  {_footnote(record)}"]).rstrip()


def badge(verdict: str) -> str:
    return (
        f'<span class="verdict-badge" style="background:{COLOURS[verdict]};color:#fff;border-radius:1em;'
        f'padding:.1em .7em;font-weight:600;white-space:nowrap">{verdict}</span>'
    )


def _html_rows(rows: Iterable[Row]) -> str:
    return "".join(
        f'<div style="margin-top:.25em"><b>{escape(label)}.</b> {escape(text)}</div>' for label, text in rows
    )


def _folded(label: str, summary: str, rows: Iterable[Row], *, unfolded: bool) -> str:
    return (
        f'<details style="margin-top:.25em"{" open" if unfolded else ""}>'
        f'<summary style="cursor:pointer;display:list-item"><b>{escape(label)}</b> {escape(summary)}</summary>'
        f'<div style="margin-left:1.1em">{_html_rows(rows)}</div></details>'
    )


def _cross_checks(record: Record) -> str:
    if not record["agreement"]:
        return ""
    cases, contradicted = (sum(one[key] for one in record["agreement"]) for key in ("cases", "contradicted"))
    summary = f"{cases:,} compared, {f'{contradicted:,}' if contradicted else 'none'} in conflict."
    return _folded("Cross-checks.", summary, _agreement_rows(record), unfolded=bool(contradicted))


def as_html(record: Record) -> str:
    """Styled inline, so that it looks the same in plain Jupyter. The classes keep MathJax off users' text."""
    if len(record["parts"]) == 1 and not record["parts"][0]["name"]:
        body = _html_rows(_part_rows(record["parts"][0]))
    else:
        body = "".join(
            _folded(
                f"{capitalised(part['name'])}: {part['verdict']}.",
                f"{capitalised(summarise(part))}.",
                _part_rows(part),
                unfolded=part["verdict"] in ("fails", "inconclusive"),
            )
            for part in record["parts"]
        )
    body += _html_rows(_correction_rows(record)) + _cross_checks(record)
    return (
        f'<div class="verdict-card tex2jax_ignore mathjax_ignore" data-verdict="{record["verdict"]}" '
        f'style="border:1px solid #8886;border-left:.3em solid {COLOURS[record["verdict"]]};border-radius:.3em;'
        f'padding:.6em .9em;font-size:.9em;overflow-wrap:anywhere">'
        f"<div>{badge(record['verdict'])} <b>{escape(record['title'])}</b></div>{body}"
        f'<div style="opacity:.8;font-size:.9em;margin-top:.25em">{_footnote(record)}</div></div>'
    )
