"""What a run pays for, and the same runs as chains in which the cost is simpler."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from driftlab.exact.graphs import reachable
from driftlab.exact.reduced import solve_exits
from driftlab.landscapes.values import whole_multiples
from driftlab.machinery.arguments import Floats, Integers, Mask
from driftlab.spaces.base import MAX_TRANSITIONS, Moves, sorted_moves

MAX_TICKS = MAX_TRANSITIONS // 8


class Runs(NamedTuple):
    moves: Moves
    goal: Mask
    log_start: Floats
    #: Of a step, by the state that it is made from.
    costs: Floats


class Price(NamedTuple):
    """What is counted: for the start, and for a step, which may go by the state that it is made from."""

    first: int
    each: Any
    unit: str
    #: If `each` is only the mean of a random number of units: by state and unit, the chance that it is the last.
    stops: Callable[[], Floats] | None = None

    def runs(self, moves: Moves, goal: Mask, log_start: Floats) -> Runs:
        if self.stops is None:
            return Runs(moves, goal, log_start, np.full(goal.size, self.each, float))
        stops = self.stops()
        stages = np.arange(stops.size).reshape(stops.shape)
        with np.errstate(divide="ignore"):
            ending = np.log(stops[moves.sources]) + moves.log_p[:, None]
            going_on = np.log1p(-stops[:, :-1])
        sources = np.append(stages[moves.sources], stages[:, :-1])
        targets = np.append(stages[moves.targets, 0].repeat(stops.shape[1]), stages[:, 1:])
        at_goal, log_law = np.zeros(stops.size, bool), np.full(stops.size, -np.inf)
        at_goal[stages[:, 0]], log_law[stages[:, 0]] = goal, log_start
        return Runs(
            sorted_moves(sources, targets, np.append(ending, going_on)), at_goal, log_law, np.ones(stops.size)
        )


class EqualSteps(NamedTuple):
    """A chain in which a free step is none and a dear one several.

    Its last two states stand for the goal, and for all that cannot reach it. A state may have several moves to those.
    """

    moves: Moves
    log_start: Floats
    #: How many states in a row stand for each of the old ones.
    lengths: Integers
    #: What a step costs.
    tick: float


def in_equal_steps(runs: Runs) -> EqualSteps:
    moves, goal, log_start, costs = runs
    moving = ~goal[moves.sources]
    sources, targets = moves.sources[moving], moves.targets[moving]
    live = reachable(sources, targets, log_start > -np.inf) & reachable(targets, sources, goal) & ~goal
    if (free := live & (costs == 0)).any():
        live &= ~free
        moves, log_start = solve_exits(moves, log_start, free, live)
    lengths, tick = _ticks(costs[live])
    size, exits = int(lengths.sum()) + 2, np.cumsum(lengths) - 1
    entry, exit_ = np.where(goal, size - 2, size - 1), np.zeros(goal.size, np.int64)
    entry[live], exit_[live] = exits + 1 - lengths, exits
    waiting, used = np.delete(np.arange(size), exits), live[moves.sources]
    sources = np.append(exit_[moves.sources[used]], waiting)
    targets = np.append(entry[moves.targets[used]], waiting + (waiting < size - 2))
    log_law = np.full(size, -np.inf)
    np.logaddexp.at(log_law, entry, log_start)
    log_p = np.append(moves.log_p[used], np.zeros(waiting.size))
    return EqualSteps(sorted_moves(sources, targets, log_p), log_law, np.append(lengths, [1, 1]), tick)


def _ticks(costs: Floats) -> tuple[Integers, float]:
    """Positive costs as whole multiples of the largest number that has them so."""
    least = float(costs.min()) if costs.size else 1.0
    if (costs == least).all():
        return np.ones(costs.size, np.int64), least
    for unit in (1.0, least):
        if found := whole_multiples(costs / unit):
            multiples = found[0].astype(np.int64)
            common = math.gcd(*np.unique(multiples).tolist())
            if multiples.sum() // common <= MAX_TICKS:
                return multiples // common, unit * common / found[1]
    raise ValueError(
        "quantiles need costs that are whole multiples of one number, "
        f"and add up to at most {MAX_TICKS:,} times it; round them, or use sample_runtimes(cost=)"
    )
