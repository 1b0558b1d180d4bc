"""The book's look, and overlays of runs, exact curves and bounds."""

from driftlab.plot.curves import fixed_target, survival
from driftlab.plot.looks import PALETTE, colour, style, use
from driftlab.plot.marks import bound, exact, simulated
from driftlab.plot.sliders import slider
from driftlab.plot.tables import overlay

__all__ = [
    "PALETTE",
    "bound",
    "colour",
    "exact",
    "fixed_target",
    "overlay",
    "simulated",
    "slider",
    "style",
    "survival",
    "use",
]
