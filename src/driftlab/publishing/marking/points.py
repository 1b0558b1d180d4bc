"""The table in which the lecturer gives points. Marking reads it, and only ever adds rows at its end."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from driftlab.machinery import spreadsheets
from driftlab.machinery.arguments import quoted
from driftlab.machinery.delivery import write_whole
from driftlab.publishing.course.tables import as_csv, with_rows
from driftlab.publishing.marking.records import Record

MAX_ROWS = 100_000
KEY = ("student", "lab", "exercise")
COLUMNS = ["student", "name", "lab", "exercise", "max_points", "points", "comment"]
HEADER = spreadsheets.Header(
    lambda cells: {*KEY, "points"} <= set(cells), "names the columns student, lab, exercise and points"
)


class Points:
    def __init__(self, path: Path, records: Sequence[Record]) -> None:
        self._path, self._records = path, records
        self._columns, self._separator = COLUMNS, ","
        self._given: dict[tuple[str, ...], tuple[float | None, str]] = {}
        if path.exists():
            self._read()

    def _read(self) -> None:
        most = {_key(record, mark.id): mark.max_points for record in self._records for mark in record.marks}
        with spreadsheets.opened(self._path, "the lecturer's points", HEADER, most_rows=MAX_ROWS) as sheet:
            self._columns, self._separator = [one.lower() for one in sheet.header.cells], sheet.separator
            for position, cells in sheet.rows:
                row = dict(zip(self._columns, cells, strict=False))
                key, typed = _as_key(*(row.get(name, "") for name in KEY)), row.get("points", "")
                if key not in most:
                    raise ValueError(
                        f"row {position} names {quoted(' / '.join(key))}, which was not handed out"
                    )
                if key in self._given:
                    raise ValueError(f"row {position} repeats {quoted(' / '.join(key))}")
                number = typed.replace(",", ".")
                if typed and not (re.fullmatch(r"\d+\.?\d*|\.\d+", number) and float(number) <= most[key]):
                    raise ValueError(f"row {position} gives {quoted(typed)} points, not 0 to {most[key]:g}")
                self._given[key] = float(number) if typed else None, row.get("comment", "")

    def apply(self) -> None:
        for record in self._records:
            for index, mark in enumerate(record.marks):
                points, comment = self._given.get(_key(record, mark.id), (None, ""))
                if points is not None:
                    mark = replace(mark, points=points, message="")
                record.marks[index] = replace(mark, message=f"{mark.message} {comment}".strip())

    def add_unread(self) -> None:
        rows = [[row.get(name, "") for name in self._columns] for row in self._new_rows()]
        if rows or not self._path.exists():
            table = self._path.read_bytes() if self._path.exists() else as_csv([COLUMNS])
            write_whole(self._path, with_rows(table, rows, self._separator))

    def _new_rows(self) -> Iterator[dict[str, object]]:
        """In the order of the page on which they are read."""
        unread = [(record, mark) for record in self._records for mark in record.unread]
        for record, mark in sorted(unread, key=lambda one: (one[0].lab, one[0].marks.index(one[1]))):
            if _key(record, mark.id) not in self._given:
                values = [record.folder, record.student.name, record.lab, mark.id, f"{mark.max_points:g}"]
                yield dict(zip(COLUMNS, values, strict=False))


def _key(record: Record, exercise: str) -> tuple[str, ...]:
    return _as_key(record.folder, record.lab, exercise)


def _as_key(folder: str, lab: str, exercise: str) -> tuple[str, ...]:
    """Without a class list, two students' folders may differ by case alone."""
    return " ".join(folder.lstrip("'").split()), lab.lower(), exercise.lower()
