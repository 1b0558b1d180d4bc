"""The Euler-Maruyama and Milstein schemes, compiled, on blocks of paths.

Neither scheme clips. A step may overshoot a boundary at which the noise vanishes. Out there the noise and
Milstein's term are off, and the drift brings the path back. Clipping would add to the mean at every overshoot.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from driftlab.diffusion.coefficients import Lines, Polygons, steepest_drift
from driftlab.diffusion.paths import Paths, real_times
from driftlab.machinery.arguments import Floats, Integers, choice, real
from driftlab.machinery.compiling import compile_for
from driftlab.machinery.driver import CANCELLED, RUN, TIME, drive, worker_count
from driftlab.machinery.measured.arrays import observed
from driftlab.machinery.schedule import Schedule
from driftlab.machinery.streams import Seed, checked_seed, seed_sequence

SCHEMES = ("euler", "milstein")
#: Paths that share a generator. A block is always drawn whole, so that path i does not depend on `runs`.
BLOCK = 64
STEPS_PER_CALL = 1024
MAX_STEPS = 10**12

#: For the first path of a block: the starts, and standard normals with a row per step, a chunk at a time.
Source = Callable[[int], tuple[Floats, Iterator[Floats]]]
#: For the first path of a block and a uniform number for each of its paths: the starts.
Starts = Callable[[int, Floats], Floats]


class Plan(NamedTuple):
    """How many steps lead up to each time, and how long they are."""

    counts: Integers
    lengths: Floats


def sample(
    sde: Lines | Polygons,
    times: ArrayLike,
    starts: Starts,
    *,
    runs: int,
    step: float,
    scheme: str,
    seed: Seed | None,
    workers: int | None,
) -> Paths:
    schedule, seed = Schedule(real_times(times), runs, 8), checked_seed(seed)
    plan = _plan(schedule.ordered, real("step", step, above=0))
    total, entropy = int(plan.counts.sum()), seed_sequence(seed).entropy

    def source(first: int) -> tuple[Floats, Iterator[Floats]]:
        rng = np.random.Generator(np.random.SFC64(np.random.SeedSequence(entropy, spawn_key=(first,))))
        buffer = np.empty((min(total, STEPS_PER_CALL), BLOCK))
        chunks = (rng.standard_normal(out=buffer[: total - done]) for done in range(0, total, STEPS_PER_CALL))
        return starts(first, rng.random(BLOCK)), chunks

    values = _integrate(sde, plan, source, int(runs), scheme, workers)
    return Paths(schedule.asked, observed(values[:, schedule.columns], "value"), seed)


def follow(sde: Lines | Polygons, brownian: Paths, starts: Floats, scheme: str) -> Paths:
    """One step for each step of the given Brownian paths."""
    gaps = np.diff(brownian.times, prepend=brownian.times[0]).astype(np.float64)

    def source(first: int) -> tuple[Floats, Iterator[Floats]]:
        normals = (np.diff(np.asarray(brownian.values)[first : first + BLOCK]) / np.sqrt(gaps[1:])).T
        chunks = (
            normals[done : done + STEPS_PER_CALL].copy() for done in range(0, len(normals), STEPS_PER_CALL)
        )
        return starts[first : first + BLOCK], chunks

    values = _integrate(sde, Plan((gaps > 0).astype(np.int64), gaps), source, len(brownian), scheme, None)
    return Paths(brownian.times, observed(values, "value"), brownian.seed)


def _plan(times: Floats, step: float) -> Plan:
    if times[-1] > step * MAX_STEPS:
        raise ValueError(
            f"reaching time {times[-1]:g} with step={step:g} takes more than {MAX_STEPS:.0e} steps, the limit; "
            "give a longer step, or use moments()"
        )
    gaps = np.diff(times, prepend=0)
    # A gap that is a multiple of the step, but for rounding, gets no extra one.
    counts = np.maximum(np.ceil(gaps / step * (1 - 1e-9)), gaps > 0)
    return Plan(counts.astype(np.int64), gaps / np.maximum(counts, 1))


def _integrate(
    sde: Lines | Polygons, plan: Plan, source: Source, runs: int, scheme: str, workers: int | None
) -> Floats:
    milstein = choice("scheme", scheme, SCHEMES) == "milstein"
    longest, steepest = plan.lengths.max(), steepest_drift(sde)
    if longest * steepest > 1 + 1e-9:
        raise ValueError(
            f"a step of {longest:g} is unstable for this drift: beyond {1 / steepest:g} a step overshoots the point "
            "that the drift pulls towards, and beyond twice that the paths explode; give a shorter step"
        )
    values, blocks = np.empty((runs, plan.counts.size)), math.ceil(runs / BLOCK)
    advance = compile_for(_advance, sde, plan, milstein, np.empty(1), values, np.empty(2, np.int64), values)

    def integrate_block(cursor: Integers) -> None:
        first = int(cursor[RUN]) * BLOCK
        (starts, chunks), rows = source(first), values[first : first + BLOCK]
        rows[:, 0] = x = starts[: len(rows)].astype(np.float64)
        place = np.array([plan.counts[0] == 0, 0], np.int64)
        for normals in chunks:
            if cursor[CANCELLED]:
                return
            advance(sde, plan, milstein, x, normals, place, rows)
            cursor[TIME] += len(normals)
        if not np.isfinite(x).all():
            raise OverflowError("the paths grew too large for a float; rescale the process")
        cursor[RUN], cursor[TIME] = cursor[RUN] + 1, 0

    drive(
        lambda cursor: lambda effort: integrate_block(cursor),
        blocks,
        worker_count(workers, blocks),
        description=f"{runs} paths",
        duration=plan.counts.sum(),
    )
    return values


def _advance(
    sde: Any, plan: Plan, milstein: bool, x: Floats, normals: Floats, cursor: Integers, rows: Floats
) -> None:
    """Take a step for each row of `normals`. The cursor holds the next time, and the steps taken towards it."""
    slot, taken = cursor[0], cursor[1]
    weight = 0.25 if milstein else 0.0  # sigma sigma' / 2 is a quarter of the variance's slope
    for row in range(normals.shape[0]):
        dt = plan.lengths[slot]
        for path in range(x.size):
            drift, variance, slope = sde.sde_terms(x[path])
            normal = normals[row, path]
            noise = math.sqrt(abs(variance) * dt) * normal + weight * slope * dt * (normal * normal - 1)
            x[path] += drift * dt + (noise if variance > 0 else 0.0)
        taken += 1
        if taken == plan.counts[slot]:
            for path in range(x.size):
                rows[path, slot] = x[path]
            slot, taken = slot + 1, 0
    cursor[0], cursor[1] = slot, taken
