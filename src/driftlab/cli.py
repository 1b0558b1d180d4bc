"""The commands."""

import atexit
import gc
import importlib.util
import io
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from driftlab.evidence.catalogue import find_statement
from driftlab.machinery.arguments import needs_extra
from driftlab.publishing.chapters import chapters, find_chapter
from driftlab.publishing.course.class_list import read_class_list
from driftlab.publishing.errors import PublishingError
from driftlab.publishing.parameters import read_values, split_option
from driftlab.publishing.rerun.parameter_files import read_course_file, read_parameter_file

app = typer.Typer(
    help="Rerun and build the driftlab book, and teach from it.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@app.command("chapters")
def list_chapters(chapter: Annotated[str | None, typer.Argument(metavar="[CHAPTER]")] = None) -> None:
    """List the chapters, or one chapter's parameters."""
    if chapter is None:
        rows = [(name, one.title) for name, one in chapters().items()]
    else:
        parameters = find_chapter(chapter).parameters.values()
        rows = [(f"{one.name} = {one.default!r}", f"# {one.comment}") for one in parameters]
    width = max(len(left) for left, _ in rows)
    for left, right in rows:
        typer.echo(f"{left:{width}}  {right}")
    for path in find_chapter(chapter).parameter_files if chapter else []:
        typer.echo(f"# For the thesis' own scale: -f {path}")


@app.command("rerun")
def rerun_chapter(
    chapter: Annotated[str, typer.Argument(metavar="CHAPTER")],
    options: Annotated[
        list[str] | None,
        typer.Option("-p", "--parameter", metavar="NAME=VALUE", help="Set a parameter. Overrides -f."),
    ] = None,
    files: Annotated[
        list[Path] | None,
        typer.Option("-f", "--file", metavar="FILE", help="Read parameters from YAML or JSON."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default reruns/CHAPTER.")] = None,
) -> None:
    """Run a chapter with your own parameters. Writes CHAPTER.ipynb, CHAPTER.html and verdicts.json."""
    chosen = find_chapter(chapter)
    values: dict[str, object] = {}
    for file in files or []:
        values |= read_parameter_file(file, chosen.parameters)
    values |= read_values(chosen.parameters, map(split_option, options or []))
    if lacking := chosen.lacks(values):
        raise PublishingError(lacking)
    out = Path("reruns", chapter) if out is None else out

    # Slow to import, and bad input should be refused at once.
    from driftlab.publishing.rerun.page import rerun

    for verdict in rerun(chosen, values, out):
        expected = find_statement(verdict["id"]).expected
        note = "" if verdict["verdict"] == expected else f"  (in the book: {expected})"
        typer.echo(f"{verdict['id']:24}{verdict['verdict']}{note}")
    typer.echo(f"Open {out / chapter}.html")


@app.command("build")
def build(
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default _build/html.")] = None,
    pdf: Annotated[bool, typer.Option("--pdf", help="Print the book instead. Needs XeLaTeX.")] = False,
) -> None:
    """Execute and render the whole book. A second build reruns only what changed."""
    from driftlab.publishing.book.build import build_pdf, build_site

    typer.echo(f"Open {build_pdf(out) if pdf else build_site(out) / 'index.html'}")


@app.command("archive")
def archive(
    names: Annotated[list[str] | None, typer.Argument(metavar="[ARCHIVE or CHAPTER]...")] = None,
    mnist: Annotated[
        str, typer.Option(metavar="FILE", help='All 70,000 digits: mnist.npz, or "openml".')
    ] = "",
    scheduler: Annotated[str, typer.Option(metavar="ADDRESS", help="Compute on this Dask cluster.")] = "",
    journals: Annotated[Path, typer.Option(metavar="DIR", help="Keeps finished cells.")] = Path(
        "_build/journals"
    ),
) -> None:
    """Compute the book's long experiments again, by default all. The same command resumes after an interruption."""
    from driftlab.publishing.archiving import chosen_archives, cluster_at, write_archives

    chosen = chosen_archives(names or [])
    with cluster_at(scheduler) as client:
        for name, archives in chosen.items():
            write_archives(
                find_chapter(name),
                archives,
                {"mnist": mnist},
                journals,
                client,
                lambda path: typer.echo(f"Wrote {path}", err=True),
            )


@app.command("course")
def course(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets student/, instructor/ and slides/.")],
    names: Annotated[
        list[str] | None, typer.Option("--chapters", metavar="A,B", help="By default all of them.")
    ] = None,
    files: Annotated[
        list[Path] | None,
        typer.Option("-f", "--file", metavar="FILE", help="Read parameters from YAML or JSON."),
    ] = None,
    class_list: Annotated[
        Path | None, typer.Option("--students", metavar="FILE", help="A class list, as CSV or xlsx.")
    ] = None,
    no_run: Annotated[bool, typer.Option("--no-run", help="Execute nothing: no outputs or slides.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Replace files that exist. Edited ones are kept in DIR/.driftlab.")
    ] = False,
) -> None:
    """Write labs, their solutions and slides, with exercises of their own for each student of a class list."""
    typed = ",".join(names or chapters()).replace(",", " ").split()
    if not typed:
        raise ValueError("--chapters names no chapter; `driftlab chapters` lists them")
    chosen = {name: find_chapter(name) for name in typed}
    values: dict[str, dict[str, object]] = {name: {} for name in chosen}
    for file in files or []:
        declared = {name: chapter.parameters for name, chapter in chapters().items()}
        for name, given in read_course_file(file, declared, chosen).items():
            values[name] |= given
    students = read_class_list(class_list) if class_list else []

    from driftlab.publishing.course.materials import Unit, write_course

    units = [Unit(chapter, values[name], students) for name, chapter in chosen.items()]
    for unit in write_course(units, out, run=not no_run, force=force):
        typer.echo(f"Wrote {unit.chapter.name}")
    for unit in [] if no_run else units:
        if lacking := unit.chapter.lacks(unit.values):
            typer.echo(f"Not executed, and so without outputs and slides: {lacking}")
    typer.echo(f"The course is in {out}")


@app.command("mark")
def mark(
    course: Annotated[Path, typer.Argument(metavar="COURSE", help="The folder that `course` wrote.")],
    submissions: Annotated[Path, typer.Argument(metavar="SUBMISSIONS", help="Has a folder per student.")],
    seconds: Annotated[int, typer.Option(min=1, max=3600, help="The time limit of a cell.")] = 60,
    megabytes: Annotated[int, typer.Option(min=500, max=10**6, help="The memory limit of a lab.")] = 2000,
) -> None:
    """Mark returned labs with nbgrader. Writes a gradebook and feedback into COURSE/marks."""
    if importlib.util.find_spec("nbgrader") is None:
        raise PublishingError(needs_extra("marking", "marking"))

    from driftlab.publishing.marking.limits import Limits
    from driftlab.publishing.marking.rounds import mark_all

    for line in mark_all(course, submissions, Limits(seconds, megabytes)):
        # Names and messages come from students, and could hold codes that a terminal obeys.
        typer.echo("".join(one if one.isprintable() else " " for one in line))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows has no Greek letters
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it too cleans up
    # Imports make many objects that last, and looking for cycles among them takes a sixth of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="driftlab")
    except (ValueError, OSError, PublishingError) as error:
        typer.echo(f"driftlab: {error}", err=True)
        sys.exit(1 if isinstance(error, PublishingError) else 2)
