"""The variance of a runtime, which keeps its digits however small it is beside the mean."""

import math

import numpy as np

from driftlab.exact.costs import Runs
from driftlab.exact.elimination import solve_hitting
from driftlab.exact.wide import log_mean
from driftlab.machinery.arguments import Floats, Mask
from driftlab.spaces.base import Moves


def log_variance(runs: Runs) -> float:
    moves, goal, log_start, costs = runs
    log_costs = np.log(costs, out=np.full(costs.size, -np.inf), where=costs > 0)
    log_means = solve_hitting(moves, goal, None, log_costs).log_time
    if (mean := log_mean(log_start, log_means)) in (math.inf, -math.inf):
        return mean
    log_means[log_means == np.inf] = -np.inf  # no run gets there
    second = log_second_moment(moves, goal, log_start, log_costs, log_means)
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


def log_second_moment(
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
