"""The compiled side of the state models."""

import math
from typing import Any, NamedTuple

import numpy as np

from driftlab.landscapes.points import Bits, Flips, Point, flip
from driftlab.machinery.arguments import Floats
from driftlab.machinery.compiling import inlined, kernel

# The tally counts the components in each state. Three states leave out the gentle and the steep one.
INFEASIBLE, WRONG, GENTLE, FORK, STEEP, RIGHT = range(6)


class Census(NamedTuple):
    """How many components of a string are in each state that counts."""

    at_infeasible: int
    at_wrong: int
    at_gentle: int
    at_steep: int
    at_right: int


@kernel
class StateModelKernel(NamedTuple):
    component_bits: int
    #: The state of each string of one component, read as a binary number.
    state_numbers: Bits
    #: The values are these over `scale`.
    state_values: Floats
    scale: float
    right_for_quota: int
    quota_value: float

    def prepare(self, point: Point) -> None:
        for state in range(RIGHT + 1):
            point.tally[state] = 0
        for first in range(0, point.bits.size, self.component_bits):
            point.tally[_before_and_after(self, point.bits, first)[0]] += 1

    def difference(self, point: Point, flips: Flips) -> float:
        return _lead(self, _of_offspring(self, point, flips), _of_parent(point))

    def compare_siblings(self, point: Point, first: Flips, second: Flips) -> float:
        return _lead(self, _of_offspring(self, point, first), _of_offspring(self, point, second))

    def move(self, point: Point, flips: Flips) -> None:
        for i in range(flips.size):
            before, after = _before_and_after(self, point.bits, flips.positions[i])
            point.tally[before] -= 1
            point.tally[after] += 1
            point.bits[flips.positions[i]] ^= 1

    def value(self, point: Point) -> float:
        return _fitness(self, _of_parent(point))

    def memberships(self, point: Point) -> int:
        right = point.tally[RIGHT]
        optimal = right >= self.right_for_quota or right * self.component_bits == point.bits.size
        return int(optimal) + 2 * ((right + point.tally[WRONG]) * self.component_bits == point.bits.size)

    def measure(self, point: Point, observable: int) -> float:
        return point.tally[(RIGHT, WRONG, INFEASIBLE)[observable]]


@inlined
def _before_and_after(model: StateModelKernel, bits: Bits, position: Any) -> tuple[Any, Any]:
    """The state of the component that holds this position, now and if that bit were flipped."""
    at = np.uint32(position)
    if model.component_bits == 2:  # spelt out, since division by a constant is much faster
        first = np.uint32(at - at % np.uint32(2))
        code = 2 * bits[first] + bits[np.uint32(first + 1)]
    else:
        first = np.uint32(at - at % np.uint32(3))
        code = 4 * bits[first] + 2 * bits[np.uint32(first + 1)] + bits[np.uint32(first + 2)]
    mask = 1 << (model.component_bits - 1 - np.int64(at - first))
    return model.state_numbers[np.uint32(code)], model.state_numbers[np.uint32(code ^ mask)]


@inlined
def _of_parent(point: Point) -> Census:
    tally = point.tally
    return Census(
        int(tally[INFEASIBLE]), int(tally[WRONG]), int(tally[GENTLE]), int(tally[STEEP]), int(tally[RIGHT])
    )


@inlined
def _of_offspring(model: StateModelKernel, point: Point, flips: Flips) -> Census:
    infeasible, wrong, gentle, steep, right = _of_parent(point)
    for i in range(flips.size):
        before, after = _before_and_after(model, point.bits, flips.positions[i])
        point.bits[flips.positions[i]] ^= 1  # a later flip may fall in the same component
        infeasible += int(after == INFEASIBLE) - int(before == INFEASIBLE)
        wrong += int(after == WRONG) - int(before == WRONG)
        gentle += int(after == GENTLE) - int(before == GENTLE)
        steep += int(after == STEEP) - int(before == STEEP)
        right += int(after == RIGHT) - int(before == RIGHT)
    flip(point.bits, flips)
    return Census(infeasible, wrong, gentle, steep, right)


@inlined
def _weigh(model: StateModelKernel, wrong: int, gentle: int, steep: int, right: int) -> float:
    values = model.state_values
    total = (wrong * values[WRONG] + right * values[RIGHT]) + (
        gentle * values[GENTLE] + steep * values[STEEP]
    )
    return total / model.scale


@inlined
def _fitness(model: StateModelKernel, census: Census) -> float:
    if census.at_right >= model.right_for_quota:
        return model.quota_value
    total = _weigh(model, census.at_wrong, census.at_gentle, census.at_steep, census.at_right)
    return -math.inf if census.at_infeasible else total


@inlined
def _lead(model: StateModelKernel, first: Census, second: Census) -> float:
    """The first's fitness minus the second's. Counts are subtracted first, so equal ones tie exactly."""
    if max(first.at_right, second.at_right) >= model.right_for_quota:
        return _fitness(model, first) - _fitness(model, second)
    if second.at_infeasible:
        return 0.0 if first.at_infeasible else math.inf
    lead = _weigh(
        model,
        first.at_wrong - second.at_wrong,
        first.at_gentle - second.at_gentle,
        first.at_steep - second.at_steep,
        first.at_right - second.at_right,
    )
    return -math.inf if first.at_infeasible else lead
