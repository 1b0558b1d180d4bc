"""The book's three marks: points for runs, a solid line for the exact value, dashes for a bound."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from driftlab.arguments import numeric
from driftlab.plot.looks import PALETTE
from driftlab.simulation.results import student_interval

DASHES = [(5, 2.5), (1.5, 1.5), (7, 2, 1.5, 2), (11, 3)]
POINTS: dict[str, Any] = {"fmt": "o", "markerfacecolor": "white", "markeredgewidth": 1.2, "zorder": 3}


def simulated(ax: Axes, x: ArrayLike, samples: ArrayLike, **looks: Any) -> Axes:
    """Means with their 95% intervals. `samples` has a row per run and a column for each of `x`."""
    values = numeric("samples", samples)
    mean, (_, high) = values.mean(axis=0), student_interval(values, 0.95)
    looks = {**POINTS, "label": "simulated", "color": PALETTE["blue"], **looks}
    ax.errorbar(x, mean, np.where(np.isfinite(high), high - mean, np.nan), **looks)
    return ax


def exact(ax: Axes, x: ArrayLike, y: ArrayLike, **looks: Any) -> Axes:
    """An exact curve."""
    looks = {"label": "exact", "color": PALETTE["blue"], **looks}
    ax.plot(x, y, **looks)
    return ax


def bound(ax: Axes, x: ArrayLike, y: ArrayLike, **looks: Any) -> Axes:
    """A bound. Each further one on these axes gets other dashes."""
    earlier = sum(line.get_gid() == "bound" for line in ax.lines)
    looks = {
        "label": "bound",
        "color": PALETTE["black"],
        "linestyle": (0, DASHES[earlier % len(DASHES)]),
        "linewidth": 0.8 * mpl.rcParams["lines.linewidth"],
        **looks,
    }
    ax.plot(x, np.broadcast_to(y, np.shape(x)), gid="bound", **looks)
    return ax
