"""Experiments that are too long for a build. The book keeps their results, and every build recomputes a sample."""

import itertools
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from driftlab.machinery.arguments import instance, integer, quoted
from driftlab.machinery.progress import progress
from driftlab.machinery.streams import generator
from driftlab.sweeps.cells import Row, noted_in_errors
from driftlab.sweeps.grid import grid_cells

if TYPE_CHECKING:
    import pandas as pd

#: Set to 1, as in a build, an archive that cannot be used is an error.
REQUIRED = "DRIFTLAB_REQUIRE_ARCHIVES"
Grid = Mapping[str, Iterable[Any]]


@dataclass(frozen=True, repr=False)
class Experiment:
    """The result of `archived`. It prints as one line, which says where its table came from."""

    table: "pd.DataFrame"
    note: str
    #: False if the table was computed just now.
    from_archive: bool

    def __repr__(self) -> str:
        return self.note

    def _repr_markdown_(self) -> str:
        return f"*{self.note}*"


class Cell(NamedTuple):
    """One call of an experiment's function, as a task for this process or another."""

    function: Callable[..., Any]
    values: Row

    def measure(self) -> list[Row]:
        columns = np.broadcast_arrays(
            *map(np.atleast_1d, (found := dict(self.function(**self.values))).values())
        )
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return [self.values | dict(zip(found, row, strict=True)) | self.values for row in rows]

    def on_one_core(self) -> "Cell":
        return self

    def named_in_errors(self) -> AbstractContextManager[None]:
        return noted_in_errors(self.values, "experiment")


#: While `driftlab archive` runs a chapter: gets each archive's name and cells, and writes it if it is to.
WRITER: ContextVar[Callable[[str, list[Cell]], None] | None] = ContextVar("writer", default=None)


class Unusable(Exception):
    """Completes "The archive NAME ..."."""


def archived(
    name: str,
    measure: Callable[..., Any],
    grid: Grid,
    *,
    in_full: Grid,
    recheck: int = 3,
    among: Grid | None = None,
    rtol: float = 1e-3,
) -> Experiment:
    """A long experiment of a chapter: its archive at the book's own parameters, and a short version at any others.

    :param name: of the file in `book/archives`.
    :param measure: a function of the chapter. It takes a cell's values by name, and returns a dictionary or a table,
        whose entries are numbers or equally long arrays. Its result depends on them and on the parameters alone.
    :param grid: the cells of the short version.
    :param in_full: the values that the archive has in place of those of `grid`.
    :param recheck: how many cells of the archive are recomputed before it is believed.
    :param among: the values that those may have, where others take too long or need data that is not shipped.
    :param rtol: how far a recomputed float may be off. Whole numbers must be equal.
    """
    instance("measure", measure, Callable, "lambda mu, run: {...}")  # type: ignore[arg-type]
    short, full = (
        [Cell(measure, values) for values in grid_cells(one, reserved=[])[0]]
        for one in (grid, {**grid, **in_full})
    )
    if write := WRITER.get():
        write(name, full)
    try:
        return _from_archive(name, full, integer("recheck", recheck, least=1), among or {}, rtol)
    except Unusable as cause:
        if os.environ.get(REQUIRED) == "1":
            raise AssertionError(
                f"The archive {name} {cause}; `driftlab archive` computes it again"
            ) from None
        note = f"Computed afresh, in {len(short):,} cells. The archive {name} was not used, since it {cause}."
        return Experiment(_table(short, name), note, from_archive=False)


def _from_archive(name: str, cells: list[Cell], recheck: int, among: Grid, rtol: float) -> Experiment:
    from driftlab.sweeps import archive_files  # pyarrow is slow to import

    try:
        table, about = archive_files.read(name)
    except ValueError as error:
        raise Unusable(error) from None
    chapter = about["parameters"] if WRITER.get() else cells[0].function.__globals__  # a writer may name data
    if changed := [
        key for key, value in about["parameters"].items() if not np.array_equal(chapter.get(key, ()), value)
    ]:
        raise Unusable(f"is for another {' and '.join(changed)}")
    if about["cells"] != archive_files.digest_of([cell.values for cell in cells]):
        raise Unusable("has other cells than the chapter asks for")
    cheap = [cell for cell in cells if all(cell.values[key] in allowed for key, allowed in among.items())]
    # Drawn by the archive's own content, so that no one who edits a number can know which cells will be tried.
    drawn = generator((0, about["checksum"])).permutation(len(cheap))[:recheck]
    if not drawn.size:
        raise ValueError(f"among={quoted(among)} leaves no cell of the archive {name} to recompute")
    for cell in (cheap[index] for index in drawn):
        stored = table[np.all([table[key] == value for key, value in cell.values.items()], axis=0)]
        if not _agree(stored, _table([cell], name), rtol):
            raise Unusable(f"disagrees with a recomputation of its cell {quoted(cell.values)}")
    pool = f", drawn from the {len(cheap):,} that a build can afford," if len(cheap) < len(cells) else ""
    note = (
        f"Archived evidence: {name} has {len(cells):,} cells, computed with driftlab {about['version']}. "
        f"{drawn.size} of them{pool} {'was' if drawn.size == 1 else 'were'} recomputed for this page, and agreed."
    )
    return Experiment(table, note, from_archive=True)


def _table(cells: list[Cell], name: str) -> "pd.DataFrame":
    import pandas as pd

    rows = []
    with progress(f"Computing {name}", len(cells)) as report:
        for done, cell in enumerate(cells, 1):
            with cell.named_in_errors():
                rows.append(cell.measure())
            report(done)
    return pd.DataFrame(itertools.chain.from_iterable(rows))


def _agree(stored: "pd.DataFrame", fresh: "pd.DataFrame", rtol: float) -> bool:
    return (list(stored), len(stored)) == (list(fresh), len(fresh)) and all(
        np.allclose(stored[key], fresh[key], rtol=rtol, atol=1e-9, equal_nan=True)
        if fresh[key].dtype.kind == "f"
        else stored[key].tolist() == fresh[key].tolist()
        for key in fresh
    )
