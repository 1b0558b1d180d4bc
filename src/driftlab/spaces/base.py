"""What every state space offers."""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftlab.landscapes.base import Landscape
from driftlab.landscapes.starts import Start
from driftlab.machinery.arguments import Floats, Mask

MAX_TRANSITIONS = 2**25

Indices = NDArray[np.int32]


class Moves(NamedTuple):
    """A law of one step, sorted by source. Logarithms keep the long jumps that floats would lose."""

    sources: Indices
    targets: Indices
    log_p: Floats


def sorted_moves(sources: NDArray[Any], targets: NDArray[Any], log_p: Floats) -> Moves:
    """Those that are possible, from a list in any order."""
    order = np.argsort(sources, kind="stable")
    order = order[log_p[order] > -np.inf]
    return Moves(sources[order].astype(np.int32), targets[order].astype(np.int32), log_p[order])


def moves_of_matrix(log_matrix: Floats) -> Moves:
    possible = log_matrix > -np.inf
    sources, targets = np.nonzero(possible)
    return Moves(sources.astype(np.int32), targets.astype(np.int32), log_matrix[possible])


def accepted(offspring: Moves, log_chances: Floats) -> Moves:
    """The law of a step that keeps each offspring with this chance, and otherwise stays."""
    sources, targets, log_p = offspring
    log_leaves = np.where(sources == targets, -np.inf, log_chances)
    stays = np.bincount(sources, -np.expm1(log_leaves) * np.exp(log_p))
    leaving, staying = np.flatnonzero(log_leaves > -np.inf), np.flatnonzero(stays)
    places = np.searchsorted(sources[leaving], staying)
    return Moves(
        np.insert(sources[leaving], places, staying),
        np.insert(targets[leaving], places, staying),
        np.insert((log_p + log_leaves)[leaving], places, np.log(stays[staying])),
    )


def log_uniform_on(mask: Mask) -> Floats:
    return np.where(mask, -math.log(mask.sum()), -np.inf)


class StateSpace(ABC):
    """Classes of bit strings. A method answers `None` where these classes cannot express the question."""

    name: str
    #: Whether all strings of a class have the same future, so that any may be the start.
    lumpable: bool = True
    #: Whether each state is one string.
    single_strings: bool = False
    #: Whether strings of fitness -inf are left out, which is exact only for algorithms that reject them.
    feasible_only: bool = False

    def __init__(self, landscape: Landscape) -> None:
        self.landscape = landscape
        self.n = landscape.n

    @property
    @abstractmethod
    def states(self) -> NDArray[Any]: ...

    @property
    @abstractmethod
    def values(self) -> Floats:
        """As `Landscape.split_values`, with a column for each state."""

    @property
    def fitness(self) -> Floats:
        return self.values[0]

    @abstractmethod
    def transition_count(self, longest_jump: int) -> int:
        """At most how many moves `offspring` returns, known before anything is allocated."""

    @abstractmethod
    def offspring(self, log_weights: Floats) -> Moves:
        """The law of an offspring, when each string at distance k has probability exp(log_weights[k])."""

    @abstractmethod
    def log_start(self, start: Start) -> Floats | None: ...

    @abstractmethod
    def members(self, name: str) -> Mask | None:
        """The states in the landscape's set of this name."""

    @abstractmethod
    def matching(self, strings: Start) -> Mask | None:
        """The states made of exactly one string, or of all with a number of ones."""

    def differences(self, moves: Moves) -> Floats:
        after, before = self.fitness[moves.targets], self.fitness[moves.sources]
        # Two strings of fitness -inf tie.
        differences = np.subtract(after, before, out=np.zeros_like(after), where=after != before)
        for remainder in self.values[1:]:
            differences += remainder[moves.targets] - remainder[moves.sources]
        return differences
