"""The header and rows of a table, as people type it or spreadsheets save it."""

import csv
import io
import itertools
import statistics
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

MAX_FILE_BYTES = 10_000_000
MAX_UNPACKED_BYTES = 5 * MAX_FILE_BYTES
MAX_ROWS = 20_000
MAX_COLUMNS = 1000

_SEPARATORS = "\t;|,"  # a tie goes to the first, since commas also occur inside names and numbers
_SAMPLE_CHARACTERS = 100_000


class Row(NamedTuple):
    #: As a spreadsheet counts, from 1 and with the empty rows.
    position: int
    #: Up to the last that is filled, with runs of white space made one space.
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Header(NamedTuple):
    """How to know a table's header among the titles above it."""

    #: Gets the cells of a row, in lower case.
    fits: Callable[[list[str]], bool]
    #: Completes "no row ...", as in "names the column 'pairs'".
    description: str


class Sheet(NamedTuple):
    header: Row
    #: Those below the header that are not empty. None is wider than the header.
    rows: list[Row]
    separator: str


@contextmanager
def opened(
    path: str | Path, what: str, header: Header | None = None, *, most_rows: int = MAX_ROWS
) -> Iterator[Sheet]:
    """The table in a file. A ValueError raised inside the block gets `what` and the file's name in front.

    :param header: left out, the header is the first row that is as wide as most rows are.
    """
    file = Path(path).expanduser()
    try:
        yield (_workbook if file.suffix.lower() == ".xlsx" else _text)(file, header, most_rows)
    except OSError as error:
        raise ValueError(f"{what} {path}: {error.strerror}") from None
    except UnicodeError:
        raise ValueError(
            f'{what} {path}: it is not text in UTF-8; save it as "CSV UTF-8" or as .xlsx'
        ) from None
    except ValueError as error:
        raise ValueError(f"{what} {path}: {error}") from None


def _text(path: Path, header: Header | None, most_rows: int) -> Sheet:
    with path.open(encoding="utf-8-sig") as file:
        text = file.read(MAX_FILE_BYTES + 1)
    if len(text) > MAX_FILE_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    scores = {tried: _regularity(text[:_SAMPLE_CHARACTERS], tried, header) for tried in _SEPARATORS}
    separator = max(scores, key=scores.__getitem__)
    # Without a header the separator is unknown, and under a wrong one good quotation marks look faulty.
    return _sheet(_rows(text, separator, strict=scores[separator] >= 0), separator, header, most_rows)


def _workbook(path: Path, header: Header | None, most_rows: int) -> Sheet:
    """Its first sheet, with the values that the formulas had when it was saved."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as packed:
            if sum(part.file_size for part in packed.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError(f"unpacked, it is larger than the limit of {MAX_UNPACKED_BYTES:,} bytes")
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            # Some programs state a wrong size, which would cut the table.
            book.worksheets[0].reset_dimensions()
            values = book.worksheets[0].iter_rows(values_only=True)
            records = (["" if value is None else str(value) for value in row] for row in values)
            return _sheet(
                filter(None, itertools.starmap(_row, enumerate(records, 1))), ",", header, most_rows
            )
    except (zipfile.BadZipFile, LookupError, SyntaxError):
        raise ValueError("it is not a workbook; save it again as .xlsx") from None


def _sheet(found: Iterator[Row], separator: str, header: Header | None, most_rows: int) -> Sheet:
    rows = list(itertools.islice(found, most_rows + 1))
    if not rows:
        raise ValueError("it is empty")
    if len(rows) > most_rows or max(len(row.cells) for row in rows) > MAX_COLUMNS:
        raise ValueError(f"it passes the limit of {most_rows:,} rows and {MAX_COLUMNS:,} columns")
    table = _from_header_on(rows, header)
    if header and not table:
        raise ValueError(
            f"no row {header.description}, between commas, semicolons or tabs; "
            f"row {rows[0].position} reads {separator.join(rows[0].cells)[:80]!r}"
        )
    margin = min(next(column for column, cell in enumerate(row.cells) if cell) for row in table)
    top, *below = (Row(row.position, row.cells[margin:]) for row in table)
    for row in below:
        if len(row.cells) > len(top.cells):
            raise ValueError(
                f"row {row.position} has {len(row.cells)} columns, "
                f"but the header in row {top.position} has {len(top.cells)}"
            )
    return Sheet(top, below, separator)


def _rows(text: str, separator: str, *, strict: bool) -> Iterator[Row]:
    position = 0
    records = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        for position, record in enumerate(records, start=1):
            if row := _row(position, record):
                yield row
    except csv.Error as error:
        raise ValueError(f"row {position + 1}: {error}; check its quotation marks") from None


def _row(position: int, record: list[str]) -> Row | None:
    cells = [" ".join(cell.split()) for cell in record]
    while cells and not cells[-1]:
        cells.pop()
    return Row(position, cells) if cells else None


def _from_header_on(rows: list[Row], header: Header | None) -> list[Row]:
    if header:
        return list(itertools.dropwhile(lambda row: not header.fits([c.lower() for c in row.cells]), rows))
    usual = statistics.mode([len(row.cells) for row in rows if len(row.cells) > 1] or [1])
    return list(itertools.dropwhile(lambda row: len(row.cells) < usual, rows))


def _regularity(text: str, separator: str, header: Header | None) -> int:
    """How many separators stand in rows as wide as the header, or -1 without a header."""
    widths = [len(row.cells) for row in _from_header_on(list(_rows(text, separator, strict=False)), header)]
    return widths.count(widths[0]) * (widths[0] - 1) if widths else -1
