"""A view turns the starts and targets of a question into laws and sets over one list of states."""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftlab.algorithms.base import Algorithm
from driftlab.arguments import Floats, Mask, quoted, unknown, vector
from driftlab.exact.elimination import Hitting, solve_hitting, solve_stationary
from driftlab.exact.matrices import ROW_SUM_TOLERANCE
from driftlab.landscapes.base import read_until
from driftlab.landscapes.spaces import Moves, StateSpace, log_uniform_on
from driftlab.landscapes.starts import CHAIN_STARTS, read_start

REMEMBERED_SOLUTIONS = 8


class Inexpressible(Exception):
    """These states are too coarse for the question. The argument says what about it."""


class View(ABC):
    #: What `reduction=` calls these states.
    name: str

    def __init__(self) -> None:
        self._solutions: dict[bytes, Hitting] = {}

    @property
    @abstractmethod
    def states(self) -> NDArray[Any]: ...

    @property
    @abstractmethod
    def moves(self) -> Moves: ...

    @property
    @abstractmethod
    def fitness(self) -> Floats: ...

    @abstractmethod
    def log_start(self, start: Any) -> Floats:
        """For any start but "worst" and "stationary", which need the chain solved."""

    @abstractmethod
    def goal(self, until: Any) -> Mask: ...

    @abstractmethod
    def subset(self, name: str, which: Any) -> Mask: ...

    @abstractmethod
    def require_any_start(self) -> None:
        """Raise `Inexpressible` unless the worst state stands for the worst string."""

    @property
    def feasible(self) -> Mask:
        """The states whose fitness is not minus infinity."""
        return np.ones(len(self.states), bool)

    def hitting(self, target: Mask, avoid: Mask | None = None) -> Hitting:
        avoid = np.zeros_like(target) if avoid is None else avoid
        key = np.packbits([target, avoid]).tobytes()
        if key not in self._solutions:
            if len(self._solutions) == REMEMBERED_SOLUTIONS:
                self._solutions.clear()
            self._solutions[key] = solve_hitting(self.moves, target, avoid)
        return self._solutions[key]

    @functools.cached_property
    def log_stationary(self) -> Floats:
        return solve_stationary(self.moves, len(self.states))

    def picked(self, name: str, which: Any) -> Mask | None:
        """The states that a predicate or a mask picks, if `which` is one."""
        if callable(which):
            return np.array([bool(which(state)) for state in self.states.tolist()])
        if not (isinstance(which, np.ndarray) and which.dtype == bool):
            return None
        if which.shape != self.states.shape:
            raise ValueError(f"{name}, as a mask, needs one entry for each of {len(self.states)} states")
        return which


