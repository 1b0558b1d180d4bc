"""Workers that share out the runs of a job, in chunks short enough for Ctrl-C."""

import queue
import threading
import time
from collections.abc import Callable

import numpy as np

from driftlab.algorithms.base import Algorithm
from driftlab.arguments import Integers
from driftlab.compiling import compile_for, scratch
from driftlab.landscapes.base import Landscape
from driftlab.simulation.loop import CURSOR_SIZE, END_OF_BATCH, ITERATION, RUN, Job, advance
from driftlab.streams import Seed, stream
from driftlab.teams import work_together
from driftlab.user_code.functions import explaining

CHUNK_SECONDS = 0.02
FIRST_FUEL = 64


class Worker:
    def __init__(
        self, algorithm: Algorithm, landscape: Landscape, seed: Seed, job: Job, cursor: Integers
    ) -> None:
        self.cursor = cursor
        self.arguments = (algorithm.kernel(landscape), landscape.kernel(), stream(seed), self.cursor, job)
        self.advance: Callable[..., None] = compile_for(advance, *self.arguments, FIRST_FUEL)
        self.budget = max(job.goal.budget, 1)
        self.completed = 0

    @property
    def done(self) -> float:
        return self.completed + self.cursor[ITERATION] / self.budget

    def work(self, batches: "queue.SimpleQueue[tuple[int, int] | None]", stop: threading.Event) -> None:
        fuel = FIRST_FUEL
        while batch := batches.get():
            self.cursor[RUN], self.cursor[END_OF_BATCH] = batch
            while (run := self.cursor[RUN]) < batch[1]:
                if stop.is_set():
                    return
                began = time.perf_counter()
                with explaining(self.arguments):
                    self.advance(*self.arguments, fuel)
                seconds = time.perf_counter() - began
                self.completed += self.cursor[RUN] - run
                if self.cursor[RUN] < batch[1]:  # all the fuel was used, so the time says what it is worth
                    fuel = max(1, int(fuel * min(8, CHUNK_SECONDS / max(seconds, 1e-6))))


def run_job(algorithm: Algorithm, landscape: Landscape, seed: Seed, job: Job, workers: int) -> None:
    team = [Worker(algorithm, landscape, seed, job, scratch(CURSOR_SIZE, np.int64)) for _ in range(workers)]
    run_team(team, job, algorithm.label)


def run_team(team: list[Worker], job: Job, label: str) -> None:
    runs, workers = job.ledger.iterations.size, len(team)
    batches: queue.SimpleQueue[tuple[int, int] | None] = queue.SimpleQueue()
    first = 0
    while first < runs:  # batches shrink, so that tiny runs cost few calls and the workers end together
        last = first + max(1, (runs - first) // (4 * workers))
        batches.put((first, last))
        first = last
    for _ in team:
        batches.put(None)

    work_together(
        lambda index, stop: team[index].work(batches, stop),
        workers,
        description=f"{runs} runs of {label}",
        total=runs,
        done=lambda: sum(worker.done for worker in team),
    )
