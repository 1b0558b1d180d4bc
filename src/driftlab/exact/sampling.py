"""Runtimes drawn from a chain, one change of state at a time. The wait before each is a single geometric draw."""

import math
from typing import NamedTuple

import numpy as np

from driftlab.arguments import Floats, Integers, Mask
from driftlab.compiling import compile_for
from driftlab.exact.elimination import solve_hitting
from driftlab.exact.reach import reachable
from driftlab.landscapes.spaces import Indices, Moves
from driftlab.progress import progress
from driftlab.streams import Seed, Stream, stream

JUMPS_PER_CALL = 10**6
MAX_JUMPS = 10**12
GOAL, LOST = -1.0, -2.0
RUN, STATE, JUMPS = range(3)
NOT_STARTED = -1


class Jumps(NamedTuple):
    """For each state, where it leads: its likeliest moves first, so that a search ends early."""

    first: Integers
    targets: Indices
    cumulative: Floats
    #: An exponential draw times this, rounded down, is the number of idle iterations. Or `GOAL`, or `LOST`.
    scale: Floats
    start: Floats


def sample_hitting_times(moves: Moves, goal: Mask, log_start: Floats, runs: int, seed: Seed) -> Floats:
    leaving = (moves.sources != moves.targets) & ~goal[moves.sources]
    sources, targets, log_p = (column[leaving] for column in moves)
    log_leaves = np.full(goal.size, -np.inf)
    np.logaddexp.at(log_leaves, sources, log_p)
    changes = Moves(sources, targets, log_p - log_leaves[sources])
    alive = reachable(targets, sources, goal)
    jumps = _tabulate(changes, log_leaves, log_start)
    jumps.scale[~alive], jumps.scale[goal] = LOST, GOAL

    times, cursor, source = np.zeros(runs), np.array([0, NOT_STARTED, 0]), stream(seed)
    advance, affordable = compile_for(_advance, jumps, source, cursor, times), False
    with progress(f"Sampling {runs} runtimes", runs) as report:
        while cursor[RUN] < runs:
            advance(jumps, source, cursor, times)
            if cursor[JUMPS] > JUMPS_PER_CALL and not affordable:  # only now is it worth solving the chain
                affordable = _require_affordable(changes, goal | ~alive, log_start, runs)
            report(cursor[RUN])
    if np.isnan(times).any():
        raise OverflowError("a runtime is too large for a float; use log10_expected_runtime")
    return times


def _tabulate(changes: Moves, log_leaves: Floats, log_start: Floats) -> Jumps:
    chances = np.exp(changes.log_p)
    drawable = chances > 2.0**-64
    order = np.flatnonzero(drawable)[np.lexsort((-chances[drawable], changes.sources[drawable]))]
    first = np.searchsorted(changes.sources[order], np.arange(log_leaves.size + 1))
    cumulative = chances[order]
    compile_for(_accumulate, first, cumulative)(first, cumulative)
    with np.errstate(divide="ignore", over="ignore"):
        scale = np.abs(1 / np.log1p(-np.exp(np.minimum(log_leaves, 0))))
    start = np.cumsum(np.exp(log_start))
    return Jumps(first, changes.targets[order], cumulative, scale, start / start[-1])


def _accumulate(first: Integers, chances: Floats) -> None:
    for state in range(first.size - 1):
        for i in range(first[state] + 1, first[state + 1]):
            chances[i] += chances[i - 1]
        for i in range(first[state], first[state + 1]):
            chances[i] /= chances[first[state + 1] - 1]


def _require_affordable(changes: Moves, ends: Mask, log_start: Floats, runs: int) -> bool:
    possible = log_start > -np.inf
    log_jumps = solve_hitting(changes, ends, np.zeros_like(ends)).log_time[possible]
    log10_total = math.log10(runs) + np.logaddexp.reduce(log_start[possible] + log_jumps) / math.log(10)
    if log10_total > math.log10(MAX_JUMPS):
        raise ValueError(
            f"runs={runs} would change state about 1e{log10_total:.0f} times, and the limit is {MAX_JUMPS:.0e}; "
            "use expected_runtime() or runtime_distribution()"
        )
    return True


def _advance(jumps: Jumps, source: Stream, cursor: Integers, times: Floats) -> None:
    fuel = JUMPS_PER_CALL
    while fuel > 0 and cursor[RUN] < times.size:
        run, state = cursor[RUN], cursor[STATE]
        if state == NOT_STARTED:
            source.restart(run)
            draw, state, beyond = source.uniform(), 0, jumps.start.size - 1
            while state < beyond:
                middle = (state + beyond) // 2
                if draw < jumps.start[middle]:
                    beyond = middle
                else:
                    state = middle + 1
            fuel -= 1
        time, before = times[run], fuel
        while fuel > 0 and jumps.scale[state] >= 0:
            time += 1 + np.floor(-math.log(1 - source.uniform()) * jumps.scale[state])
            draw, move = source.uniform(), jumps.first[state]
            while draw >= jumps.cumulative[move]:
                move += 1
            state = jumps.targets[move]
            fuel -= 1
        times[run] = time if time < math.inf else math.nan
        cursor[STATE], cursor[JUMPS] = state, cursor[JUMPS] + before - fuel
        if jumps.scale[state] < 0:
            if jumps.scale[state] == LOST:
                times[run] = math.inf
            cursor[RUN], cursor[STATE], cursor[JUMPS] = run + 1, NOT_STARTED, 0
