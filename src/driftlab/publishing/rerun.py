"""One chapter, with a reader's parameters: a notebook, a page, and its verdicts."""

import io
import json
import logging
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any
from unittest import mock

import nbformat
import papermill
from nbclient.exceptions import DeadKernelError

from driftlab import progress
from driftlab.evidence.findings import Record
from driftlab.publishing.build import render
from driftlab.publishing.chapters import Chapter, Notebook, book_root
from driftlab.publishing.errors import PublishingError
from driftlab.publishing.kernel import this_python_as_kernel
from driftlab.publishing.plain_notebooks import plain_notebook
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
    out.mkdir(parents=True, exist_ok=True)
    # Inside `out`, so that moving a file into place is atomic.
    with tempfile.TemporaryDirectory(prefix=".rerun-", dir=out) as folder:
        stage, page = Path(folder), f"{chapter.name}.html"
        notebook = _execute(chapter, values)
        site = _render_page(notebook, chapter.name, stage)
        verdicts = verdicts_of(notebook, chapter.name)
        nbformat.write(plain_notebook(notebook), site / chapter.path.name)
        for assets in ASSETS:  # images are named by their content, so those of an earlier page stay
            if (site / assets).is_dir():
                shutil.copytree(
                    site / assets, out / assets, dirs_exist_ok=True, copy_function=_move_into_place
                )
        write_verdicts(site / FILE_NAME, _verdicts_of_others(out, chapter) + verdicts)
        for name in (chapter.path.name, page, "searchindex.js", FILE_NAME):
            (site / name).replace(out / name)
    return verdicts


def _move_into_place(source: str, target: str) -> None:
    Path(source).replace(target)


def _verdicts_of_others(out: Path, chapter: Chapter) -> list[Record]:
    earlier = read_verdicts(out / FILE_NAME) if (out / FILE_NAME).exists() else []
    return [verdict for verdict in earlier if verdict["chapter"] != chapter.name]


def _execute(chapter: Chapter, values: dict[str, Any]) -> Notebook:
    watched = progress.someone_is_watching()
    # We report failures ourselves. After a signal, asyncio may log the death of the kernel that nbclient stopped.
    for noisy in ("papermill", "asyncio"):
        logging.getLogger(noisy).setLevel(logging.CRITICAL)
    try:
        with this_python_as_kernel(), mock.patch.dict(os.environ, {progress.SWITCH: "0"}):
            return papermill.execute_notebook(
                nbformat.read(chapter.path, as_version=4),
                None,
                parameters=values,
                progress_bar=watched and {"desc": chapter.name, "leave": False},
                shutdown_kernel="immediate",
            )
    except papermill.PapermillExecutionError as error:
        if error.ename == "KeyboardInterrupt":
            raise KeyboardInterrupt from None
        cause = f"{error.evalue} ({error.ename} in code cell {error.exec_count})"
    except DeadKernelError:
        cause = "its Python process died, perhaps for lack of memory"
    given = " with " + ", ".join(f"{name}={value}" for name, value in values.items()) if values else ""
    raise PublishingError(f"{chapter.name} failed{given}: {cause}. Earlier results are unchanged.")


def _render_page(notebook: Notebook, name: str, stage: Path) -> Path:
    source = stage / "source"
    source.mkdir()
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
