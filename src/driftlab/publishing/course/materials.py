"""Writing a course's files, one chapter at a time."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from nbformat.v4 import new_markdown_cell

from driftlab.progress import progress
from driftlab.publishing.chapters import Chapter, Notebook
from driftlab.publishing.course import answers
from driftlab.publishing.course.class_list import Student
from driftlab.publishing.course.slides import slide_deck
from driftlab.publishing.execution import execute_all
from driftlab.publishing.parameters import with_values
from driftlab.publishing.plain_notebooks import plain_notebook

HOW_TO_WORK = (
    "Run the cells in order; a folded one opens with a click. In the exercises at the end, replace `...` "
    "by your answer, and run the check below it."
)


@dataclass(frozen=True)
class Unit:
    """One chapter of a course, with the lecturer's parameters."""

    chapter: Chapter
    values: dict[str, Any]
    students: Sequence[Student]

    @property
    def readers(self) -> Sequence[Student | None]:
        """Who gets a lab. None stands for the whole class."""
        return self.students or (None,)

    def lab(self, student: Student | None) -> Path:
        return Path("student", student.folder if student else "", self.chapter.path.name)

    def solutions(self, student: Student | None) -> Path:
        return Path("instructor", student.folder if student else "", self.chapter.path.name)

    @property
    def slides(self) -> Path:
        return Path("slides", f"{self.chapter.name}.html")

    @property
    def answers(self) -> Path:
        return Path("instructor", f"{self.chapter.name}-answers.csv")

    def paths(self, *, run: bool) -> list[Path]:
        paths = [*map(self.lab, self.readers), *map(self.solutions, [None, *self.students])]
        return paths + [self.slides] * run + [self.answers] * (run and bool(self.students))

    def seed(self, student: Student) -> int:
        return student.seed(self.values.get("seed", self.chapter.parameters["seed"].default))

    def notebook(self, student: Student | None) -> Notebook:
        return with_values(
            self.chapter.read(), self.values | ({"seed": self.seed(student)} if student else {})
        )


def write_course(units: Sequence[Unit], out: Path, *, run: bool, force: bool) -> Iterator[Unit]:
    """Yield each unit once its files are in place. A unit that fails leaves none."""
    _require_room([out / path for unit in units for path in unit.paths(run=run)], force)
    out.mkdir(parents=True, exist_ok=True)
    for unit in units:
        # Inside `out`, so that moving a file into place is atomic.
        with tempfile.TemporaryDirectory(prefix=".course-", dir=out) as stage:
            staged = {}
            for index, (path, content) in enumerate(_files(unit, run)):
                staged[out / path] = Path(stage, str(index))
                staged[out / path].write_bytes(content)
            _require_room(list(staged), force)  # again, since hours may have passed
            for target, source in staged.items():
                target.parent.mkdir(parents=True, exist_ok=True)
                source.replace(target)
        yield unit


def _require_room(targets: list[Path], force: bool) -> None:
    for folder in {folder for target in targets for folder in target.parents}:
        if os.path.lexists(folder) and not folder.is_dir():
            raise ValueError(f"{folder} is a file, where the course needs a folder")
    taken = [target for target in targets if os.path.lexists(target) and (not force or target.is_dir())]
    if taken and force:
        raise ValueError(f"{taken[0]} is a folder, where the course needs a file")
    if taken:
        others = f" (and {len(taken) - 1} more)" if len(taken) > 1 else ""
        raise ValueError(f"{taken[0]} exists{others}; choose another --out, or overwrite with --force")


def _files(unit: Unit, run: bool) -> Iterator[tuple[Path, bytes]]:
    for student in unit.readers:
        yield unit.lab(student), _notebook_file(unit.notebook(student), student, solutions=False)
    if run:
        yield from _executed_files(unit)
        return
    for student in [None, *unit.students]:
        yield unit.solutions(student), _notebook_file(unit.notebook(student), student, solutions=True)


def _executed_files(unit: Unit) -> Iterator[tuple[Path, bytes]]:
    name = f"the chapter {unit.chapter.name}"
    owners = {name: None} | {
        f"{name} for {one.name!r}, with seed {unit.seed(one)},": one for one in unit.students
    }
    jobs = {job: answers.with_probes(unit.notebook(student)) for job, student in owners.items()}
    found = {}
    with progress(unit.chapter.name, len(jobs)) as report:
        for job, executed in execute_all(jobs):
            student = owners[job]
            notebook, found[student] = answers.without_probes(executed)
            yield unit.solutions(student), _notebook_file(notebook, student, solutions=True)
            if student is None:
                yield unit.slides, slide_deck(notebook).encode()
            report(len(found))
    if unit.students:
        header = ["name", "folder", "seed", *(variable for variable, _ in found[None])]
        rows = [
            [one.name, one.folder, unit.seed(one), *(value for _, value in found[one])]
            for one in unit.students
        ]
        yield unit.answers, answers.as_csv([header, *rows])


def _notebook_file(notebook: Notebook, student: Student | None, *, solutions: bool) -> bytes:
    words = [f"For {_as_text(student.name)}, with a seed of their own."] if student else []
    words += [] if solutions else [HOW_TO_WORK]
    preface = new_markdown_cell(" ".join(words)) if words else None
    return (nbformat.writes(plain_notebook(notebook, solutions=solutions, preface=preface)) + "\n").encode()


def _as_text(name: str) -> str:
    """Entities keep Markdown and HTML off it, and the tag keeps MathJax off."""
    return "<code>" + "".join(c if c.isalnum() or c == " " else f"&#{ord(c)};" for c in name) + "</code>"
