"""What was handed out, and what the marking of each lab found."""

import functools
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import nbformat

from driftlab.machinery.delivery import write_whole
from driftlab.publishing.chapters import chapters
from driftlab.publishing.course.class_list import Student
from driftlab.publishing.marking.grading import Mark, id_of, unanswered

MARKS = "marks"
FORMAT = 1


@dataclass
class Record:
    """One student's lab."""

    folder: str
    lab: str
    student: Student
    #: The marked exercises of the instructor's notebook.
    source: Any
    marks: list[Mark]
    #: One of marked, missing and unreadable.
    status: str = "missing"
    note: str = ""
    #: Of all that the marks depend on, so that marking again executes only what changed.
    digest: str = ""

    @property
    def points(self) -> float:
        return sum(mark.points or 0 for mark in self.marks)

    @property
    def max_points(self) -> float:
        return sum(mark.max_points for mark in self.marks)

    @property
    def unread(self) -> list[Mark]:
        return [mark for mark in self.marks if mark.points is None]

    @property
    def troubles(self) -> list[str]:
        return [
            *filter(None, [self.note]),
            *(f"{one.id}: {one.trouble}" for one in self.marks if one.trouble),
        ]

    def _path(self, course: Path) -> Path:
        return course / MARKS / "results" / self.folder / f"{self.lab}.json"

    def save(self, course: Path) -> None:
        saved = {"format": FORMAT, "status": self.status, "note": self.note, "digest": self.digest}
        write_whole(self._path(course), json.dumps(saved | {"marks": list(map(asdict, self.marks))}).encode())

    def load(self, course: Path) -> None:
        if not (path := self._path(course)).is_file():
            return
        try:
            saved = json.loads(path.read_bytes())
            self.marks = [Mark(**one) for one in saved["marks"]]
            self.status, self.note, self.digest = saved["status"], saved["note"], saved["digest"]
        except (ValueError, LookupError, TypeError):
            raise ValueError(f"{path} is damaged; delete it, and that lab is marked again") from None


def handed_out(course: Path, returned_by: list[str]) -> list[Record]:
    """By student and lab. Without a class list, the students are those who have returned something."""
    read, labs = functools.cache(_source), chapters()
    sources = [path for path in course.glob("instructor/**/*.ipynb") if path.stem in labs]
    personal = {
        (path.parent.name, path.stem): path for path in sources if path.parent.parent == course / "instructor"
    }
    students = {
        folder: Student(**read(path).metadata.get("student", {"name": folder}))
        for (folder, _), path in personal.items()
    }
    if not students:
        earlier = [path.name for path in course.glob(f"{MARKS}/results/*/")]
        students = {folder: Student(folder) for folder in (*returned_by, *earlier)}
    own_labs = {lab for _, lab in personal}
    shared = [path for path in sources if path.parent == course / "instructor" and path.stem not in own_labs]
    paths = personal | {(folder, path.stem): path for folder in students for path in shared}
    records = [
        Record(folder, lab, students[folder], read(path), marks)
        for (folder, lab), path in sorted(paths.items())
        if (marks := unanswered(read(path)))
    ]
    for record in records:
        record.load(course)
    return records


def _source(path: Path) -> Any:
    try:
        notebook = json.loads(path.read_bytes())
        cells = [cell for cell in notebook["cells"] if "nbgrader" in cell["metadata"]]
        source = nbformat.v4.to_notebook_json(notebook | {"cells": cells})
    except (ValueError, LookupError, TypeError):
        raise ValueError(f"{path} is damaged; write it again with `driftlab course --force`") from None
    source.cells = list(filter(id_of, source.cells))
    return source
