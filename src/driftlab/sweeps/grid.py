"""`sweep`: one experiment over a grid of parameters."""

import inspect
import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from driftlab.algorithms.base import Algorithm, require_model
from driftlab.arguments import choice, instance, quoted, time_points, unknown
from driftlab.exact.models import markov_chain
from driftlab.frozen import Frozen
from driftlab.landscapes.base import Landscape
from driftlab.progress import progress
from driftlab.simulation.simulate import runtimes, trajectories
from driftlab.streams import Seed, checked_seed
from driftlab.sweeps.cells import STATISTICS, Row, exact_rows, simulated_rows

if TYPE_CHECKING:
    import pandas as pd

MAX_CELLS = 10**6


def sweep(
    model: Callable[..., tuple[Algorithm, Landscape]],
    grid: Mapping[str, Iterable[Any]],
    *,
    methods: Sequence[str] = ("simulate",),
    times: ArrayLike | None = None,
    seed: Seed | None = None,
    **options: Any,
) -> "pd.DataFrame":
    """The expected runtime in every cell of a grid, with a row per cell and method.

    :param model: takes the grid's names as arguments, and returns an algorithm and a landscape.
    :param grid: the values of each parameter. Every combination is a cell.
    :param methods: "simulate", "exact" or both.
    :param times: if given, measure the fitness after these iterations instead, with a row for each `t`.
    :param seed: a cell's stream depends on this and on the cell's own parameters, not on the rest of the grid.
    :param options: those of `runtimes`, or of `trajectories` with `times`. Any may be a function like `model`.

    The columns are the grid's, then `method`, `mean`, its 95% interval from `low` to `high`, the `std` and
    `span` of single runs, `log10_mean`, `runs`, how many `finished`, and `restricted_mean`. `mean` is NaN
    unless all runs finished; `restricted_mean`, which counts runs as far as they went, then bounds it from
    below. An exact `mean` past 1e308 is NaN too, and found in `log10_mean`.
    """
    import pandas as pd

    listed = [methods] if isinstance(methods, str) else methods
    methods = list(dict.fromkeys(choice("method", method, ["simulate", "exact"]) for method in listed))
    if not methods:
        raise ValueError('methods must name "simulate", "exact" or both, but is empty')
    points, seed = None if times is None else time_points(times), checked_seed(seed)
    _require_known(options, runtimes if points is None else trajectories)
    cells = _cells(grid, reserved=["method", *STATISTICS, *([] if points is None else ["t"])])
    instance("model", model, Callable, "lambda n: (RLS(), OneMax(n))")  # type: ignore[arg-type]
    labels = set()
    for cell in cells:  # a bad last cell should not cost the work on all the others
        pair = _pair(model, cell)
        labels.add(pair[0].label)
        if "exact" in methods:
            markov_chain(*pair)

    rows: list[Row] = []
    with progress(f"Sweeping {len(cells)} cells", len(cells)) as report:
        for done, cell in enumerate(cells, 1):
            pair = _pair(model, cell)
            settings = {name: value(**cell) if callable(value) else value for name, value in options.items()}
            for method in methods:
                if method == "exact":
                    measured = exact_rows(markov_chain(*pair), points, settings)
                else:
                    measured = simulated_rows(*pair, points, settings | {"seed": _cell_seed(seed, cell)})
                rows += [cell | {"method": method} | row for row in measured]
            report(done)
    table = pd.DataFrame(rows, columns=[*grid, *([] if points is None else ["t"]), "method", *STATISTICS])
    table.attrs = {"seed": seed, "quantity": "iterations" if points is None else "fitness"}
    if len(labels) == 1:
        table.attrs["algorithm"] = labels.pop()
    return table.astype({"runs": "Int64", "finished": "Int64"})


def _require_known(options: Row, simulator: Callable[..., Any]) -> None:
    known = [name for name in list(inspect.signature(simulator).parameters)[2:] if name != "observe"]
    for name in options:
        if name not in known:
            raise TypeError(unknown("option for this sweep", name, [*known, "methods"]))


def _cells(grid: Mapping[str, Iterable[Any]], *, reserved: list[str]) -> list[Row]:
    instance("grid", grid, Mapping, '{"n": [50, 100]}')
    axes = []
    for name, values in grid.items():
        if name in reserved:
            raise ValueError(f"the grid cannot have a parameter {name!r}, since the table has such a column")
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise TypeError(f"the grid needs a list of values for {name!r}, not {quoted(values)}")
        axis = [
            value.item() if isinstance(value, np.generic) else value
            for value in itertools.islice(values, MAX_CELLS + 1)
        ]
        if not axis:
            raise ValueError(f"the grid has no values for {name!r}")
        # A repeated value would repeat its stream, and pass for independent evidence.
        axes.append(list({_label(value): value for value in axis}.values()))
    if math.prod(map(len, axes)) > MAX_CELLS:
        raise ValueError(
            f"the grid has {math.prod(map(len, axes)):,} cells or more, and the limit is {MAX_CELLS:,}"
        )
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*axes)]


def _pair(model: Callable[..., Any], cell: Row) -> tuple[Algorithm, Landscape]:
    pair = model(**cell)
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise TypeError(f"model must return an algorithm and a landscape, not {quoted(pair)}")
    require_model(*pair)
    return pair[0], pair[1]


def _label(value: Any) -> str | float:
    """What stands for a grid value in a seed: the same in every process, and distinct for distinct values."""
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, Frozen):
        return f"{type(value).__name__}{_label(list(value._arguments().values()))}"
    if isinstance(value, tuple | list | np.ndarray):
        return repr([_label(entry) for entry in (value.tolist() if isinstance(value, np.ndarray) else value)])
    if inspect.isroutine(value):
        raise TypeError(
            f"a grid cannot hold the function {value.__name__}; list names, and look them up in the model"
        )
    return repr(value)


def _cell_seed(seed: Seed, cell: Row) -> Seed:
    return (seed, *itertools.chain.from_iterable((name, _label(cell[name])) for name in sorted(cell)))
