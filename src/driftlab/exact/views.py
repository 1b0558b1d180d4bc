"""A view turns the starts and targets of a question into laws and sets over one list of states."""

import contextlib
import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftlab.algorithms.base import Algorithm
from driftlab.exact.costs import Price
from driftlab.exact.elimination import Hitting, solve_hitting, solve_stationary
from driftlab.exact.matrices import ROW_SUM_TOLERANCE
from driftlab.landscapes.starts import CHAIN_STARTS, Start, read_start
from driftlab.landscapes.targets import COLLECTIONS, entries_of, read_until
from driftlab.landscapes.values import faithful_floats
from driftlab.machinery.arguments import (
    Floats,
    Integers,
    Mask,
    by_label,
    choice,
    is_labelled,
    quoted,
    unknown,
    vector,
)
from driftlab.machinery.measured.origins import UNITS
from driftlab.spaces.base import Moves, StateSpace, log_uniform_on

REMEMBERED_SOLUTIONS = 8


class Inexpressible(Exception):
    """These states are too coarse for the question."""

    def __init__(self, what: str, reduction: str = "") -> None:
        super().__init__(what)
        #: The reduction that answers a like question about its own states, if there is one.
        self.reduction = reduction


class View(ABC):
    #: What `reduction=` calls these states.
    name: str
    #: Whether these are the states that the user sees as `chain.states`.
    shown = True
    #: The length of a bit string, where one can stand in the place of a list over the states.
    bits = 0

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

    def require_every_start(self) -> None:  # noqa: B027
        """Raise `Inexpressible` unless the slowest state stands for the slowest string."""

    def require_single_strings(self) -> None:  # noqa: B027
        """Raise `Inexpressible` unless a law over the states is one over the strings."""

    def is_keyword(self, start: Any, word: str) -> bool:
        """A state that is called "worst" is that state."""
        return isinstance(start, str) and start == word and (self.bits > 0 or word not in self.places)

    @functools.cached_property
    def places(self) -> dict[Any, int]:
        return {label: place for place, label in enumerate(self.states.tolist())}

    @property
    def feasible(self) -> Mask:
        """The states whose fitness is not minus infinity."""
        return np.ones(len(self.states), bool)

    def log_runtimes(self, goal: Mask, price: Price) -> Floats:
        """From each state."""
        if np.ndim(price.each):
            with np.errstate(divide="ignore"):
                log_later = solve_hitting(self.moves, goal, None, np.log(price.each)).log_time
        else:
            log_later = self.hitting(goal).log_time + math.log(price.each)
        return np.logaddexp(log_later, math.log(price.first)) if price.first else log_later

    def price(self, unit: str) -> Price:
        self.iterations_within(np.zeros(1, np.int64), unit)
        return Price(0, 1, "steps")

    def iterations_within(self, times: Integers, unit: str) -> Integers:
        """How many steps are complete at each of these times. Before the start is, -1."""
        if choice("unit", unit, UNITS) != "iterations":
            raise ValueError("a chain that was built by hand has steps, but no evaluations; leave out unit=")
        return times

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
        listed = which if isinstance(which, list | set) and which else [which]
        if self.bits and all(map(self._is_state, listed)):
            which = set(listed).__contains__
        if not callable(which) and not self._is_mask(name, which):
            return None
        if not self.shown:
            raise Inexpressible(name)
        if not callable(which):
            mask = np.asarray(by_label(name, which, self.places))
            if mask.shape != self.states.shape:
                raise ValueError(f"{name}, as a mask, needs one entry for each of {len(self.states)} states")
            return mask
        mask = np.array([bool(which(state)) for state in self.states.tolist()])
        if name != "before" and not mask.any():  # as when it asks for a number, and the states are text
            raise ValueError(
                f"{name} is true of none of the states, which are {quoted(self.states.tolist())}"
            )
        return mask

    def _is_mask(self, name: str, which: Any) -> bool:
        if is_labelled(which):
            return all(isinstance(entry, bool | np.bool_) for _, entry in which.items())
        if not isinstance(which, list | tuple | np.ndarray) or self._is_state(which):
            return False
        if not np.shape(np.asarray(which, object)) or not len(which):
            return False
        if not all(isinstance(entry, bool | np.bool_) for entry in which):
            return False
        if len(which) == self.bits == len(self.states) and self.shown:
            raise ValueError(
                f"{name} could be a bit string or a mask, since there are {self.bits} bits and as many states; "
                "write the string as text, or the mask as a function of the state"
            )
        return len(which) != self.bits

    def _is_state(self, which: Any) -> bool:
        if isinstance(which, tuple | frozenset) and (not self.bits or self.name == "blocks"):
            with contextlib.suppress(TypeError):  # it holds a list
                return which in self.places
        return False

    def log_law(self, start: Any) -> Floats | None:
        """The law over the states that a list of probabilities gives, or a dictionary of them, if `start` is one."""
        start = {start: 1} if self._is_state(start) else start
        if not is_labelled(start):
            if not isinstance(start, list | np.ndarray) or not np.ndim(np.asarray(start, object)):
                return None
            if self.bits and set(np.ravel(start).tolist()) <= {0, 1} and self._is_bit_string(start):
                return None
        if not self.shown:
            raise Inexpressible("a law over the states")
        if isinstance(start, Mapping):
            for label in start.keys() - self.places.keys():
                raise ValueError(unknown("state for start", label, map(str, self.states[:1000])))
            start = {**dict.fromkeys(self.places, 0), **start}
        law = vector("start", by_label("start", start, self.places))
        if law.size != len(self.states) or law.min() < 0 or abs(law.sum() - 1) > ROW_SUM_TOLERANCE:
            one = f"{self.bits} bits" if self.bits else "a state"
            raise ValueError(
                f"start must be {one} or {len(self.states)} probabilities that add up to 1, not {quoted(start)}"
            )
        with np.errstate(divide="ignore"):
            return np.log(law / math.fsum(law))

    def _is_bit_string(self, start: Any) -> bool:
        is_law = len(start) == len(self.states) and np.sum(start) == 1
        if is_law and len(start) == self.bits and self.shown:
            raise ValueError(
                f"start={quoted(start)} could be a bit string or a law over the states; "
                "write the string as text, or the law as a dictionary such as {state: 1}"
            )
        return len(start) == self.bits or not is_law


