"""The first times by which given shares of the runs have ended."""

import functools
import math
from collections.abc import Callable, Iterator

import numpy as np

from driftlab.exact.costs import EqualSteps, Runs, in_equal_steps
from driftlab.exact.delays import DelayStepper
from driftlab.exact.doubling import DOUBLINGS_IN_FLOATS, SIGNIFICANT_BITS, first_times
from driftlab.exact.elimination import solve_hitting
from driftlab.exact.evolution import MATRIX_PRODUCT_SPEEDUP, MAX_SQUARED_STATES, MAX_WORK, SMALLEST, Stepper
from driftlab.exact.graphs import classes
from driftlab.exact.leaps import MAX_TERMS, Leaper
from driftlab.exact.variance import log_second_moment
from driftlab.exact.wide import log_mean
from driftlab.machinery.arguments import Floats
from driftlab.machinery.progress import progress

#: Chances this close to a level count as equal to it.
TIE = 1e-12
#: From this mean on, a step more or less is lost in a float.
LOG_HUGE = math.log(1e18)
#: A leap takes about as long as this many steps of a law that is spread over all states.
STEPS_PER_LEAP = 1000
#: Fewer operations than these are stepped through.
WORTH_LEAPING = 10**9
#: The operations after which a chain that is too slow to be stepped through, and allows no long leaps, is given up.
PATIENCE = 2 * 10**10


def quantiles(runs: Runs, levels: Floats) -> tuple[Floats, Floats]:
    """For rising levels: the times, infinite past the range of floats, and their logarithms."""
    chain = moves, log_law, _, tick = in_equal_steps(runs)
    size = log_law.size
    ends = np.arange(size) >= size - 2
    log_means = solve_hitting(moves, ends).log_time
    mean, slowest, arrives = log_mean(log_law, log_means), log_means.max(), 1.0
    if log_law[-1] > -np.inf or (moves.targets[:-1] == size - 1).any():
        goal = np.arange(size) == size - 2
        arrives = math.exp(log_mean(log_law, solve_hitting(moves, goal, ends & ~goal).log_probability))
    inner = ~ends[moves.sources]
    endless = (moves.sources == moves.targets)[inner].any() or classes(
        moves.sources, moves.targets, size
    ).max() < size - 1
    finite = levels < arrives * (1 - TIE * (arrives < 1)) if endless else levels <= arrives * (1 + TIE)

    times, logs = np.full(levels.size, np.inf), np.full(levels.size, np.inf)
    late = np.zeros(levels.size, bool)
    if mean > LOG_HUGE and arrives == 1:
        # No state is slower than `slowest`. Then only an exponential tail of that mean has this second moment.
        second = log_second_moment(moves, ends, log_law, np.zeros(size), log_means)
        if abs(second - math.log(2) - mean - slowest) < 1e-11 + 1e-15 * mean:
            late = finite & ((lives := mean - slowest - np.log1p(-levels * finite)) > 1e-3)
            logs[late] = slowest + np.log(lives[late])
    with np.errstate(over="ignore"):
        found = list(_first_times(chain, levels[finite & ~late], float(np.exp(mean))))
        logs[finite & ~late] = [math.log(time) if time else -math.inf for time in found]
        times[finite & ~late] = [time if time.bit_length() < 1024 else math.inf for time in found]
        return tick * np.where(late, np.exp(logs), times), math.log(tick) + logs


def _has_arrived(level: float, law: Floats) -> bool:
    if level <= 0.5:
        return bool(law[-2] >= level * (1 - TIE))
    return bool(law[:-2].sum() + law[-1] <= (1 - level) * (1 + TIE))


def _first_times(chain: EqualSteps, levels: Floats, mean: float) -> Iterator[int]:
    moves, law = chain.moves, np.exp(chain.log_start)
    size, work = law.size, mean * (moves.sources.size + law.size)
    if not levels.size:
        return iter([])
    if (
        size <= MAX_SQUARED_STATES
        and work > math.log2(min(mean, 1e300) + 2) * size**3 / MATRIX_PRODUCT_SPEEDUP
    ):
        return first_times(moves, law, [functools.partial(_has_arrived, level) for level in levels])
    return _by_stretches(chain, law, levels, mean)


def _by_stretches(chain: EqualSteps, law: Floats, levels: Floats, mean: float) -> Iterator[int]:
    """Follow the law until a level falls within the last stretch of time, and then bisect that."""
    with progress("Evolving the chain", 3 * min(mean, 1e300)) as report:
        stretches = _stretches(chain, law, float(levels[0]), mean, report)
        time, length, after, end = 0, 0, lambda steps: law, law
        for level in levels:
            while not _has_arrived(level, end):
                time += length
                length, after, end = next(stretches)
            early, late = 0, length
            while late - early > 1 + ((time + late) >> SIGNIFICANT_BITS):
                middle = (early + late) // 2
                early, late = (early, middle) if _has_arrived(level, after(middle)) else (middle, late)
            yield time + late


def _stretches(
    chain: EqualSteps, law: Floats, lowest: float, mean: float, report: Callable[[float], object]
) -> Iterator[tuple[int, Callable[[int], Floats], Floats]]:
    """Each with its length, the law at any time within it, and the law at its end. It leaps where that pays."""
    moves, least = chain.moves, max(SMALLEST, 1e-40 * lowest)
    if law.size > 8 * chain.lengths.size:
        stepper: Stepper = DelayStepper(moves, chain.lengths, lambda steps: report(time), least)
    else:
        stepper = Stepper(moves, np.zeros(law.size, bool), lambda steps: report(time), least)
    leaper = functools.cache(lambda: Leaper(moves, law.size, stepper))
    time, worthwhile, bits, tries = 0, math.inf, 0, 0
    while True:
        tolerance, leap = min(1e-14, 1e-10 * lowest, TIE * law[:-2].sum()), None
        while not leap and worthwhile <= min(2**bits, time) and mean * stepper.work > WORTH_LEAPING:
            leap, tries = leaper().leap(law, 2**bits, tolerance), tries + 1
            if not leap:
                bits = min(bits - 1, (bits + time.bit_length()) // 2)
            elif leap.terms <= MAX_TERMS // 4:  # another length needs another elimination
                bits = min(leap.steps.bit_length() - 1 + MAX_TERMS // 2 // leap.terms, DOUBLINGS_IN_FLOATS)
        if leap:
            length, after, _ = leap
            law = after(length)
        else:
            length = 1 + int(min(max(time / 4, STEPS_PER_LEAP), max(mean, time) / 16))
            after, before = stepper.path(law), stepper.done
            law = after(length)
            worthwhile = STEPS_PER_LEAP * min(
                max(stepper.work, law.size) * length / (stepper.done - before), 1000
            )
            bits = int(worthwhile).bit_length()
        law /= law.sum()
        yield length, after, law
        report(time := time + length)
        if time >> DOUBLINGS_IN_FLOATS:
            raise OverflowError(f"that time is over 1e270, the limit for a chain of {law.size:,} states")
        if mean * stepper.work > MAX_WORK and (stepper.done > PATIENCE or tries > 1000):
            raise ValueError(
                f"the law of these {law.size:,} states still changes quickly at time {time:.0e}, beside the level "
                f"{lowest:g}, so that would take over {MAX_WORK:.0e} operations, the limit; use sample_runtimes()"
            )
