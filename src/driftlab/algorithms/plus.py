"""Plus selection: one offspring joins a population of mu, and a worst member leaves."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from driftlab.algorithms.base import MOVED, STAYED, AlgorithmCore, SimulatedOnly
from driftlab.algorithms.genomes import Genomes, Order, bytes_per_slot, genomes, order
from driftlab.algorithms.mutation import GlobalMutation, MutationKernel
from driftlab.landscapes.base import Landscape, LandscapeKernel
from driftlab.landscapes.points import Flips, Point
from driftlab.landscapes.starts import Start
from driftlab.machinery.arguments import Floats, Integers, fits_in_memory, integer
from driftlab.machinery.compiling import kernel, scratch
from driftlab.machinery.streams import Stream

HEAP_SIZE, WORST_COUNT, BEST_SLOT, CLOCK = range(4)
PARENT, REMOVED, FLIPS, OFFSPRING_FITNESS = range(4)
NO_SEAT = -1
BYTES_PER_SEAT = 48


class Variation(Protocol):
    def reset(self) -> None:
        """Forget the last run."""

    def vary(self, pool: Genomes, seat_slots: Integers, parent: int, stream: Stream) -> Flips:
        """An offspring, as its differences from the string in the slot `parent`."""


@kernel
class MutationAlone(NamedTuple):
    mutation: MutationKernel

    def reset(self) -> None:
        self.mutation.reset()

    def vary(self, pool: Genomes, seat_slots: Integers, parent: int, stream: Stream) -> Flips:
        return self.mutation.mutate(stream)


@kernel
class PlusKernel(NamedTuple):
    """Each member has a seat. Those who tie for worst are listed, and the others' slots form a heap.

    So the one to leave is drawn afresh in every round, and an unmutated copy costs no work on the heap.
    """

    variation: Variation
    pool: Genomes
    fitness_order: Order
    seat_slots: Integers
    seat_births: Integers
    worst_seats: Integers
    #: With its least fit on top.
    heap: Integers
    #: For a slot in the heap, a linked list of its seats.
    first_seats: Integers
    next_seats: Integers
    registers: Integers
    last_round: Floats

    def begin(self, landscape: LandscapeKernel, start: Start, stream: Stream) -> int:
        self.variation.reset()
        self.pool.vacate_all()
        self.registers[HEAP_SIZE] = self.registers[WORST_COUNT] = self.registers[CLOCK] = 0
        for i in range(self.last_round.size):
            self.last_round[i] = math.nan
        mu = self.seat_slots.size
        for seat in range(mu):
            if seat and start.bits.size:
                slot = self.registers[BEST_SLOT]
                self.pool.holders[slot] += 1
            else:
                slot = self.pool.claim_slot()
                self.pool.found_lineage(slot)
                start.draw(self.pool.point_in(slot).bits, stream)
                landscape.prepare(self.pool.point_in(slot))
                self.fitness_order.appraise(landscape, self.pool, slot)
            if seat == 0 or self.slot_lead(landscape, slot, self.registers[BEST_SLOT]) >= 0:
                self.registers[BEST_SLOT] = slot
            self.seat_slots[seat], self.seat_births[seat] = slot, seat + 1 - mu
            self.enter_heap(landscape, slot, seat)
        return mu

    def step(self, landscape: LandscapeKernel, stream: Stream) -> int:
        if self.registers[WORST_COUNT] == 0:
            self.gather_worst(landscape)
        self.registers[CLOCK] += 1
        seat = stream.below(self.seat_slots.size)
        slot, worst = self.seat_slots[seat], self.seat_slots[self.worst_seats[0]]
        parent = self.pool.point_in(slot)
        flips = self.variation.vary(self.pool, self.seat_slots, slot, stream)
        difference = landscape.difference(parent, flips) if flips.size else 0.0
        self.last_round[PARENT], self.last_round[REMOVED] = self.seat_births[seat], self.registers[CLOCK]
        self.last_round[FLIPS] = flips.size
        self.last_round[OFFSPRING_FITNESS] = landscape.value(parent) + difference
        if self.fitness_order.surely_below(slot, difference, worst):
            return STAYED
        if flips.size:
            slot = self.pool.breed(landscape, slot, flips)
            self.fitness_order.appraise(landscape, self.pool, slot)
            self.last_round[OFFSPRING_FITNESS] = landscape.value(self.pool.point_in(slot))
        else:
            self.pool.holders[slot] += 1
        return self.select_with(landscape, slot, self.slot_lead(landscape, slot, worst), stream)

    def select_with(self, landscape: LandscapeKernel, slot: int, lead: float, stream: Stream) -> int:
        """Remove a uniform one of the worst, among the members and the offspring, which is `lead` ahead of them."""
        count = self.registers[WORST_COUNT]
        drawn = stream.below(count + (lead == 0))
        if lead < 0 or drawn == count:
            self.pool.release_slot(slot)
            return STAYED
        seat = self.worst_seats[drawn]
        is_best = self.slot_lead(landscape, slot, self.registers[BEST_SLOT]) >= 0
        self.last_round[REMOVED] = self.seat_births[seat]
        self.pool.release_slot(self.seat_slots[seat])
        self.seat_slots[seat], self.seat_births[seat] = slot, self.registers[CLOCK]
        if lead > 0:
            self.worst_seats[drawn], self.registers[WORST_COUNT] = self.worst_seats[count - 1], count - 1
            self.enter_heap(landscape, slot, seat)
        if not is_best:
            return STAYED
        self.registers[BEST_SLOT] = slot
        return MOVED

    def slot_lead(self, landscape: LandscapeKernel, first: int, second: int) -> float:
        return self.fitness_order.lead_over(landscape, self.pool, first, second)

    def enter_heap(self, landscape: LandscapeKernel, slot: int, seat: int) -> None:
        is_new = self.pool.holders[slot] == 1
        self.next_seats[seat], self.first_seats[slot] = NO_SEAT if is_new else self.first_seats[slot], seat
        if is_new:
            self.sift_up(landscape, self.registers[HEAP_SIZE], slot)
            self.registers[HEAP_SIZE] += 1

    def sift_up(self, landscape: LandscapeKernel, place: int, slot: int) -> None:
        while place and self.slot_lead(landscape, slot, self.heap[np.uint32((place - 1) >> 1)]) < 0:
            self.heap[np.uint32(place)] = self.heap[np.uint32((place - 1) >> 1)]
            place = (place - 1) >> 1
        self.heap[place] = slot

    def gather_worst(self, landscape: LandscapeKernel) -> None:
        """Take all who tie for worst out of the heap, and list their seats."""
        size, worst, count = self.registers[HEAP_SIZE], self.heap[0], 0
        while size and self.slot_lead(landscape, self.heap[0], worst) == 0:
            seat = self.first_seats[self.heap[0]]
            while seat != NO_SEAT:
                self.worst_seats[count], seat, count = seat, self.next_seats[seat], count + 1
            size -= 1
            # The gap sinks to a leaf first, which needs no branch that the processor could mispredict.
            gap, child = 0, 1
            while child < size:
                left, right = self.heap[np.uint32(child)], self.heap[np.uint32(min(child + 1, size - 1))]
                child += self.slot_lead(landscape, right, left) < 0
                self.heap[np.uint32(gap)] = self.heap[np.uint32(child)]
                gap, child = child, 2 * child + 1
            if size:
                self.sift_up(landscape, gap, self.heap[size])
        self.registers[HEAP_SIZE], self.registers[WORST_COUNT] = size, count

    def current(self) -> Point:
        return self.pool.point_in(self.registers[BEST_SLOT])

    def report(self, landscape: LandscapeKernel, observable: int) -> float:
        return self.last_round[observable]


class PlusSelection(SimulatedOnly):
    """A population of `mu`, whose offspring are mutated at the rate c/n."""

    _why_no_chain = "its state is a whole population"

    def __init__(self, mu: int, c: float = 1) -> None:
        self.mu = integer("mu", mu, least=1)
        self.mutation = GlobalMutation(c)
        self.c = self.mutation.c

    def variation(self, n: int) -> Variation:
        """For one worker."""
        return MutationAlone(self.mutation.kernel(n))

    def require_compatible(self, landscape: Landscape) -> None:
        self.mutation.longest_jump(landscape.n)
        if landscape.dynamic:
            raise TypeError(
                f"{self!r} evaluates each member once, so it cannot run on {landscape!r}, "
                "which changes in every generation"
            )
        fits_in_memory(f"a population of mu={self.mu} at n={landscape.n}", self.population_bytes(landscape))

    def first_evaluations(self) -> int:
        return self.mu

    def population_bytes(self, landscape: Landscape) -> int:
        return (self.mu + 1) * (bytes_per_slot(landscape) + BYTES_PER_SEAT)

    def kernel(self, landscape: Landscape) -> AlgorithmCore:
        return PlusKernel(
            self.variation(landscape.n),
            genomes(self.mu + 1, landscape),
            order(self.mu + 1, landscape),
            seat_slots=scratch(self.mu, np.int64),
            seat_births=scratch(self.mu, np.int64),
            worst_seats=scratch(self.mu, np.int64),
            heap=scratch(self.mu, np.int64),
            first_seats=scratch(self.mu + 1, np.int64),
            next_seats=scratch(self.mu, np.int64),
            registers=scratch(CLOCK + 1, np.int64),
            last_round=scratch(OFFSPRING_FITNESS + 1, np.float64),
        )


class MuPlusOneEA(PlusSelection):
    """Keep `mu` strings. Mutate a uniform one at rate c/n, add the offspring, and remove a uniform one of the worst.

    Each member is drawn from `start` by itself. A run's current point is the youngest of the fittest members.

    Runs can observe the last round, and so the whole family tree: the offspring's "parent", its number of "flips",
    the "offspring_fitness", and who was "removed". An individual is named by the iteration of its birth, and the
    first members by 1 - mu, ..., 0. At time 0 all four are NaN.
    """

    label, colour = "(μ+1) EA", "olive"
    observables = ("parent", "removed", "flips", "offspring_fitness")