class MatrixView(View):
    """The states of a chain that was built by hand."""

    def __init__(
        self, moves: Moves, size: int, states: Sequence[Any] | None, fitness: Any, start: Any
    ) -> None:
        super().__init__()
        self._moves, self._start = moves, start
        labels = range(size) if states is None else list(states)
        if len(labels) != size or len(set(labels)) != size:
            raise ValueError(f"states must be {size} distinct labels, one per row, not {quoted(states)}")
        whole = all(
            type(label) is not bool and isinstance(label, int | np.integer) and abs(int(label)) < 2**63
            for label in labels
        )
        real = all(
            isinstance(label, float) or (type(label) is int and abs(label) < 2**53) for label in labels
        )
        self._states = np.fromiter(labels, np.int64 if whole else np.float64 if real else object, size)
        self.given_fitness = (
            None if fitness is None else faithful_floats("fitness", by_label("fitness", fitness, labels))
        )
        if self.given_fitness is not None and self.given_fitness.size != size:
            raise ValueError(f"fitness must have one value for each of {size} states, not {quoted(fitness)}")

    @property
    def states(self) -> NDArray[Any]:
        return self._states

    @property
    def moves(self) -> Moves:
        return self._moves

    @property
    def fitness(self) -> Floats:
        if self.given_fitness is None:
            raise ValueError(
                "this chain has no fitness; pass fitness= to MarkovChain, or use moments(values, ...)"
            )
        return self.given_fitness

    def log_start(self, start: Any) -> Floats:
        start = self._start if start is None else start
        if (law := self.log_law(start)) is not None:
            return law
        if start is None or self.is_keyword(start, "uniform"):
            return log_uniform_on(np.ones(len(self.states), bool))
        return log_uniform_on(
            self._labelled("start", [start.item() if isinstance(start, np.ndarray) else start])
        )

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
        if not isinstance(which, COLLECTIONS) or self._is_state(which):
            return self._labelled(name, [which])
        listed = np.atleast_1d(which).tolist() if isinstance(which, np.ndarray) else list(which)
        flags = isinstance(which, list | tuple | np.ndarray) and all(one in (0, 1) for one in listed)
        if flags and len(listed) == len(self.states) > 1:
            raise ValueError(
                f"{name}={quoted(which)} could be a mask or a list of states; "
                f"write a mask with True and False, or the states as a set such as {set(listed)}"
            )
        return self._labelled(name, listed)

    def _labelled(self, name: str, labels: list[Any]) -> Mask:
        mask = np.zeros(len(self.states), bool)
        for label in labels:
            place = self.places.get(tuple(label) if isinstance(label, list) else label)
            # To Python, True is 1.
            if place is None or isinstance(label, bool | np.bool_) != isinstance(self.states[place], bool):
                raise ValueError(unknown(f"state for {name}", label, map(str, self.states[:1000])))
            mask[place] = True
        return mask


