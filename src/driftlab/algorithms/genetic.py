"""The (mu+1) GA: plus selection, with uniform crossover before the mutation."""

from typing import NamedTuple

import numpy as np

from driftlab.algorithms.genomes import WORD, Genomes
from driftlab.algorithms.mutation import MutationKernel
from driftlab.algorithms.plus import PlusSelection, Variation
from driftlab.landscapes.points import Bits, Flips, Positions
from driftlab.machinery.arguments import Integers, real
from driftlab.machinery.compiling import kernel, scratch
from driftlab.machinery.streams import Stream


@kernel
class CrossoverThenMutation(NamedTuple):
    mutation: MutationKernel
    crossover_chance: float
    positions: Positions
    #: All zero between offspring.
    mutated: Bits

    def reset(self) -> None:
        self.mutation.reset()

    def vary(self, pool: Genomes, seat_slots: Integers, parent: int, stream: Stream) -> Flips:
        flips, mate = self.mutation.mutate(stream), seat_slots[stream.below(seat_slots.size)]
        if mate == parent or stream.uniform() >= self.crossover_chance:
            return flips
        for i in range(flips.size):
            self.mutated[flips.positions[i]] = 1
        size, ours, theirs = 0, pool.string_words[parent], pool.string_words[mate]
        for word in range(ours.size):
            if ours[word] != theirs[word]:
                coins = stream.word()
                for bit in range(WORD):
                    position = WORD * word + bit
                    differs = pool.strings[parent, position] != pool.strings[mate, position]
                    if differs and coins >> np.uint64(63 - bit) & np.uint64(1):
                        self.positions[size] = position
                        size += 1 - self.mutated[position]  # a mutation undoes what the mate gave
                        self.mutated[position] = 0
        for i in range(flips.size):
            self.positions[size] = flips.positions[i]
            size += self.mutated[flips.positions[i]]
            self.mutated[flips.positions[i]] = 0
        return Flips(self.positions, size)


class MuPlusOneGA(PlusSelection):
    """Keep `mu` strings. Cross two uniform ones, mutate the child at rate c/n, and remove a uniform one of the worst.

    The parents are drawn with replacement, and the child takes each bit from either with equal chances. Each member is
    drawn from `start` by itself. A run's current point is the youngest of the fittest members.

    :param crossover_probability: otherwise the child is a copy of one parent, before its mutation.
    """

    label, colour = "(μ+1) GA", "indigo"

    def __init__(self, mu: int, c: float = 1, *, crossover_probability: float = 1) -> None:
        super().__init__(mu, c)
        self.crossover_probability = real("crossover_probability", crossover_probability, least=0, most=1)

    def variation(self, n: int) -> Variation:
        return CrossoverThenMutation(
            self.mutation.kernel(n),
            float(self.crossover_probability),
            scratch(n + 1, np.uint32),
            scratch(n, np.uint8),
        )
