"""The unit of work in a sweep: one cell, by one method."""

import enum
import inspect
import itertools
import json
import pickle
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np

from driftlab.exact.chain import MarkovChain
from driftlab.machinery.arguments import Integers, quoted
from driftlab.machinery.fingerprint import AROUND_THE_ENGINE, source_fingerprint
from driftlab.machinery.frozen import Frozen
from driftlab.machinery.streams import Seed
from driftlab.machinery.user_code.base import UserCode
from driftlab.simulation.simulate import DEFAULT_RUNS, runtimes, trajectories
from driftlab.sweeps.cells import (
    FOR_CHAINS,
    Model,
    Row,
    chain_of,
    exact_rows,
    noted_in_errors,
    simulated_rows,
)
from driftlab.sweeps.descriptions import describe, describe_arguments

#: By method, a hash of the code that its results come from. Taken on import, since that is the code that runs.
CODE = {
    method: source_fingerprint(ignoring=(*AROUND_THE_ENGINE, "diffusion", "genetics", other))
    for method, other in {"simulate": "exact", "exact": "simulation"}.items()
}
#: A mean of fewer says too little to be worth a row.
FEWEST_RUNS = 50


class Task(NamedTuple):
    cell: Row
    #: What stands for each of the cell's values in its seed.
    labels: Row
    method: str
    model: Model
    times: Integers | None
    unit: str
    options: Row
    #: The seed of the whole sweep.
    seed: Seed
    unaffordable: bool = False

    def measure(self) -> list[Row]:
        if self.method == "exact":
            return exact_rows(self.model, self.times, self.unit, self.options)
        seed = self.seed, *itertools.chain.from_iterable(sorted(self.labels.items()))
        return simulated_rows(self.model, self.times, self.unit, self.options | {"seed": seed})

    def on_one_core(self) -> "Task":
        if isinstance(self.model, MarkovChain):
            return self
        return self._replace(options=self.options | {"workers": self.options.get("workers") or 1})

    def within(self, effort: float) -> "Task":
        """With no more runs than are expected to take this many steps together."""
        if self.method == "exact":
            return self
        question = {name: self.options[name] for name in self.options.keys() & {"start", "until"}}
        mean = 10 ** min(float(chain_of(self.model).log10_expected_runtime(**question)), 300)
        wanted, affordable = self.options.get("runs", DEFAULT_RUNS), int(effort // max(mean, 1))
        if affordable < min(wanted, FEWEST_RUNS):
            return self._replace(unaffordable=True)
        return self._replace(options=self.options | {"runs": min(wanted, affordable)})

    @property
    def parts(self) -> tuple[Any, Any]:
        """The algorithm and the landscape, or a chain and nothing."""
        return (self.model, None) if isinstance(self.model, MarkovChain) else self.model

    def named_in_errors(self) -> AbstractContextManager[None]:
        return noted_in_errors(self.cell, "sweep")

    def parameters(self) -> dict[str, Any]:
        """The cell as JSON values, which differ whenever its stream does."""
        return {name: _describe_grid_value(value, self.labels[name]) for name, value in self.cell.items()}

    def question(self) -> str:
        """All that the result depends on, and nothing else."""
        simulated = self.method == "simulate"
        relevant = set(self.options) - {"workers"} if simulated else self.options.keys() & FOR_CHAINS
        options, (algorithm, landscape) = {name: self.options[name] for name in relevant}, self.parts
        for name in [name for name, value in options.items() if callable(value)]:
            options[name] = np.array(list(map(options[name], chain_of(self.model).states.tolist())))
        question = {
            "method": self.method,
            "code": CODE["exact" if landscape is None else self.method],
            "algorithm": describe(algorithm._identity() if landscape is None else algorithm),
            "landscape": describe(landscape),
            "times": describe(self.times),
            "unit": self.unit,
            "options": describe_arguments(runtimes if self.times is None else trajectories, options),
            "cell": self.parameters(),
            "seed": describe(self.seed) if simulated else None,
        }
        return json.dumps(question, sort_keys=True)


def label(value: Any) -> str | float:
    """What stands for a grid value in a seed: the same in every process, and distinct for distinct values."""
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, UserCode):  # it prints as its name, which all lambdas share
        return value.digest
    if isinstance(value, Frozen):
        return f"{type(value).__name__}{label(list(value._arguments().values()))}"
    if isinstance(value, tuple | list | np.ndarray):
        return repr([label(entry) for entry in (value.tolist() if isinstance(value, np.ndarray) else value)])
    if isinstance(value, np.generic):
        return label(value.item())
    if inspect.isroutine(value):
        raise TypeError(
            f"a grid cannot hold the function {value.__name__}; list names, and look them up in the model"
        )
    if value is None or isinstance(value, type | enum.Enum):
        return repr(value)
    import joblib

    try:  # by its content, since what it prints may leave that out
        return f"{type(value).__name__} {joblib.hash(value)}"
    except (pickle.PicklingError, TypeError, AttributeError):
        raise TypeError(
            f"a grid cannot tell {quoted(value)} from others like it; list names, and look them up in the model"
        ) from None


def _describe_grid_value(value: Any, its_label: str | float) -> Any:
    if value is None or isinstance(value, str | int | float):
        return describe(value)
    if isinstance(value, Frozen | tuple | list | np.ndarray):
        return describe(value, as_typed=True)
    if type(value) is object:
        raise TypeError(
            f"store= could not recognise {quoted(value)} in another process; "
            "list names in the grid, and look them up in the model"
        )
    return {"repr": quoted(value).split(" at 0x")[0], "label": its_label}
