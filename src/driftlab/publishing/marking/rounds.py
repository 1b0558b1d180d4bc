"""One round of marking, from a folder of submissions to the files in COURSE/marks."""

import hashlib
import itertools
import logging
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from driftlab.machinery.delivery import Delivery
from driftlab.machinery.driver import usable_cores
from driftlab.machinery.progress import progress
from driftlab.publishing.execution import MAX_KERNELS
from driftlab.publishing.marking import gradebooks, pages
from driftlab.publishing.marking.grading import graded, unanswered
from driftlab.publishing.marking.limits import Limits
from driftlab.publishing.marking.points import Points
from driftlab.publishing.marking.records import MARKS, Record, handed_out
from driftlab.publishing.marking.returned import read_returned
from driftlab.version import __version__

TABLES = {"canvas.csv": gradebooks.for_canvas, "moodle.csv": gradebooks.for_moodle}


def mark_all(course: Path, submissions: Path, limits: Limits) -> Iterator[str]:
    """Yield the lines of a report."""
    if not (course / "instructor").is_dir():
        raise ValueError(
            f"{course} has no folder instructor; name the one that `driftlab course --out` wrote"
        )
    if not submissions.is_dir():
        raise ValueError(f"{submissions} is not a folder")
    entries = _visible(submissions)
    folders = [one.name for one in entries if one.is_dir()]
    if not (records := handed_out(course, folders)):
        raise ValueError(
            f"{course} has no marked exercises; write it again with `driftlab course`"
            if folders
            else f"{submissions} has no folders, and needs one for each student"
        )
    out, students = course / MARKS, {one.folder for one in records}
    if folders and not students & {*folders}:
        raise ValueError(f"{submissions} has no folder of a student, such as {records[0].folder}")
    Points(out / "points.csv", records)  # refuse a faulty table before the work, not after
    _require_unedited(out, [Path(name) for name in ("gradebook.csv", *TABLES)])
    _mark(records, course, submissions, limits)
    points = Points(out / "points.csv", records)
    out.mkdir(exist_ok=True)
    points.add_unread()
    points.apply()
    begun = {one.lab for one in records if one.status != "missing"}
    due = [one for one in records if one.lab in begun]
    _write(out, records, due or records)
    yield from (
        f"{one.name} is no student's folder, and was not marked"
        for one in entries
        if one.name not in students
    )
    yield from (f"{one.folder}, {one.lab}: {trouble}" for one in due or records for trouble in one.troubles)
    if waiting := sorted({one.lab for one in records} - begun):
        yield f"Nobody has handed in {', '.join(waiting)}"
    if unread := sum(len(one.unread) for one in records):
        yield f"Written answers to read in {out / 'reading'}: {unread}. Their points go into {out / 'points.csv'}"
    yield f"The marks are in {out / 'gradebook.csv'}"


def _visible(folder: Path) -> list[Path]:
    return sorted(one for one in folder.glob("*") if not one.name.startswith((".", "__MACOSX")))


def _require_unedited(out: Path, names: list[Path]) -> None:
    for name in names:
        try:
            Delivery(out).require_room([name])
        except ValueError:
            raise ValueError(
                f"{out / name} was changed, and marking would write it anew; move it away, "
                f"and give points of your own in {out / 'points.csv'}"
            ) from None


def _mark(records: Sequence[Record], course: Path, submissions: Path, limits: Limits) -> None:
    stop = threading.Event()
    labs = {f"{one.lab}.ipynb" for one in records}

    def mark(record: Record) -> None:
        path = submissions / record.folder / f"{record.lab}.ipynb"
        if not path.exists():
            # Marks from an earlier round stay: this folder may hold another week, or only what came late.
            if record.status == "missing":
                others = [repr(one.name) for one in _visible(path.parent) if one.name not in labs][:5]
                renamed = f" The folder has {', '.join(others)}." * bool(others)
                record.note = f"{path.name} is missing.{renamed}"
            return
        try:
            returned = read_returned(path)
        except ValueError as error:
            record.marks, record.digest = unanswered(record.source), ""
            record.status, record.note = "unreadable", f"The file {error}."
        else:
            inputs = [returned, [cell.source for cell in record.source.cells], limits, __version__]
            if (digest := hashlib.sha256(repr(inputs).encode()).hexdigest()) == record.digest:
                return
            record.marks = graded(record.source, returned, limits, stop)
            record.status, record.note, record.digest = "marked", "", digest
        if not stop.is_set():
            record.save(course)

    for noisy in ("traitlets", "asyncio"):  # we report a dead kernel ourselves
        logging.getLogger(noisy).setLevel(logging.CRITICAL)
    pool = ThreadPoolExecutor(min(usable_cores(), MAX_KERNELS))
    try:
        with progress("Marking", len(records)) as report:
            for done, future in enumerate(as_completed([pool.submit(mark, one) for one in records]), start=1):
                future.result()
                report(done)
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _write(out: Path, records: Sequence[Record], due: Sequence[Record]) -> None:
    contents = {Path("gradebook.csv"): gradebooks.gradebook(records)}
    contents |= {Path(name): table(due) for name, table in TABLES.items()}
    for folder, own in itertools.groupby(due, lambda one: one.folder):
        contents[Path("feedback", f"{folder}.html")] = pages.feedback(list(own))
    for lab in {one.lab for one in due}:
        contents[Path("reading", f"{lab}.html")] = pages.reading([one for one in due if one.lab == lab])
    Delivery(out, force=True).write(contents.items())
