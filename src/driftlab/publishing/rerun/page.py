"""One chapter, with a reader's parameters: a notebook, a page, and its verdicts."""

import io
import json
from pathlib import Path
from typing import Any

import nbformat
import numba

from driftlab.algorithms.trajectory import OnePlusOneEA
from driftlab.evidence.findings import Record
from driftlab.exact.models import markov_chain
from driftlab.landscapes.unitation import OneMax
from driftlab.machinery.delivery import Delivery, files_under, staging
from driftlab.machinery.driver import usable_cores
from driftlab.publishing.chapters import Chapter, Notebook, book_root
from driftlab.publishing.errors import PublishingError
from driftlab.publishing.execution import execute_all
from driftlab.publishing.parameters import with_values
from driftlab.publishing.plain_notebooks import plain_notebook
from driftlab.publishing.rerun.changes import with_changes_noted
from driftlab.publishing.verdict_files import FILE_NAME, read_verdicts, verdicts_of, write_verdicts

ASSETS = ("_static", "_sphinx_design_static", "_images")
REFERENCES = "## References\n\n```{bibliography}\n```"


def rerun(chapter: Chapter, values: dict[str, Any], out: Path) -> list[Record]:
    """Nothing in `out` changes until all is ready. Verdicts of other chapters in it are kept."""
    out = out.resolve()
    if out == chapter.path.parent.resolve():
        raise ValueError(f"--out {out} holds the chapter itself, which the rerun would overwrite")
    if (out / ".buildinfo").exists():
        raise ValueError(f"--out {out} holds a built book, whose verdicts the rerun would overwrite")
    _verdicts_of_others(out, chapter)  # refuse a foreign file before the work, not after
    names = list(map(Path, [chapter.path.name, f"{chapter.name}.html", "searchindex.js", FILE_NAME]))
    delivery = Delivery(out, unvouched=[Path(FILE_NAME), *_from_unlisted_rerun(out, names)])
    delivery.require_room(names)
    with staging(out) as stage:
        notebook = with_changes_noted(_execute(chapter, values, stage / "rehearsal"), chapter, values)
        site = _render_page(notebook, chapter.name, stage)
        verdicts = verdicts_of(notebook, chapter.name)
        nbformat.write(plain_notebook(notebook), site / chapter.path.name)
        write_verdicts(site / FILE_NAME, _verdicts_of_others(out, chapter) + verdicts)
        # Images are named by their content, so those of an earlier page stay.
        assets = {name: path for folder in ASSETS for name, path in files_under(site, folder).items()}
        delivery.deliver(assets | {name: site / name for name in names})
    return verdicts


def _from_unlisted_rerun(out: Path, names: list[Path]) -> list[Path]:
    """Version 0.1 kept no list of its files, so there is no telling whether they were edited."""
    if not (out / FILE_NAME).exists() or not (out / "_static/single-page.css").exists():
        return []
    notebook, page, *shared = names
    own = [notebook, page] if (out / page).exists() else []
    assets = [name for folder in ASSETS for name in files_under(out, folder)]
    return [*own, *shared, *assets]


def _verdicts_of_others(out: Path, chapter: Chapter) -> list[Record]:
    earlier = read_verdicts(out / FILE_NAME) if (out / FILE_NAME).exists() else []
    return [verdict for verdict in earlier if verdict["chapter"] != chapter.name]


def _execute(chapter: Chapter, values: dict[str, Any], spare: Path) -> Notebook:
    given = " with " + ", ".join(f"{name}={value}" for name, value in values.items()) if values else ""
    try:
        job = {chapter.name + given: with_values(chapter.read(), values)}
        [(_, notebook)] = execute_all(job, bar=chapter.name, meanwhile=lambda: _prepare(spare))
    except PublishingError as error:
        raise PublishingError(f"{error}. Earlier results are unchanged.") from None
    return notebook


def _prepare(spare: Path) -> None:
    """A second core compiles the solver that nearly every chapter needs, and loads all that renders a page."""
    if usable_cores() > 1 and not numba.config.DISABLE_JIT:
        markov_chain(OnePlusOneEA(), OneMax(2)).runtime_distribution(1, start="worst")
        cells = [nbformat.v4.new_markdown_cell("# A page"), nbformat.v4.new_code_cell("pass")]
        _render_page(nbformat.v4.new_notebook(cells=cells), "page", spare)


def _render_page(notebook: Notebook, name: str, stage: Path) -> Path:
    from driftlab.publishing.book.build import render

    source = stage / "source"
    source.mkdir(parents=True)
    cites = any("{cite" in cell["source"] for cell in notebook["cells"])
    references = [nbformat.v4.new_markdown_cell(REFERENCES)] if cites else []
    page = {**notebook, "cells": [*notebook["cells"], *references]}
    (source / f"{name}.ipynb").write_text(json.dumps(page), encoding="utf-8")
    (source / "_toc.yml").write_text(f"root: {name}\n", encoding="utf-8")
    book = book_root() / "book"
    alone = {
        "nb_execution_mode": "off",
        "bibtex_bibfiles": [str(book / "references.bib")],
        "html_static_path": [str(book / "_static")],
        "html_sidebars": {"**": ["navbar-logo.html"]},
        "html_copy_source": False,
        "html_use_index": False,
        "driftlab_single_page": True,
    }
    # Links to other chapters become plain text, and the warnings about them are of no use to a reader.
    render(source, stage, "html", alone, status=None, warning=io.StringIO())
    return stage / "html"
