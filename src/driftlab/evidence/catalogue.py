"""The statements of the two theses that the book sets out to test."""

import csv
import functools
from importlib import resources
from typing import NamedTuple

from driftlab.arguments import unknown

AUTHORS = {"perez": "Pérez Heredia", "zou": "Zou"}


class Statement(NamedTuple):
    #: Such as "perez:theorem-2.9".
    id: str
    chapter: str
    #: The verdict at the chapter's default parameters, which tests insist on. Empty while untested.
    expected: str
    #: What the experiment is to show.
    show: str

    @property
    def author(self) -> str:
        return AUTHORS[self.id.partition(":")[0]]

    @property
    def name(self) -> str:
        """Such as "Theorem 2.9"."""
        kind, _, number = self.id.partition(":")[2].partition("-")
        return f"{kind.capitalize()} {number}"

    @property
    def title(self) -> str:
        return f"{self.name} ({self.author})"


@functools.cache
def catalogue() -> tuple[Statement, ...]:
    """All statements, in the order of the book."""
    lines = resources.files(__package__).joinpath("catalogue.csv").read_text(encoding="utf-8").splitlines()
    return tuple(Statement(**row) for row in csv.DictReader(lines))


def find_statement(id: str) -> Statement:
    statements = {statement.id: statement for statement in catalogue()}
    if id not in statements:
        raise ValueError(unknown("statement", id, statements))
    return statements[id]
