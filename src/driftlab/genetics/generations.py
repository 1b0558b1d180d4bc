"""Runs any population through its generations."""

from collections.abc import Callable
from typing import Protocol

from driftlab.machinery.arguments import Integers
from driftlab.machinery.driver import END_OF_BATCH, FIRST_FREE, RUN, TIME, Worker, compiled_worker, drive
from driftlab.machinery.streams import Seed, Stream, stream

# The rest of the cursor.
GENERATION, SLOT, FOUNDED = TIME, FIRST_FREE, FIRST_FREE + 1


class PopulationKernel(Protocol):
    """Each method returns its work, in about the unit of a random draw."""

    def found_population(self, stream: Stream) -> int:
        """Set up generation 0."""

    def reproduce_until(self, stream: Stream, clock: Integers, horizon: int) -> int:
        """Do a bounded piece of work, and count the completed generations on the clock, up to `horizon`."""

    def take_census(self, run: int, slot: int) -> int:
        """Write the results of this run for the time with this index."""


def evolve(
    new_kernel: Callable[[], PopulationKernel], times: Integers, runs: int, seed: Seed, workers: int
) -> None:
    """Take a census of each run at each of `times`, which increase. Each worker gets a kernel of its own."""

    def new_worker(clock: Integers) -> Worker:
        return compiled_worker(_advance, new_kernel(), stream(seed), clock, times)

    drive(new_worker, runs, workers, description=f"{runs} populations", duration=times[-1])


def _advance(
    population: PopulationKernel, stream: Stream, clock: Integers, times: Integers, effort: int
) -> None:
    work = 0
    while work < effort and clock[RUN] < clock[END_OF_BATCH]:
        if not clock[FOUNDED]:
            stream.restart(clock[RUN])
            work += population.found_population(stream)
            clock[FOUNDED] = 1
        elif clock[GENERATION] < times[clock[SLOT]]:
            work += population.reproduce_until(stream, clock, times[clock[SLOT]])
        else:
            work += population.take_census(clock[RUN], clock[SLOT])
            clock[SLOT] += 1
            if clock[SLOT] == times.size:
                clock[RUN] += 1
                clock[GENERATION] = clock[SLOT] = clock[FOUNDED] = 0
