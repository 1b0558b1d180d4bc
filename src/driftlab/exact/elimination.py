"""Hitting times, absorption probabilities and stationary laws, by eliminating one state after another.

This is the method of Grassmann, Taksar and Heyman. A state's chance of leaving is summed from its
moves, never taken as one minus its self-loop. Nothing is subtracted, so every result keeps its
relative accuracy, where an ordinary linear solve fails once a runtime nears 1e16.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftlab.exact.graphs import cheap_order, require_room
from driftlab.exact.wide import (
    Wide,
    add_multiple,
    divide,
    logs_of_wide,
    normalised,
    plus,
    wide_of_logs,
    wide_zeros,
)
from driftlab.machinery.arguments import Floats, Integers, Mask
from driftlab.machinery.compiling import compile_for, compiled, inlined
from driftlab.machinery.progress import progress
from driftlab.spaces.base import Indices, Moves

# Beside its moves, each row carries its chances of having arrived and of being lost, and the time spent.
ARRIVED, LOST, TIME = range(3)
TOTALS = 3
#: The rows on the desk.
HEIGHT = 8
WORK_PER_CALL = 10**8


class Sparse(NamedTuple):
    """Row i has the entries from `borders[i]` to before `borders[i + 1]`."""

    borders: Integers
    columns: Indices
    entries: Wide


class Visits(NamedTuple):
    """How often a state, before it is left for good, visits an earlier one. Read backwards, no state is visited
    after it has been a visitor. Those of the rows before i end at `borders[i]`."""

    borders: Integers
    visitors: Indices
    visited: Indices
    entries: Wide


class Rows(NamedTuple):
    given: Sparse
    #: Where each state leads once those before it are gone.
    reduced: Sparse
    #: Without borders, unless they were asked for.
    visits: Visits
    totals: Wide
    #: The chance of leaving a state, once those before it are gone. Zero for the last of a closed class.
    leaving: Wide


class Desk(NamedTuple):
    """A few rows, written out in full, so that they share each pass over an earlier one."""

    entries: Wide
    #: The columns in which any of them has an entry: as flags, the same eight at a time, and as a list.
    marks: NDArray[np.uint8]
    mark_words: NDArray[np.uint64]
    marked: Indices


class Hitting(NamedTuple):
    """By start state, in natural logarithms."""

    log_time: Floats
    log_probability: Floats


def solve_hitting(
    moves: Moves, target: Mask, avoid: Mask | None = None, log_costs: Floats | None = None
) -> Hitting:
    """The expected time to `target`, infinite unless it is sure to come before `avoid`, and that chance.

    A step takes one unit of time, or what `log_costs` gives for the state that it is made from.
    """
    ends = target if avoid is None else target | avoid
    order = cheap_order(moves, ends)
    rows = eliminate(moves, order, target, log_costs)
    _substitute_back(rows)
    totals = logs_of_wide(rows.totals).reshape(-1, TOTALS)
    log_time, log_probability = np.where(target, -np.inf, np.inf), np.where(target, 0.0, -np.inf)
    sure = totals[:, LOST] == -np.inf
    log_time[order] = np.where(sure, totals[:, TIME], np.inf)
    log_probability[order] = totals[:, ARRIVED] - np.logaddexp(totals[:, ARRIVED], totals[:, LOST])
    return Hitting(log_time, log_probability)


def solve_stationary(moves: Moves, size: int) -> Floats:
    """The logarithm of the stationary law."""
    nowhere = np.zeros(size, bool)
    order = cheap_order(moves, nowhere)
    rows = eliminate(moves, order, nowhere, with_visits=True)
    closed = np.flatnonzero(rows.leaving.mantissas == 0)
    if closed.size > 1:
        raise ValueError(
            f"this chain has {closed.size} closed classes of states, so its stationary law is not unique; "
            "ask for absorption_probability instead"
        )
    weights = wide_zeros(size)
    weights.mantissas[closed], weights.exponents[closed] = 1, 0
    _spread_weight(rows.visits, rows.visits.borders[-1], weights)
    log_law = np.empty(size)
    log_law[order] = logs_of_wide(Wide(weights.mantissas, weights.exponents - weights.exponents.max()))
    return log_law - np.logaddexp.reduce(log_law)


def eliminate(
    moves: Moves, order: Integers, target: Mask, log_costs: Floats | None = None, *, with_visits: bool = False
) -> Rows:
    """The states of `order`, which number the rows and columns. A move to any other state ends a run."""
    size, rows = order.size, _lay_out(moves, order, target, log_costs, with_visits)
    words, most = np.zeros(size // 8 + 1, np.uint64), HEIGHT * size
    desk = Desk(wide_zeros(most), words.view(np.uint8), words, np.empty(size, np.int32))
    eliminate_rows, done = compile_for(_eliminate_rows, rows, desk, 0), 0

    def with_room(table: Any) -> Any:
        borders, *indices, entries = table
        if not borders.size or borders[done] + most <= entries.mantissas.size:
            return table
        require_room(borders[done], target.size)
        room = 2 * max(borders[done] + most, rows.given.columns.size)
        *indices, mantissas, exponents = (_extended(one, borders[done], room) for one in (*indices, *entries))
        return type(table)(borders, *indices, Wide(mantissas, exponents))

    with progress("Solving the chain", size) as report:
        while done < size:  # in slices, so that Ctrl-C is heard
            rows = rows._replace(reduced=with_room(rows.reduced), visits=with_room(rows.visits))
            report(done := eliminate_rows(rows, desk, done))
    return rows


def _extended(array: NDArray[Any], used: int, room: int) -> NDArray[Any]:
    longer = np.empty(room, array.dtype)
    longer[:used] = array[:used]
    return longer


def _lay_out(
    moves: Moves, order: Integers, target: Mask, log_costs: Floats | None, with_visits: bool
) -> Rows:
    size = order.size
    rank = np.full(target.size, -1, np.int32)
    rank[order] = np.arange(size)
    row, column = rank[moves.sources], rank[moves.targets]
    inner, exits = np.flatnonzero((row >= 0) & (column >= 0) & (row != column)), (row >= 0) & (column < 0)

    log_totals = np.full((size, TOTALS), -np.inf)
    log_totals[:, TIME] = 0 if log_costs is None else log_costs[order]
    kind = np.where(target[moves.targets[exits]], ARRIVED, LOST)
    np.logaddexp.at(log_totals, (row[exits], kind), moves.log_p[exits])

    inner = inner[np.argsort(row[inner], kind="stable")]
    given = Sparse(
        np.searchsorted(row[inner], np.arange(size + 1)), column[inner], wide_of_logs(moves.log_p[inner])
    )
    none = np.empty(0, np.int32)
    reduced = Sparse(np.zeros(size + 1, np.int64), none, wide_zeros(0))
    visits = Visits(np.zeros((size + 1) * with_visits, np.int64), none, none, wide_zeros(0))
    return Rows(given, reduced, visits, wide_of_logs(log_totals.ravel()), wide_zeros(size))


def _eliminate_rows(rows: Rows, desk: Desk, first: int) -> int:
    """Replace each move to an earlier state by where that state leads. Returns the first row that is left."""
    size, work, given, reduced, visits = rows.leaving.mantissas.size, 0, rows.given, rows.reduced, rows.visits
    while (
        first < size
        and work < WORK_PER_CALL
        and reduced.borders[first] + HEIGHT * size <= reduced.columns.size
        and (visits.borders.size == 0 or visits.borders[first] + HEIGHT * size <= visits.visited.size)
    ):
        last, used = min(first + HEIGHT, size), reduced.borders[first]
        if visits.borders.size:
            visits.borders[last] = visits.borders[first]
        column, highest, count = first, last, 0
        for i in range(first, last):
            desk.marks[i] = 1
            for at in range(given.borders[i], given.borders[i + 1]):
                j = given.columns[at]
                _move_entry(given.entries, at, desk.entries, (i - first) * size + j)
                desk.marks[j], column, highest = 1, min(column, j), max(highest, j + 1)
        while column < highest:
            if desk.mark_words[column >> 3] == 0:
                column |= 7
            elif desk.marks[column] and column >= first:
                desk.marks[column], desk.marked[count] = 0, column
                count += 1
            elif desk.marks[column]:
                desk.marks[column] = 0
                highest = max(highest, _mark_onward(rows, desk, column))
                work += _substitute(rows, desk, column, first, first, last)
            column += 1
        for i in range(first, last):
            used = reduced.borders[i + 1] = _keep_onward(
                reduced, desk, (i - first) * size, i - first + 1, count, used
            )
            desk.entries.mantissas[(i - first) * size + i] = 0
            desk.entries.exponents[(i - first) * size + i] = -np.inf
            _condition_on_leaving(rows, i)
            work += count + _substitute(rows, desk, i, first, i + 1, last)
        first = last
    return first


@inlined
def _move_entry(source: Wide, at: int, target: Wide, to: int) -> None:
    target.mantissas[to], target.exponents[to] = source.mantissas[at], source.exponents[at]
    source.mantissas[at], source.exponents[at] = 0.0, -np.inf


@inlined
def _keep_visit(rows: Rows, last: int, i: int, k: int, mantissa: float, exponent: float) -> None:
    """A move to a state that is never left counts for nothing, since all weight ends there."""
    visits, at = rows.visits, rows.visits.borders[last]
    visits.visitors[at], visits.visited[at] = i, k
    visits.entries.mantissas[at] = mantissa / rows.leaving.mantissas[k]
    visits.entries.exponents[at] = exponent - rows.leaving.exponents[k]
    visits.borders[last] += rows.leaving.mantissas[k] != 0


@inlined
def _mark_onward(rows: Rows, desk: Desk, k: int) -> int:
    columns = rows.reduced.columns[rows.reduced.borders[k] : rows.reduced.borders[k + 1]]
    if _is_unbroken(columns):
        marks = desk.marks[columns[0] : columns[-1] + 1]
        for j in range(marks.size):
            marks[j] = 1
    else:
        for j in range(columns.size):
            desk.marks[columns[j]] = 1
    return columns[-1] + 1 if columns.size else 0


@inlined
def _is_unbroken(columns: Indices) -> bool:
    return columns.size > 0 and columns[-1] - columns[0] + 1 == columns.size


@inlined
def _substitute(rows: Rows, desk: Desk, k: int, top: int, first: int, last: int) -> int:
    """Put where state k leads in the place of the moves to it, in these rows of the desk."""
    start, size, into, onward = rows.reduced.borders[k], desk.marked.size, desk.entries, rows.reduced.entries
    columns = rows.reduced.columns[start : rows.reduced.borders[k + 1]]
    for i in range(first, last):
        origin = (i - top) * size
        mantissa, exponent = normalised(into.mantissas[origin + k], into.exponents[origin + k])
        if mantissa == 0:
            continue
        into.mantissas[origin + k], into.exponents[origin + k] = 0.0, -np.inf
        if rows.visits.borders.size:
            _keep_visit(rows, last, i, k, mantissa, exponent)
        add_multiple(rows.totals, TOTALS * i, rows.totals, TOTALS * k, TOTALS, mantissa, exponent)
        if _is_unbroken(columns):
            add_multiple(into, origin + columns[0], onward, start, columns.size, mantissa, exponent)
            continue
        for j in range(columns.size):
            to, at = np.uint64(origin + columns[j]), np.uint64(start + j)
            into.mantissas[to], into.exponents[to] = plus(
                into.mantissas[to],
                into.exponents[to],
                mantissa * onward.mantissas[at],
                exponent + onward.exponents[at],
            )
    return (last - first) * (columns.size + 8)


@inlined
def _keep_onward(reduced: Sparse, desk: Desk, origin: int, first: int, last: int, used: int) -> int:
    """Move a row off the desk. One with few gaps keeps them, since loops over unbroken rows vectorise."""
    end = used
    for j in range(first, last):
        reduced.columns[end] = desk.marked[j]
        end += desk.entries.mantissas[origin + desk.marked[j]] != 0
    lowest = reduced.columns[used]
    span = reduced.columns[max(end - 1, used)] - lowest + 1
    if end > used and span <= 3 * (end - used):
        end = used + span
        for j in range(span):
            reduced.columns[used + j] = lowest + j
    for at in range(used, end):
        _move_entry(desk.entries, origin + reduced.columns[at], reduced.entries, at)
    return end


@inlined
def _condition_on_leaving(rows: Rows, i: int) -> None:
    entries, totals, at = rows.reduced.entries, rows.totals, TOTALS * i
    onward, count = rows.reduced.borders[i], rows.reduced.borders[i + 1] - rows.reduced.borders[i]
    mantissa, exponent = 0.0, -np.inf
    for j in range(at, at + TIME):
        mantissa, exponent = plus(mantissa, exponent, totals.mantissas[j], totals.exponents[j])
    for j in range(onward, onward + count):
        mantissa, exponent = plus(mantissa, exponent, entries.mantissas[j], entries.exponents[j])
    rows.leaving.mantissas[i], rows.leaving.exponents[i] = mantissa, exponent
    if mantissa == 0:
        totals.mantissas[at + LOST], totals.exponents[at + LOST] = 1.0, 0.0
    else:
        divide(entries, onward, count, mantissa, exponent)
        divide(totals, at, TOTALS, mantissa, exponent)


@compiled
def _substitute_back(rows: Rows) -> None:
    borders, columns, (mantissas, exponents) = rows.reduced
    for i in range(borders.size - 2, -1, -1):
        for at in range(borders[i], borders[i + 1]):
            add_multiple(
                rows.totals,
                TOTALS * i,
                rows.totals,
                TOTALS * columns[at],
                TOTALS,
                mantissas[at],
                exponents[at],
            )
        divide(rows.totals, TOTALS * i, TOTALS, 1.0, 0.0)


@compiled
def _spread_weight(visits: Visits, count: int, weights: Wide) -> None:
    """A state's weight is that of the later states, times their visits to it."""
    mantissas, exponents = visits.entries
    for at in range(count - 1, -1, -1):
        divide(weights, visits.visitors[at], 1, 1.0, 0.0)
        add_multiple(
            weights, visits.visited[at], weights, visits.visitors[at], 1, mantissas[at], exponents[at]
        )
