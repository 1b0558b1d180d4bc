"""Rendering with Jupyter Book."""

import shutil
import sys
from collections.abc import Callable
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import IO, Any

from jupyter_book.config import get_final_config
from myst_nb.core.execute.base import ExecutionError
from sphinx.application import Sphinx
from sphinx.util.console import nocolor
from sphinx.util.docutils import docutils_namespace, patch_docutils

from driftlab.publishing.chapters import book_root
from driftlab.publishing.errors import PublishingError
from driftlab.publishing.kernel import this_python_as_kernel


def render(
    source: Path, work: Path, overrides: dict[str, Any], *, status: IO[str] | None, warning: IO[str]
) -> bool:
    """Render the pages under `source` into `work/html`, in the book's look. False after a warning."""
    config, _ = get_final_config(
        user_yaml=book_root() / "_config.yml", cli_config={"latex_individualpages": False}, sourcedir=source
    )
    config |= {"external_toc_path": str(source / "_toc.yml"), **overrides}
    if not sys.stdout.isatty():
        nocolor()
    with patch_docutils(), docutils_namespace():
        app = Sphinx(
            source,
            None,
            work / "html",
            work / ".doctrees",
            "html",
            config,
            status,
            warning,
            warningiserror=True,
            keep_going=True,
        )
        app.build()
    return app.statuscode == 0


def build_book(out: Path | None) -> Path:
    """Execute what has changed, render the book, and return the folder that holds it."""
    work = (Path("_build") if out is None else out / ".work").resolve()
    work.mkdir(parents=True, exist_ok=True)
    try:
        with this_python_as_kernel():
            clean = _interruptibly(
                lambda: render(book_root(), work, {}, status=sys.stdout, warning=sys.stderr)
            )
    except ExecutionError as error:
        raise PublishingError(f"the chapter {Path(str(error)).stem} failed, as shown above") from None
    if not clean:
        shutil.rmtree(work / ".doctrees")  # or the next build would skip these pages, and pass
        raise PublishingError("the book has warnings, shown above")
    if out is None:
        return work / "html"
    shutil.copytree(work / "html", out, dirs_exist_ok=True)
    return out


def _interruptibly(work: Callable[[], bool]) -> bool:
    """On the main thread, nbclient would take over Ctrl-C and turn it into an AssertionError."""
    pool = ThreadPool(1)  # its thread is a daemon, so nothing waits for it
    result = pool.apply_async(work)
    pool.close()
    while not result.ready():
        result.wait(0.1)
    return result.get()
