"""An archive's file: a Parquet table, whose metadata say what it is the result of."""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from driftlab.machinery.delivery import write_whole
from driftlab.machinery.fingerprint import book_root
from driftlab.sweeps.cells import Row
from driftlab.version import __version__

KEY = b"driftlab"
#: Of a measured float. Further ones are noise, and would double the file.
BITS_KEPT = 15


def path_of(name: str) -> Path:
    return book_root() / "book" / "archives" / f"{name}.parquet"


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


def _checksum(table: pa.Table) -> str:
    def of(column: Any) -> str:
        numbers = column.to_numpy()
        if numbers.dtype.kind == "O":
            return digest_of(numbers.tolist())
        return hashlib.sha256(numbers.astype("<f8").tobytes()).hexdigest()

    return digest_of({name: of(table[name]) for name in table.column_names})


def read(name: str) -> tuple[pd.DataFrame, dict[str, Any]]:
    try:
        table = pq.ParquetFile(path_of(name)).read()
        about = json.loads(table.schema.metadata[KEY])
    except (OSError, pa.ArrowException, LookupError, TypeError):
        raise ValueError("is missing or damaged") from None
    if about["checksum"] != _checksum(table):
        raise ValueError("was edited after it was computed")
    return table.to_pandas(), about


def write(name: str, cells: list[Row], rows: list[Row], parameters: dict[str, Any]) -> None:
    table = pa.table({key: _column([row[key] for row in rows], key, cells[0]) for key in rows[0]})
    about = {
        "parameters": parameters,
        "cells": digest_of(cells),
        "version": __version__,
        "checksum": _checksum(table),
    }
    measured = [
        one.name for one in table.schema if pa.types.is_floating(one.type) and one.name not in cells[0]
    ]
    content = pa.BufferOutputStream()
    pq.write_table(
        table.replace_schema_metadata({KEY: json.dumps(about)}),
        content,
        compression="zstd",
        compression_level=15,
        use_dictionary=[key for key in table.column_names if key not in measured],
        use_byte_stream_split=measured,
    )
    write_whole(path_of(name), content.getvalue().to_pybytes())


def _column(values: list[Any], key: str, of_the_grid: Collection[str]) -> Any:
    if key in of_the_grid or np.asarray(values).dtype.kind != "f":
        return values
    fractions, exponents = np.frexp(values)
    return np.ldexp(np.round(fractions * 2**BITS_KEPT), exponents - BITS_KEPT)
