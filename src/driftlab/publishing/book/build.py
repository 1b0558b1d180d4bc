"""Rendering with Jupyter Book."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import IO, Any

from jupyter_book.config import get_final_config
from sphinx.application import Sphinx
from sphinx.util.console import nocolor
from sphinx.util.docutils import docutils_namespace, patch_docutils

from driftlab.machinery.delivery import Delivery, files_under
from driftlab.publishing.book import downloads, printing
from driftlab.publishing.book.cache import fill_cache
from driftlab.publishing.chapters import book_root
from driftlab.publishing.errors import PublishingError
from driftlab.publishing.verdict_files import FILE_NAME

PDF = "driftlab.pdf"


def render(
    source: Path,
    work: Path,
    form: str,
    overrides: dict[str, Any],
    *,
    status: IO[str] | None,
    warning: IO[str],
) -> bool:
    """Render the pages under `source` into `work/form`, which is html or latex. False after a warning."""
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
            work / form,
            work / ".doctrees" / form,
            form,
            config,
            status,
            warning,
            warningiserror=True,
            keep_going=True,
        )
        app.build()
    return app.statuscode == 0


def build_site(out: Path | None) -> Path:
    """Execute what has changed, render the book, and return the folder that holds it."""
    downloads.repository()  # refuse a bad address before the work, not after
    if out is None:
        return _build(None, "html", {})
    # Version 0.1 kept no list of its files, and left Sphinx's mark and its own folder.
    unlisted = (out / ".buildinfo").exists() and (out / ".work").is_dir()
    delivery = Delivery(out, unvouched=files_under(out) if unlisted else ())
    delivery.require_room(map(Path, ["index.html", FILE_NAME]))
    built = files_under(_build(out, "html", {}))
    delivery.write((name, path.read_bytes()) for name, path in built.items())
    return out


def build_latex(out: Path | None) -> Path:
    return _build(out, "latex", printing.latex_settings())


def build_pdf(out: Path | None) -> Path:
    if missing := [program for program in ("latexmk", "xelatex") if not shutil.which(program)]:
        raise PublishingError(
            f"a PDF needs {' and '.join(missing)}, as in TeX Live; see Install in the manual"
        )
    home = Path("_build") if out is None else out
    unlisted = (home / "latex" / PDF).exists() or (home / ".work/latex" / PDF).exists()
    delivery = Delivery(home, unvouched=[Path(PDF)] * unlisted)
    delivery.require_room([Path(PDF)])
    folder = build_latex(out)
    command = ["latexmk", "-pdf", "-interaction=nonstopmode", "-halt-on-error", "driftlab.tex"]
    if subprocess.run(command, cwd=folder, capture_output=True).returncode:
        raise PublishingError(f"LaTeX failed; see the end of {folder / 'driftlab.log'}")
    delivery.write([(Path(PDF), (folder / PDF).read_bytes())])
    return home / PDF


def _build(out: Path | None, form: str, overrides: dict[str, Any]) -> Path:
    work = (Path("_build") if out is None else out / ".work").resolve()
    work.mkdir(parents=True, exist_ok=True)
    overrides = overrides | {"nb_execution_cache_path": str(fill_cache(work))}
    if not render(book_root(), work, form, overrides, status=sys.stdout, warning=sys.stderr):
        shutil.rmtree(work / ".doctrees")  # or the next build would skip these pages, and pass
        raise PublishingError("the book has warnings, shown above")
    return work / form
