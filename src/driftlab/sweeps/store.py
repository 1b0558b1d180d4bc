"""A folder of finished tasks, one Parquet file each. A file is either whole or absent."""

import hashlib
import json
import os
import uuid
import warnings
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from driftlab.machinery.arguments import quoted
from driftlab.machinery.delivery import write_whole
from driftlab.machinery.streams import Seed, checked_seed
from driftlab.sweeps.cells import STATISTICS, Row
from driftlab.sweeps.tasks import Task
from driftlab.version import __version__

FORMAT = 1
MEASURED = ("t", *STATISTICS)
# The same for every file, so that any Parquet reader opens a whole store as one table.
SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("cell", "algorithm", "landscape", "method")),
        *((name, pa.int64() if name in ("t", "runs", "finished") else pa.float64()) for name in MEASURED),
        *((name, pa.string()) for name in ("seed", "question", "version")),
        ("format", pa.int64()),
    ]
)


class Store:
    """All but results have names that begin with _ or a dot, which Parquet readers pass over."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        if not isinstance(folder, str | os.PathLike) or folder == "":
            raise TypeError(f'store must name a folder, such as "results", not {quoted(folder)}')
        self.folder = Path(folder).expanduser().absolute()
        if self.folder.exists() and not self.folder.is_dir():
            raise ValueError(f"store must name a folder, but {self.folder} is a file")

    def own_seed(self) -> Seed:
        """The seed of sweeps that name none. It is drawn once, or they could not resume."""
        path = self.folder / "_seed.txt"
        if not path.exists():
            self._write(path, f"{checked_seed(None)}\n".encode())
        try:
            return checked_seed(int(path.read_text(encoding="utf-8-sig")))
        except ValueError:
            raise ValueError(f"{path} should hold one whole number; restore it, or give seed=") from None

    def require_writable(self) -> None:
        probe = self.folder / f".{uuid.uuid4().hex}.partial"
        self._write(probe, b"\n")
        probe.unlink()

    def load(self, task: Task) -> list[Row] | None:
        question = task.question()
        path = self._path(question)
        if not path.exists():
            return None
        content = pa.BufferReader(path.read_bytes())  # so that a failing disk is not taken for a damaged file
        try:
            rows = pq.ParquetFile(content, page_checksum_verification=True).read().to_pylist()
            stored_format = int(rows[0]["format"])
            if stored_format == FORMAT and rows[0]["question"] == question:
                return [{name: row[name] for name in MEASURED if row[name] is not None} for row in rows]
        except (pa.ArrowException, OSError, LookupError, TypeError, ValueError):
            stored_format = FORMAT
        if stored_format > FORMAT:
            raise ValueError(
                f"{path} has format {stored_format}, and driftlab {__version__} reads format {FORMAT}; upgrade it"
            )
        aside = path.replace(path.with_name(f"_{path.stem}.damaged"))
        warnings.warn(
            f"{path} is damaged, so its cell is computed again. It is kept as {aside.name}", stacklevel=3
        )
        return None

    def save(self, task: Task, rows: list[Row]) -> None:
        question = task.question()
        origin = {
            "cell": json.dumps(task.parameters()),
            "algorithm": repr(task.parts[0]),
            "landscape": repr(task.parts[1]),
            "method": task.method,
            "seed": json.dumps(task.seed),
            "question": question,
            "version": __version__,
            "format": FORMAT,
        }
        content = pa.BufferOutputStream()
        table = pa.Table.from_pylist([origin | row for row in rows], SCHEMA)
        pq.write_table(table, content, write_page_checksum=True, write_statistics=False, store_schema=False)
        self._write(self._path(question), content.getvalue().to_pybytes())

    def _path(self, question: str) -> Path:
        return self.folder / f"{hashlib.sha256(question.encode()).hexdigest()[:32]}.parquet"

    def _write(self, path: Path, content: bytes) -> None:
        try:
            write_whole(path, content)
        except OSError as error:
            raise OSError(
                error.errno,
                f"cannot write to the store {self.folder}: {error.strerror}. "
                "The cells stored so far are safe, and the same call resumes from them",
            ) from error
