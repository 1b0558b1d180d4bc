"""What a user's generator calls: to begin a run, to evaluate a string, and to yield one."""

import ctypes
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from driftlab.algorithms.custom import CustomAlgorithm, GeneratorKernel
from driftlab.algorithms.noisy import as_seen
from driftlab.landscapes.base import Landscape, LandscapeKernel
from driftlab.landscapes.points import Flips
from driftlab.machinery.arguments import MAX_COUNT, Integers
from driftlab.machinery.compiling import kernel
from driftlab.machinery.driver import CANCELLED, END_OF_BATCH, RUN, Worker
from driftlab.machinery.streams import Seed, Stream, stream
from driftlab.machinery.user_code.functions import OutOfRange, explaining
from driftlab.machinery.user_code.generators import BEGIN, LOOP, REPORT, kernels_at, open_port
from driftlab.simulation.loop import BEGUN, EVALUATIONS_AT_MOVE, MOVED_AT, STUCK, Job
from driftlab.simulation.recording import EVALUATIONS, ITERATION

#: The rest of the cursor: whether the generator is under way, and what it has done since its last yield.
STARTED, CALLS, LOOPS = range(EVALUATIONS_AT_MOVE + 1, EVALUATIONS_AT_MOVE + 4)
MOST_CALLS, MOST_LOOPS = 10**7, 10**9
#: Evaluations past its budget, in which a generator may still reach a yield and return. Raising leaks its arrays.
GRACE = 10**4


class Abandoned(Exception):
    """Ends a generator that does not come to a yield."""


@kernel
class Session(NamedTuple):
    algorithm: GeneratorKernel
    landscape: LandscapeKernel
    stream: Stream
    cursor: Integers
    job: Job
    rng_state: NDArray[np.uint64]

    def start_next(self, bits: Integers) -> bool:
        cursor, held, tried = self.cursor, self.algorithm.held, self.algorithm.tried
        if cursor[RUN] >= cursor[END_OF_BATCH] or cursor[CANCELLED]:
            return False
        self.stream.restart(cursor[RUN])
        self.job.start.draw(held.bits, self.stream)
        for i in range(bits.size):
            tried.bits[i] = bits[i] = held.bits[i]
        for point in (held, tried):
            self.landscape.prepare(point)
        for i in range(self.rng_state.size):
            self.rng_state[i] = self.stream.word() if i < 4 else np.uint64(0)
        cursor[STARTED], cursor[CALLS], cursor[LOOPS] = 1, 0, 0
        return True

    def hold(self, flips: Flips) -> int:
        algorithm, cursor = self.algorithm, self.cursor
        if flips.size:
            self.landscape.move(algorithm.held, flips)
        for i in range(algorithm.reports.size):
            algorithm.reports[i] = algorithm.pending[i]
        unchanged = flips.size == 0 and cursor[ITERATION] > 0
        return 0 if unchanged else self.job.goal.met_by(algorithm.held, self.landscape)


def _evaluate(pointer: Any, request: int, bits: Integers, number: float) -> float:
    algorithm, landscape, source, cursor, job, _ = kernels_at(pointer)
    if cursor[CANCELLED]:
        raise Abandoned
    if request == LOOP:
        cursor[LOOPS] += 1
        if cursor[LOOPS] > MOST_LOOPS:
            raise ValueError("it looped a billion times without a yield")
        return 0.0
    cursor[CALLS] += 1
    if cursor[BEGUN] and cursor[EVALUATIONS] + cursor[CALLS] > job.goal.max_evaluations + GRACE:
        raise Abandoned
    if cursor[CALLS] > MOST_CALLS and (job.goal.max_evaluations == MAX_COUNT or not cursor[BEGUN]):
        raise ValueError("it made ten million evaluations without a yield")
    point, flips = algorithm.tried, algorithm.flips_from(algorithm.tried, bits)
    if algorithm.noise:
        flips = as_seen(flips, bits.size, algorithm.noise, source)
    if flips.size:
        before = landscape.value(point)
        differs = algorithm.rounded_values and landscape.difference(point, flips) != 0
        landscape.move(point, flips)
        if differs and landscape.value(point) == before:
            raise ValueError(
                "two strings of different fitness get one float from f, which would lose their order"
            )
    return landscape.value(point)


def _serve(pointer: Any, request: int, bits: Integers, number: float) -> float:
    """For BEGIN, whether there is another run. For a yield, whether this one is over."""
    session = kernels_at(pointer)
    algorithm, landscape, _, cursor, job, _ = session
    if request >= REPORT:
        algorithm.pending[request - REPORT] = number
        return 0.0
    flips = Flips(algorithm.positions, 0) if request == BEGIN else algorithm.flips_from(algorithm.held, bits)
    if request == BEGIN and cursor[STARTED] and not cursor[BEGUN]:
        raise ValueError("it returned before its first yield")
    spent, first = cursor[EVALUATIONS] * cursor[BEGUN] + cursor[CALLS], not cursor[BEGUN]
    if cursor[STARTED] and first:
        if job.recorder.clock == EVALUATIONS and spent > job.recorder.times[0]:
            raise ValueError("times must be at least the evaluations that it makes before its first yield")
        job.open_run(cursor, spent, 1)
    # Until the last evaluation of an iteration, the old string is still the current one.
    for complete in range(
        first or (job.recorder.clock == ITERATION and spent <= job.goal.max_evaluations), 2
    ):
        if cursor[BEGUN]:
            ending = STUCK if complete and request == BEGIN else 0
            if complete:
                cursor[EVALUATIONS] = cursor[EVALUATIONS_AT_MOVE] = spent
                cursor[MOVED_AT] = cursor[ITERATION] = cursor[ITERATION] + (request != BEGIN and not first)
                ending = ending or session.hold(flips)
            else:
                cursor[EVALUATIONS] = min(spent - 1, job.goal.max_evaluations)
            job.take_stock(cursor, algorithm, landscape, ending)
    cursor[STARTED], cursor[CALLS], cursor[LOOPS] = cursor[BEGUN], 0, 0
    return 1.0 * (
        session.start_next(bits) if request == BEGIN else cursor[BEGUN] == 0 or cursor[CANCELLED] != 0
    )


def generator_worker(
    algorithm: CustomAlgorithm, landscape: Landscape, seed: Seed, cursor: Integers, job: Job
) -> Worker:
    """It does a whole batch at a time, and looks at the cursor to hear of Ctrl-C."""
    rng = np.random.Generator(np.random.SFC64(0))
    # Four words of state, and a fifth that buffers half a draw.
    state = np.ctypeslib.as_array((ctypes.c_uint64 * 5).from_address(rng.bit_generator.ctypes.state_address))
    scoring = cast(LandscapeKernel, landscape.kernel())
    session = Session(algorithm.kernel(landscape), scoring, stream(seed), cursor, job, state)
    port, program = open_port(_evaluate, _serve, session), algorithm.program

    def work(effort: int) -> None:
        with explaining(session):
            try:
                program.run_batch(port.ctypes.data, landscape.n, rng, program.values)
            except Abandoned:
                return
            except OutOfRange:
                raise
            except Exception as error:
                cause = error if type(error) is ValueError else repr(error)
                when = f"iteration {cursor[ITERATION] + cursor[BEGUN]} of run {cursor[RUN]}"
                raise ValueError(f"{algorithm!r} failed on {landscape!r} in {when}: {cause}") from error

    return work