class SpaceView(View):
    """An algorithm on the cube or on a reduction of it. Nothing is built until a question needs it."""

    shown = False
    #: Whether the user asked for these states by name, and so asks about them and not about the strings.
    chosen = False
    #: What the numbers in `chain.states` count, if not the ones.
    numbered_by = ""

    def __init__(self, algorithm: Algorithm, space: StateSpace) -> None:
        super().__init__()
        self.algorithm, self.space, self.landscape = algorithm, space, space.landscape
        self.name, self.bits = space.name, space.n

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
        if (law := self.log_law(start)) is not None:
            return law
        start = self.landscape.default_start if start is None else start
        return _expressed(self.space.log_start(self._strings("start", start, CHAIN_STARTS)), "start", start)

    def goal(self, until: Any) -> Mask:
        if (picked := self.picked("until", until)) is not None:
            return picked
        sets, threshold, strings = read_until("optimum" if until is None else until, self.landscape)
        members = [_expressed(self.space.members(name), "until", name) for name in sets]
        members += [_expressed(self.space.matching(one), "until", name) for name, one in strings]
        return np.any([self.fitness >= threshold, *members], axis=0)

    def subset(self, name: str, which: Any) -> Mask:
        if (picked := self.picked(name, which)) is not None:
            return picked
        mask = np.zeros(len(self.states), bool)
        for entry in entries_of(name, which, self.bits):
            if isinstance(entry, str) and entry in self.landscape.sets:
                mask |= self.goal(entry)
            else:
                mask |= _expressed(
                    self.space.matching(self._strings(name, entry, self.landscape.sets)), name, entry
                )
        return mask

    def price(self, unit: str) -> Price:
        if choice("unit", unit, UNITS) == "iterations":
            return Price(0, 1, unit)
        if each := self.algorithm.evaluations_per_iteration(self.landscape):
            return Price(self.algorithm.first_evaluations(), each, unit)
        means, stops = self.algorithm.random_evaluations(self.space)
        return Price(self.algorithm.first_evaluations(), means, unit, stops)

    def iterations_within(self, times: Integers, unit: str) -> Integers:
        return self.algorithm.iterations_within(times, unit, self.landscape)

    def _strings(self, name: str, value: Any, also: tuple[str, ...]) -> Start:
        return read_start(value, self.landscape, name=name, also=also, numbered_by=self.numbered_by)

    def require_every_start(self) -> None:
        if not self.space.lumpable or (self.space.feasible_only and not self.chosen):
            raise Inexpressible("start='worst'", self.name if self.space.lumpable else "")

    def require_single_strings(self) -> None:
        if not self.space.lumpable or not (self.space.single_strings or self.chosen):
            raise Inexpressible("the mixing time", self.name if self.space.lumpable else "")


def _expressed(answer: NDArray[Any] | None, name: str, value: Any) -> NDArray[Any]:
    if answer is None:
        raise Inexpressible(f"{name}={quoted(value)}")
    return answer
