"""The book's look, and overlays of runs, exact curves and bounds."""

from driftlab.plot.curves import fixed_target, survival
from driftlab.plot.looks import PALETTE, colour, style, use
from driftlab.plot.marks import band, bound, exact, mean_runtimes, simulated
from driftlab.plot.sliders import slider
from driftlab.plot.surveys import by_law, shared_legend
from driftlab.plot.tables import overlay

__all__ = [
    "PALETTE",
    "band",
    "bound",
    "by_law",
    "colour",
    "exact",
    "fixed_target",
    "mean_runtimes",
    "overlay",
    "shared_legend",
    "simulated",
    "slider",
    "style",
    "survival",
    "use",
]
