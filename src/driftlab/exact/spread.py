"""How a runtime spreads about its mean: its variance and its quantiles."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from driftlab.exact.doubling import first_times
from driftlab.exact.elimination import solve_hitting
from driftlab.exact.evolution import (
    MATRIX_PRODUCT_SPEEDUP,
    MAX_SQUARED_STATES,
    MAX_WORK,
    Stepper,
)
from driftlab.exact.graphs import classes, reachable
from driftlab.exact.wide import log_mean
from driftlab.landscapes.values import whole_multiples
from driftlab.machinery.arguments import Floats, Mask
from driftlab.machinery.progress import progress
from driftlab.spaces.base import MAX_TRANSITIONS, Moves

#: Chances this close to a level count as equal to it.
TIE = 1e-12
#: From this mean on, a step more or less is lost in a float.
LOG_HUGE = math.log(1e18)


def log_variance(moves: Moves, goal: Mask, log_start: Floats, costs: Floats) -> float:
    log_costs = np.log(costs, out=np.full(costs.size, -np.inf), where=costs > 0)
    log_means = solve_hitting(moves, goal, None, log_costs).log_time
    if (mean := log_mean(log_start, log_means)) in (math.inf, -math.inf):
        return mean
    log_means[log_means == np.inf] = -np.inf  # no run gets there
    second = _log_second_moment(moves, goal, log_start, log_costs, log_means)
    share = -math.expm1(2 * mean - second)
    # So many steps on so few states cannot be punctual, and would add up the rounding of the other way.
    if share > 1e-3 or (
        share > 1e-8 and log_mean(log_start, solve_hitting(moves, goal).log_time) > math.log(1e12)
    ):
        return second + math.log(share)
    # Little is left of the second moment. So add up what each step contributes, with nothing to subtract.
    surprises = 2 * _log_gap(
        log_means[moves.targets], _after_one_step(moves, log_means[moves.targets])[moves.sources]
    )
    on_the_way = solve_hitting(moves, goal, None, _after_one_step(moves, surprises)).log_time
    return log_mean(log_start, np.logaddexp(on_the_way, 2 * _log_gap(log_means, mean)))


def _log_second_moment(
    moves: Moves, goal: Mask, log_start: Floats, log_costs: Floats, log_means: Floats
) -> float:
    onward = math.log(2) + _after_one_step(moves, log_means[moves.targets])
    return log_mean(
        log_start, solve_hitting(moves, goal, None, log_costs + np.logaddexp(log_costs, onward)).log_time
    )


def _after_one_step(moves: Moves, log_values: Floats) -> Floats:
    """From each state, the mean of a value that each move has."""
    return np.logaddexp.reduceat(moves.log_p + log_values, np.flatnonzero(np.diff(moves.sources, prepend=-1)))


def _log_gap(first: Floats, second: Floats | float) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        gaps = np.maximum(first, second) + np.log(-np.expm1(-np.abs(first - second)))
    return np.where(first == second, -np.inf, gaps)


def quantiles(
    moves: Moves, goal: Mask, log_start: Floats, costs: Floats, levels: Floats
) -> tuple[Floats, Floats]:
    """For rising levels: the times, infinite past the range of floats, and their logarithms."""
    moving = ~goal[moves.sources]
    sources, targets = moves.sources[moving], moves.targets[moving]
    live = reachable(sources, targets, log_start > -np.inf) & reachable(targets, sources, goal) & ~goal
    moves, log_law, tick = _in_equal_steps(moves, goal, live, log_start, costs)
    size = log_law.size
    ends = np.arange(size) >= size - 2
    log_means = solve_hitting(moves, ends).log_time
    mean, slowest, arrives = log_mean(log_law, log_means), log_means.max(), 1.0
    if log_law[-1] > -np.inf or (moves.targets[:-1] == size - 1).any():
        arrives = math.exp(
            log_mean(log_law, solve_hitting(moves, np.arange(size) == size - 2).log_probability)
        )
    inner = ~ends[moves.sources]
    endless = (moves.sources == moves.targets)[inner].any() or classes(
        moves.sources, moves.targets, size
    ).max() < size - 1
    finite = levels < arrives * (1 - TIE * (arrives < 1)) if endless else levels <= arrives * (1 + TIE)

    times, logs = np.full(levels.size, np.inf), np.full(levels.size, np.inf)
    late = np.zeros(levels.size, bool)
    if mean > LOG_HUGE and arrives == 1:
        # No state is slower than `slowest`. Then only an exponential tail of that mean has this second moment.
        second = _log_second_moment(moves, ends, log_law, np.zeros(size), log_means)
        if abs(second - math.log(2) - mean - slowest) < 1e-11 + 1e-15 * mean:
            late = finite & ((lives := mean - slowest - np.log1p(-levels * finite)) > 1e-3)
            logs[late] = slowest + np.log(lives[late])
    tests = [functools.partial(_has_arrived, level) for level in levels[finite & ~late]]
    with np.errstate(over="ignore"):
        found = list(_first_times(moves, np.exp(log_law), tests, float(np.exp(mean))))
        logs[finite & ~late] = [math.log(time) if time else -math.inf for time in found]
        times[finite & ~late] = [time if time.bit_length() < 1024 else math.inf for time in found]
        return tick * np.where(late, np.exp(logs), times), math.log(tick) + logs


def _has_arrived(level: float, law: Floats) -> bool:
    if level <= 0.5:
        return bool(law[-2] >= level * (1 - TIE))
    return bool(law[:-2].sum() + law[-1] <= (1 - level) * (1 + TIE))


def _in_equal_steps(
    moves: Moves, goal: Mask, live: Mask, log_start: Floats, costs: Floats
) -> tuple[Moves, Floats, float]:
    """A chain in which a dear step is several, its start, and what each costs. Its last two states: goal, trap."""
    multiples, scale = whole_multiples(costs[live]) or (costs[live] * 0, 1)
    if costs[live].size and costs[live].min() == costs[live].max() > 0:
        multiples, scale = np.ones(live.sum()), 1 / costs[live][0]
    common = int(np.gcd.reduce(multiples.astype(np.int64))) or 1
    if not multiples.all() or multiples.sum() / common > MAX_TRANSITIONS / 8:
        raise ValueError(
            "quantiles need costs that are positive whole multiples of one number, "
            f"and add up to at most {MAX_TRANSITIONS // 8:,} times it; use sample_runtimes(cost=)"
        )
    lengths = multiples.astype(np.int64) // common
    size, exits = int(lengths.sum()) + 2, np.cumsum(lengths) - 1
    entry, exit_ = np.where(goal, size - 2, size - 1), np.zeros(goal.size, np.int64)
    entry[live], exit_[live] = exits + 1 - lengths, exits
    waiting, used = np.delete(np.arange(size), exits), live[moves.sources]
    sources = np.append(exit_[moves.sources[used]], waiting)
    targets = np.append(entry[moves.targets[used]], waiting + (waiting < size - 2))
    order, log_law = np.argsort(sources, kind="stable"), np.full(size, -np.inf)
    np.logaddexp.at(log_law, entry, log_start)
    log_p = np.append(moves.log_p[used], np.zeros(waiting.size))
    return (
        Moves(sources[order].astype(np.int32), targets[order].astype(np.int32), log_p[order]),
        log_law,
        common / scale,
    )


def _first_times(
    moves: Moves, law: Floats, tests: Sequence[Callable[[Floats], bool]], mean: float
) -> Iterator[int]:
    size, work = law.size, mean * (moves.sources.size + law.size)
    if not tests:
        return
    if (
        size <= MAX_SQUARED_STATES
        and work > math.log2(min(mean, 1e300) + 2) * size**3 / MATRIX_PRODUCT_SPEEDUP
    ):
        yield from first_times(moves, law, tests)
        return
    if work > MAX_WORK:
        raise ValueError(
            f"a quantile of this chain of {size:,} states would take {work:.0e} operations, and the limit is "
            f"{MAX_WORK:.0e}; use sample_runtimes()"
        )
    time, stepper = 0, Stepper(moves, np.zeros(size, bool))
    with progress("Evolving the chain", 3 * mean) as report:
        for met in tests:
            stride = 0 if met(law) else int(max(mean, time) / 16) + 1
            while stride:  # stops just short of the level
                later = stepper.after(law, stride, lambda done: report(time + done))  # noqa: B023
                later /= later.sum()
                law, time, stride = (law, time, stride // 2) if met(later) else (later, time + stride, stride)
            yield time + (not met(law))
