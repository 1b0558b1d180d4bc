"""The marks as tables: our own, and those that Canvas and Moodle import."""

from collections.abc import Iterator, Sequence

from driftlab.publishing.course.class_list import Student
from driftlab.publishing.course.tables import as_csv
from driftlab.publishing.marking.records import Record


def gradebook(records: Sequence[Record]) -> bytes:
    header = ["student", "name", "id", "lab", "points", "max_points", "unread_points", "status", "notes"]
    rows = [
        [
            *(one.folder, one.student.name, one.student.id, one.lab),
            *(
                f"{points:g}"
                for points in (one.points, one.max_points, sum(m.max_points for m in one.unread))
            ),
            one.status,
            " ".join(one.troubles),
        ]
        for one in records
    ]
    return as_csv([header, *rows])


def for_canvas(records: Sequence[Record]) -> bytes:
    """Canvas knows the first five columns by their place and heading, and takes any other for an assignment."""
    most = {one.lab: f"{one.max_points:g}" for one in sorted(records, key=lambda one: one.lab)}
    rows = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", *most],
        ["Points Possible", "", "", "", "", *most.values()],
    ]
    for student, points in _by_student(records):
        known = (student.known_by.get(key, "") for key in ("id", "sisuserid", "sisloginid", "section"))
        rows.append([student.name, *known, *points])
    return as_csv(rows)


def for_moodle(records: Sequence[Record]) -> bytes:
    """Moodle asks which column identifies a user, and refuses the table if a row names none."""
    rows = [["Name", "ID number", "Username", "Email address", *sorted({one.lab for one in records})]]
    for student, points in _by_student(records):
        known = student.known_by
        number = known.get("idnumber") or known.get("studentid") or known.get("id", "")
        rows.append([student.name, number, known.get("username", ""), known.get("emailaddress", ""), *points])
    return as_csv(rows)


def _by_student(records: Sequence[Record]) -> Iterator[tuple[Student, list[str]]]:
    labs = sorted({one.lab for one in records})
    points = {(one.folder, one.lab): one.points for one in records}
    for folder, student in {one.folder: one.student for one in records}.items():
        yield student, [f"{points[folder, lab]:g}" if (folder, lab) in points else "" for lab in labs]
