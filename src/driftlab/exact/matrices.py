"""Reading a transition matrix that was built by hand."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from driftlab.machinery.arguments import numeric, quoted
from driftlab.spaces.base import MAX_TRANSITIONS, Moves

ROW_SUM_TOLERANCE = 1e-6
ROUNDING = 1e-12


def in_order(matrix: Any, states: Any) -> tuple[Any, Any]:
    """A DataFrame with its rows and columns in one order, and the states: its labels, unless others are given."""
    if not hasattr(matrix, "columns") or matrix.shape[0] != matrix.shape[1]:
        return matrix, states
    rows, columns, plain = list(matrix.index), list(matrix.columns), list(range(len(matrix)))
    # A CSV file gives numbers for rows, and text for columns.
    if set(map(str, rows)) == set(map(str, columns)):
        as_row = {str(label): label for label in rows}
        columns = [as_row[str(label)] for label in columns]
    elif plain in (rows, columns):
        rows = columns = columns if rows == plain else rows
    if set(rows) != set(columns) or len(set(rows)) < len(rows):
        raise ValueError(
            f"matrix has the rows {quoted(rows)} and the columns {quoted(columns)}; "
            "give both the same labels, each once, or pass matrix.to_numpy()"
        )
    named = rows if states is None else list(states)
    order = named if set(named) == set(rows) and rows != plain else rows
    places = [{label: place for place, label in enumerate(axis)} for axis in (rows, columns)]
    return matrix.to_numpy()[np.ix_(*([axis[label] for label in order] for axis in places))], named


def read_matrix(matrix: Any, *, log: bool) -> tuple[Moves, int]:
    """The moves and the number of states. Rows that miss 1 by rounding are scaled to it."""
    sparse = hasattr(matrix, "tocsr")
    stored = matrix.nnz if sparse else getattr(matrix, "size", 0)
    if stored > MAX_TRANSITIONS:
        raise ValueError(
            f"matrix has {stored:,} entries, and the limit for memory is {MAX_TRANSITIONS:,}; "
            "if most are zero, pass a scipy.sparse matrix"
        )
    if not sparse:
        matrix = numeric("matrix", matrix, finite=not log)
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.shape[0]:
        raise ValueError(f"matrix must be square and not empty, but has shape {matrix.shape}")
    size = matrix.shape[0]
    if sparse:
        if log:
            raise ValueError("log=True needs a dense matrix, with -inf where there is no move")
        if stored < size:
            raise ValueError(f"matrix has {size:,} rows but only {stored:,} entries; every row must sum to 1")
        entries = matrix.tocoo().tocsr().tocoo()  # adds up repeated entries and sorts by row
        sources, targets, values = entries.row, entries.col, numeric("matrix", entries.data)
    else:
        sources, targets = np.nonzero(matrix > -np.inf if log else matrix)
        values = matrix[sources, targets]

    with np.errstate(over="ignore"):
        p = np.exp(values) if log else values
    for bad in np.flatnonzero(p < -ROUNDING)[:1]:
        raise ValueError(
            f"matrix has the negative entry {p[bad]} in row {sources[bad]}, column {targets[bad]}"
        )
    sums = np.bincount(sources, np.maximum(p, 0), minlength=size)
    for bad in np.flatnonzero(np.abs(sums - 1) > ROW_SUM_TOLERANCE)[:1]:
        raise ValueError(f"row {bad} of matrix sums to {sums[bad]}, not 1")
    kept = slice(None) if log else p > 0
    log_p = (values if log else np.log(p[kept])) - np.log(sums)[sources[kept]]
    return Moves(sources[kept].astype(np.int32), targets[kept].astype(np.int32), log_p), size


def line_matrix(up: ArrayLike, down: ArrayLike) -> Any:
    """The sparse matrix of a walk, from the chances of crossing each gap between neighbours in either direction."""
    from scipy.sparse import diags_array

    up, down = numeric("up", up), numeric("down", down)
    shapes = {up.shape, down.shape} - {()}
    if len(shapes) != 1 or max(up.ndim, down.ndim) != 1 or 0 in (up.size, down.size):
        raise ValueError(
            "up and down must be flat lists with a chance for each gap between two states, or one of them a number; "
            f"their shapes are {up.shape} and {down.shape}"
        )
    up, down = np.broadcast_arrays(up, down)
    leaves = np.append(up, 0) + np.append(0, down)
    for bad in np.flatnonzero(leaves > 1 + ROUNDING)[:1]:
        raise ValueError(f"the chances of leaving state {bad} add up to {leaves[bad]}, which is more than 1")
    return diags_array([down, 1 - leaves, up], offsets=[-1, 0, 1])
