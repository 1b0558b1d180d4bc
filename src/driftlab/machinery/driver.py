"""The driver of every simulation: threads share out the runs, in chunks short enough for Ctrl-C.

A worker keeps its place in a *cursor*, so that its compiled loop can stop anywhere and go on later.
"""

import os
import queue
import time
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from driftlab.machinery.arguments import Integers, integer
from driftlab.machinery.compiling import compile_for, scratch
from driftlab.machinery.progress import progress
from driftlab.machinery.user_code.functions import explaining

#: The run in hand, the one to stop before, the run's own time, and whether to give up. The rest is the loop's.
RUN, END_OF_BATCH, TIME, CANCELLED, FIRST_FREE = range(5)
CURSOR_SIZE = 16
MAX_WORKERS = 1024
CHUNK_SECONDS = 0.02
FIRST_EFFORT = 64

#: Works on its cursor's batch. Its argument says for how long, in a unit of its own.
Worker = Callable[[int], object]


def usable_cores() -> int:
    """Within the process's affinity, a container's quota, and what SLURM has granted."""
    from joblib import cpu_count

    return min(cpu_count(), int(os.environ.get("SLURM_CPUS_PER_TASK") or MAX_WORKERS))


def worker_count(workers: int | None, runs: int) -> int:
    return min(
        usable_cores() if workers is None else integer("workers", workers, least=1, most=MAX_WORKERS), runs
    )


def compiled_worker(loop: Callable[..., None], *arguments: Any) -> Worker:
    """`loop` takes these arguments, and then the effort."""
    machine_code = compile_for(loop, *arguments, FIRST_EFFORT)

    def work(effort: int) -> None:
        with explaining(arguments):
            machine_code(*arguments, effort)

    return work


def drive(
    new_worker: Callable[[Integers], Worker], runs: int, workers: int, *, description: str, duration: float
) -> None:
    """Give each worker a cursor, and have them do runs 0 to `runs` - 1. `duration` is the most time of a run."""
    cursors = [scratch(CURSOR_SIZE, np.int64) for _ in range(workers)]
    loops, skipped = list(map(new_worker, cursors)), [0] * workers
    batches: queue.SimpleQueue[tuple[int, int] | None] = queue.SimpleQueue()
    first = 0
    while first < runs:  # batches shrink, so that tiny runs cost few calls and the workers end together
        batches.put((first, first := first + max(1, (runs - first) // (4 * workers))))
    for _ in loops:
        batches.put(None)

    def work(index: int) -> None:
        cursor, effort = cursors[index], FIRST_EFFORT
        while batch := batches.get():
            skipped[index] += batch[0] - cursor[RUN]
            cursor[RUN], cursor[END_OF_BATCH] = batch
            while cursor[RUN] < batch[1]:
                if cursor[CANCELLED]:
                    return
                began = time.perf_counter()
                loops[index](effort)
                if cursor[RUN] < batch[1]:  # all the effort was used, so the time says what it is worth
                    seconds = max(time.perf_counter() - began, 1e-6)
                    effort = min(max(1, int(effort * min(8, CHUNK_SECONDS / seconds))), 2**40)

    with ThreadPoolExecutor(workers) as pool, progress(description, runs) as report:
        try:
            pending = {pool.submit(work, index) for index in range(workers)}
            while pending:
                finished, pending = wait(pending, timeout=0.1, return_when=FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                report(
                    sum(cursor[RUN] + cursor[TIME] / max(duration, 1) for cursor in cursors) - sum(skipped)
                )
        finally:
            for cursor in cursors:
                cursor[CANCELLED] = 1