class MatrixView(View):
    """The states of a chain that was built by hand."""

    def __init__(self, moves: Moves, size: int, states: Sequence[Any] | None, fitness: Any) -> None:
        super().__init__()
        self._moves = moves
        labels = range(size) if states is None else list(states)
        self._index = {label: index for index, label in enumerate(labels)}
        if len(labels) != size or len(self._index) != size:
            raise ValueError(f"states must be {size} distinct labels, one per row, not {quoted(states)}")
        whole = all(isinstance(label, int | np.integer) for label in labels)
        self._states = np.fromiter(labels, np.int64 if whole else object, size)
        self._fitness = None if fitness is None else vector("fitness", fitness)
        if self._fitness is not None and self._fitness.size != size:
            raise ValueError(f"fitness must have one value for each of {size} states, not {quoted(fitness)}")

    @property
    def states(self) -> NDArray[Any]:
        return self._states

    @property
    def moves(self) -> Moves:
        return self._moves

    @property
    def fitness(self) -> Floats:
        if self._fitness is None:
            raise ValueError(
                "this chain has no fitness; pass fitness= to MarkovChain, or use moments(values, ...)"
            )
        return self._fitness

    def log_start(self, start: Any) -> Floats:
        if not isinstance(start, list | np.ndarray):
            uniform = start is None or (start == "uniform" and start not in self._index)
            return log_uniform_on(
                np.ones(len(self.states), bool) if uniform else self.subset("start", [start])
            )
        law = vector("start", start)
        if law.size != len(self.states) or law.min() < 0 or abs(law.sum() - 1) > ROW_SUM_TOLERANCE:
            raise ValueError(
                f"start must be a state or {len(self.states)} probabilities, not {quoted(start)}"
            )
        with np.errstate(divide="ignore"):
            return np.log(law / math.fsum(law))

    def goal(self, until: Any) -> Mask:
        if until is not None:
            return self.subset("until", until)
        leaving = self.moves.sources[self.moves.sources != self.moves.targets]
        absorbing = np.bincount(leaving, minlength=len(self.states)) == 0
        if not absorbing.any():
            raise ValueError("this chain has no absorbing state, so say where a run ends, with until=")
        return absorbing

    def subset(self, name: str, which: Any) -> Mask:
        if (picked := self.picked(name, which)) is not None:
            return picked
        several = isinstance(which, list | set | range | np.ndarray)
        several |= isinstance(which, tuple) and which not in self._index
        mask = np.zeros(len(self.states), bool)
        for label in which if several else [which]:
            if label not in self._index:
                raise ValueError(unknown(f"state for {name}", label, map(str, self.states[:1000])))
            mask[self._index[label]] = True
        return mask

    def require_any_start(self) -> None:
        pass


class SpaceView(View):
    """An algorithm on the cube or on a reduction of it. Nothing is built until a question needs it."""

    #: Whether these are the states that the user sees as `chain.states`.
    shown = False

    def __init__(self, algorithm: Algorithm, space: StateSpace) -> None:
        super().__init__()
        self.algorithm, self.space, self.landscape = algorithm, space, space.landscape
        self.name = space.name

    def picked(self, name: str, which: Any) -> Mask | None:
        if not self.shown and (callable(which) or getattr(which, "dtype", None) == np.bool_):
            raise Inexpressible(name)
        return super().picked(name, which)

    @property
    def states(self) -> NDArray[Any]:
        return self.space.states

    @functools.cached_property
    def moves(self) -> Moves:
        return self.algorithm.one_step_law(self.space)

    @property
    def fitness(self) -> Floats:
        return self.space.fitness

    @property
    def feasible(self) -> Mask:
        return super().feasible if self.landscape.without_values else self.fitness > -np.inf

    def log_start(self, start: Any) -> Floats:
        start = self.landscape.default_start if start is None else start
        law = self.space.log_start(read_start(start, self.space.n, also=CHAIN_STARTS))
        return _expressed(law, "start", start)

    def goal(self, until: Any) -> Mask:
        if (picked := self.picked("until", until)) is not None:
            return picked
        sets, threshold = read_until("optimum" if until is None else until, self.landscape)
        members = [_expressed(self.space.members(name), "until", name) for name in sets]
        return np.any([self.fitness >= threshold, *members], axis=0)

    def subset(self, name: str, which: Any) -> Mask:
        if (picked := self.picked(name, which)) is not None:
            return picked
        if isinstance(which, list | tuple | set | range):
            return np.any(
                [np.zeros(len(self.states), bool), *(self.subset(name, one) for one in which)], axis=0
            )
        if isinstance(which, str) and which in self.landscape.sets:
            return self.goal(which)
        strings = read_start(which, self.space.n, name=name, also=self.landscape.sets)
        return _expressed(self.space.matching(strings), name, which)

    def require_any_start(self) -> None:
        if not self.space.lumpable:
            raise Inexpressible("start='worst'")


def _expressed(answer: NDArray[Any] | None, name: str, value: Any) -> NDArray[Any]:
    if answer is None:
        raise Inexpressible(f"{name}={quoted(value)}")
    return answer
