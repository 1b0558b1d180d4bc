"""Verdict cards, tables and exercises in print, where their HTML and CSS cannot go."""

import re
from typing import Any

from bs4 import BeautifulSoup
from docutils import nodes
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx_exercise.nodes import is_exercise_node, is_solution_node

from driftlab.evidence import wording
from driftlab.evidence.findings import Record
from driftlab.publishing.blocks import GRADES, macros
from driftlab.publishing.book.elements import badge, paragraph, table

FONTS = r"""
\setmainfont{FreeSerif}[Extension=.otf, UprightFont=*, ItalicFont=*Italic, BoldFont=*Bold, BoldItalicFont=*BoldItalic]
\setsansfont{FreeSans}[Extension=.otf, UprightFont=*, ItalicFont=*Oblique, BoldFont=*Bold, BoldItalicFont=*BoldOblique]
\setmonofont{DejaVu Sans Mono}[Scale=0.8]
\usepackage{newunicodechar}
\newunicodechar{ℓ}{\mbox{\rmfamily\symbol{"2113}}}
"""


def latex_settings() -> dict[str, Any]:
    commands = "".join(rf"\newcommand{{\{name}}}{{{meaning}}}" for name, meaning in macros().items())
    elements = {
        "papersize": "a4paper",
        "extraclassoptions": "openany",
        "figure_align": "H",
        "fncychap": r"\usepackage[Sonny]{fncychap}",
        "fontpkg": FONTS,
        "preamble": commands + r"\setlength{\tymin}{62pt}",  # or a narrow column is too narrow for one word
    }
    return {"latex_elements": elements, "latex_use_xindy": False}


class OutputsInPrint(SphinxPostTransform):
    default_priority = 3  # before myst-nb picks one form of each output, which would be the plain text
    formats = ("latex",)

    def run(self, **_: Any) -> None:
        env: Any = self.env
        cards = dict(env.driftlab_cards)
        for bundle in list(self.document.findall(nodes.container)):
            if bundle.get("nb_element") != "mime_bundle":
                continue
            forms: dict[str, Any] = {
                form["mime_type"]: form for form in bundle.findall(nodes.container) if "mime_type" in form
            }
            html = forms["text/html"].astext() if "text/html" in forms else ""
            if html in cards:
                bundle.replace_self(_card(cards[html]))
            elif printed := BeautifulSoup(html, "html.parser").table:
                bundle.replace_self(_table(printed))
        for box in list(self.document.findall(nodes.admonition)):
            # LaTeX gets no label from the box itself.
            if {"statement", "erratum"} & set(box["classes"]) and box["ids"]:
                box.parent.insert(box.parent.index(box), nodes.target(ids=box["ids"]))
        for part in list(self.document.findall(nodes.container)):
            if part.get("nb_element") == "cell_code_source" and "tag_hide-input" in part.parent["classes"]:
                part.parent.remove(part)
        for part in self.document.findall(nodes.container):
            # Without their frames, outputs can break across pages, and hold figures and long tables.
            if part.get("nb_element", "").startswith("cell_code"):
                part["classes"] = []
        for cell in self.document.findall(nodes.entry):
            for code in list(cell.findall(nodes.literal)):
                code.replace_self(_breakable(code.astext()))


class ExercisesInPrint(SphinxPostTransform):
    default_priority = 23  # after sphinx-exercise has made the titles, and copied them to the solutions
    formats = ("latex",)

    def run(self, **_: Any) -> None:
        exercises = list(self.document.findall(is_exercise_node))
        targets = {label: f"{one['docname']}:{label}" for one in exercises for label in one["ids"]}
        for link in list(self.document.findall(nodes.reference)):
            label = link.get("refid") or link.get("refuri", "").partition("#")[2]
            if label in targets and isinstance(link.parent, nodes.paragraph):  # as on a problem sheet
                number = nodes.raw(
                    "", rf" (page~\pageref{{\detokenize{{{targets[label]}}}}})", format="latex"
                )
                link.parent.insert(link.parent.index(link) + 1, number)
        for exercise in exercises:
            # sphinx-exercise's own label is not the one that a link from another page asks for.
            marks = "".join(
                rf"\phantomsection\label{{\detokenize{{{targets[one]}}}}}" for one in exercise["ids"]
            )
            exercise.parent.insert(exercise.parent.index(exercise), nodes.raw("", marks, format="latex"))
            grades = (GRADES.get(name, name) for name in exercise["classes"] if name != "exercise")
            exercise[0] += nodes.Text("".join(f" · {grade}" for grade in grades))
        for solution in list(self.document.findall(is_solution_node)):
            # Code in a box cannot break across pages, and would run into the footer.
            cells = [
                part for part in solution.findall(nodes.container) if part.get("nb_element") == "cell_code"
            ]
            if cells:
                holder = cells[0].parent
                rest = holder.children[holder.index(cells[0]) :]
                del holder[-len(rest) :]
                solution.parent.insert(solution.parent.index(solution) + 1, rest)


def _breakable(code: str) -> nodes.Node:
    """A long name would otherwise run over the edge of its column."""
    first, *rest = (nodes.literal("", piece) for piece in re.split(r"(?<=\w[(_=])(?=\S)", code))
    later = (node for piece in rest for node in (nodes.raw("", r"\allowbreak{}", format="latex"), piece))
    return nodes.inline("", "", first, *later)


def _card(record: Record) -> nodes.Node:
    """As it shows in the browser, without what is folded away."""
    title = nodes.title("", "", nodes.Text(f"{record['title']}: "), badge(record["verdict"]))
    opening = map(paragraph, [wording.headline(record), *wording.reservations(record)])
    repairs = (paragraph(nodes.strong("", "Correction. "), text) for text in wording.corrections(record))
    return nodes.admonition("", title, *opening, *repairs)


def _table(html: Any) -> nodes.Node:
    """Merged cells are written out once, and left empty elsewhere."""
    grid: dict[tuple[int, int], str] = {}
    for down, row in enumerate(html.find_all("tr")):
        across = 0
        for cell in row.find_all(["th", "td"]):
            while (down, across) in grid:
                across += 1
            rows, columns = int(cell.get("rowspan", 1)), int(cell.get("colspan", 1))
            grid |= {(down + i, across + j): "" for i in range(rows) for j in range(columns)}
            grid[down, across] = cell.text.strip()
    height, width = (1 + max(places) for places in zip(*grid, strict=True))
    columns_of_text = [[grid.get((i, j), "") for i in range(height)] for j in range(width)]
    above = len(html.thead.find_all("tr")) if html.thead else 0
    header = [" ".join(column[:above]).strip() for column in columns_of_text]
    widths = [
        3 + max(min(len(text), 20 if i >= above else 9) for i, text in enumerate(column))
        for column in columns_of_text
    ]
    body = [
        [[paragraph(column[i])] if column[i] else [] for column in columns_of_text]
        for i in range(above, height)
    ]
    small = (
        nodes.raw("", r"\begingroup\footnotesize ", format="latex"),
        nodes.raw("", r"\endgroup ", format="latex"),
    )
    return nodes.container("", small[0], table(header, body, widths=widths, kind="output"), small[1])
