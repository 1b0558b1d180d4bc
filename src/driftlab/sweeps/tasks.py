"""The unit of work in a sweep: one cell, by one method."""

import inspect
import itertools
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from driftlab.algorithms.base import Algorithm
from driftlab.arguments import Integers, quoted
from driftlab.exact.models import markov_chain
from driftlab.frozen import Frozen
from driftlab.landscapes.base import Landscape
from driftlab.simulation.simulate import runtimes, trajectories
from driftlab.streams import Seed
from driftlab.sweeps.cells import Row, exact_rows, simulated_rows
from driftlab.sweeps.descriptions import describe, describe_arguments
from driftlab.user_code.functions import UserFunction


class Task(NamedTuple):
    cell: Row
    method: str
    algorithm: Algorithm
    landscape: Landscape
    times: Integers | None
    options: Row
    #: The seed of the whole sweep.
    seed: Seed

    def measure(self) -> list[Row]:
        if self.method == "exact":
            return exact_rows(markov_chain(self.algorithm, self.landscape), self.times, self.options)
        labels = ((name, label(self.cell[name])) for name in sorted(self.cell))
        options = self.options | {"seed": (self.seed, *itertools.chain.from_iterable(labels))}
        return simulated_rows(self.algorithm, self.landscape, self.times, options)

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            error.add_note(f"in the cell {quoted(self.cell)} of the sweep")
            raise

    def parameters(self) -> dict[str, Any]:
        """The cell as JSON values, which differ whenever its stream does."""
        return {name: _describe_grid_value(value) for name, value in self.cell.items()}

    def question(self) -> str:
        """All that the result depends on, and nothing else."""
        simulated = self.method == "simulate"
        relevant = set(self.options) - {"workers"} if simulated else set(self.options) & {"start", "until"}
        options = {name: self.options[name] for name in relevant}
        question = {
            "method": self.method,
            "algorithm": describe(self.algorithm),
            "landscape": describe(self.landscape),
            "times": describe(self.times),
            "options": describe_arguments(runtimes if self.times is None else trajectories, options),
            "cell": self.parameters(),
            "seed": describe(self.seed) if simulated else None,
        }
        return json.dumps(question, sort_keys=True)


def label(value: Any) -> str | float:
    """What stands for a grid value in a seed: the same in every process, and distinct for distinct values."""
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, UserFunction):  # it prints as its name, which all lambdas share
        return value.digest
    if isinstance(value, Frozen):
        return f"{type(value).__name__}{label(list(value._arguments().values()))}"
    if isinstance(value, tuple | list | np.ndarray):
        return repr([label(entry) for entry in (value.tolist() if isinstance(value, np.ndarray) else value)])
    if inspect.isroutine(value):
        raise TypeError(
            f"a grid cannot hold the function {value.__name__}; list names, and look them up in the model"
        )
    return repr(value)


def _describe_grid_value(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return describe(value)
    if isinstance(value, Frozen | tuple | list | np.ndarray):
        return describe(value, as_typed=True)
    if " at 0x" in repr(value):
        raise TypeError(
            f"store= could not recognise {quoted(value)} in another process; "
            "list names in the grid, and look them up in the model"
        )
    return {"repr": repr(value)}
