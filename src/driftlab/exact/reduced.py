"""What else the rows of an elimination tell: where a set of states is left, and how often each is visited."""

import math
from collections.abc import Callable

import numpy as np

from driftlab.exact.elimination import eliminate
from driftlab.exact.graphs import cheap_order
from driftlab.exact.wide import Wide, logs_of_wide
from driftlab.machinery.arguments import Floats, Integers, Mask
from driftlab.machinery.compiling import compiled
from driftlab.spaces.base import Indices, Moves, sorted_moves

#: Far below any tolerance. Products of two larger numbers stay clear of the floats that slow a processor down.
NEGLIGIBLE = 1e-60


def solve_exits(moves: Moves, log_start: Floats, hidden: Mask, kept: Mask) -> tuple[Moves, Floats]:
    """The moves of the `kept` states, and the start, if a run passes through the `hidden` ones in no time."""
    # Those moves and the start are made from new states that nothing leads to, and the old ones stand still.
    size, used = hidden.size, (hidden | kept)[moves.sources]
    sources = np.append(moves.sources[used] + size * kept[moves.sources[used]], np.full(size, 2 * size))
    twice = sorted_moves(
        sources, np.append(moves.targets[used], range(size)), np.append(moves.log_p[used], log_start)
    )
    origins = np.append(np.flatnonzero(kept) + size, 2 * size)
    order = np.concatenate([cheap_order(moves, ~hidden), origins, np.flatnonzero(~hidden)])
    borders, columns, entries = eliminate(twice, order, np.zeros(2 * size + 1, bool)).reduced
    borders = borders[hidden.sum() :][: origins.size + 1]
    found = slice(borders[0], borders[-1])
    log_p = logs_of_wide(Wide(entries.mantissas[found], entries.exponents[found]))
    sources, targets, log_p = sorted_moves(
        (origins - size).repeat(np.diff(borders)), order[columns[found]], log_p
    )
    begins, log_law = sources == size, np.full(size, -np.inf)
    log_law[targets[begins]] = log_p[begins]
    return Moves(sources[~begins], targets[~begins], log_p[~begins]), log_law


def visit_counter(moves: Moves, order: Integers, rate: float) -> Callable[[Floats], Floats]:
    """For the first states of a chain, in some `order`: v -> v (rate + I - P)^-1, where v may have any signs."""
    size = order.size
    stopped = sorted_moves(
        np.append(moves.sources, order),
        np.append(moves.targets, np.full(size, size)),
        np.append(moves.log_p, np.full(size, math.log(rate))),
    )
    rows = eliminate(stopped, order, np.zeros(stopped.targets.max() + 1, bool), with_visits=True)
    (borders, columns, onward), (ends, visitors, visited, back) = rows.reduced, rows.visits
    forwards = borders, columns, _in_floats(onward, borders[-1], rate)
    backwards = visitors, visited, _in_floats(back, ends[-1], rate)
    leaving = _in_floats(rows.leaving, size, 0)

    def count(law: Floats) -> Floats:
        visits, flow = np.empty(size), law[order]
        _count_visits(*forwards, leaving, *backwards, flow)
        visits[order] = flow
        return visits

    return count


def _in_floats(numbers: Wide, count: int, scale: float) -> Floats:
    floats = numbers.mantissas[:count] * np.exp2(numbers.exponents[:count])
    return np.where(floats < scale * NEGLIGIBLE, 0, floats)


@compiled
def _count_visits(
    borders: Integers,
    columns: Indices,
    onward: Floats,
    leaving: Floats,
    visitors: Indices,
    visited: Indices,
    back: Floats,
    flow: Floats,
) -> None:
    """Forwards, what reaches each state from the earlier ones. Backwards, what returns to it from the later ones."""
    for i in range(flow.size):
        mass = flow[i] * (abs(flow[i]) > NEGLIGIBLE)
        for at in range(np.uint64(borders[i]), np.uint64(borders[i + 1] if mass else 0)):
            flow[np.uint32(columns[at])] += mass * onward[at]
        flow[i] = mass / leaving[i]
    for at in range(back.size - 1, -1, -1):
        mass = flow[np.uint32(visitors[at])]
        if abs(mass) > NEGLIGIBLE:
            flow[np.uint32(visited[at])] += mass * back[at]
