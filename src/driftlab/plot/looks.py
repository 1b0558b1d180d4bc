"""Two looks, and one colour for each algorithm and each law of weights."""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
from matplotlib.rcsetup import cycler

from driftlab.algorithms.base import Algorithm
from driftlab.machinery.arguments import choice
from driftlab.plot import narrow

#: Okabe and Ito's colours, which colour-blind readers can tell apart, and three of Paul Tol's.
PALETTE = {
    "blue": "#0072B2",
    "vermilion": "#D55E00",
    "green": "#009E73",
    "purple": "#CC79A7",
    "orange": "#E69F00",
    "sky": "#56B4E9",
    "indigo": "#332288",
    "wine": "#882255",
    "olive": "#999933",
    "grey": "#777777",
    "black": "#222222",
}


def _colours(family: Any) -> dict[str, str]:
    own = {family.label: family.colour} if "colour" in vars(family) and hasattr(family, "label") else {}
    return own | {label: name for one in family.__subclasses__() for label, name in _colours(one).items()}


ALGORITHM_COLOURS = _colours(Algorithm)
LAW_COLOURS = {
    "normal": "blue",
    "constant": "vermilion",
    "synaptic": "green",
    "half-normal": "purple",
    "exponential": "orange",
    "log-normal": "sky",
}


def _sizes(font: float, line: float) -> dict[str, float]:
    ticks = {
        "major.width": line,
        "minor.width": 0.8 * line,
        "major.size": 4.8 * line,
        "minor.size": 3.2 * line,
    }
    return {
        **dict.fromkeys(["font.size", "axes.labelsize", "axes.titlesize", "legend.title_fontsize"], font),
        **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], font * 11 / 12),
        **{f"{axis}tick.{name}": size for axis in "xy" for name, size in ticks.items()},
        **{"axes.linewidth": line, "grid.linewidth": 0.8 * line, "patch.linewidth": 0.8 * line},
    }


_SHARED = {
    **dict.fromkeys(["axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color", "text.color"], ".15"),
    "axes.axisbelow": True,
    "lines.solid_capstyle": "round",
    "patch.edgecolor": "white",
    "patch.force_edgecolor": True,
    "axes.prop_cycle": cycler(color=list(PALETTE.values())),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.use": True,
    # Opaque, so that a figure stays legible on a dark page.
    "figure.facecolor": "white",
    "savefig.facecolor": "white",
    "image.cmap": "viridis",
    "legend.frameon": False,
}
STYLES: dict[str, Any] = {
    "book": {
        **_sizes(font=10.2, line=1.25),
        **_SHARED,
        "axes.grid": True,
        "grid.color": "#e8e8e8",
        "font.family": "sans-serif",
        "figure.figsize": (7.2, 3.8),
        "figure.dpi": 150,
        "font.sans-serif": ["DejaVu Sans"],
        "lines.linewidth": 1.7,
        "lines.markersize": 4.5,
    },
    "paper": {
        **_sizes(font=8.16, line=1.0),
        **_SHARED,
        "axes.grid": False,
        "figure.figsize": (3.4, 2.4),  # one column of a two-column page
        "font.family": "serif",
        "font.serif": ["STIXGeneral"],
        "mathtext.fontset": "stix",
        "lines.linewidth": 1.0,
        "lines.markersize": 3,
        "savefig.dpi": 600,
        "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
        "ps.fonttype": 42,
    },
}


def use(name: str = "book") -> None:
    """Give all later figures the look of the "book", or one for a "paper"."""
    if "inline" in mpl.get_backend():
        # The first figure loads a notebook's backend, which adds this hook and may set sizes of its own.
        plt.close(plt.figure())
        plt.uninstall_repl_displayhook()  # it draws each figure once more, for a window that is not there
    mpl.rcParams.update(STYLES[choice("style", name, STYLES)])
    if narrow.wanted():
        narrow.offer_both_forms()


def style(name: str = "book") -> AbstractContextManager[None]:
    """Like `use`, for the figures made inside a `with` block."""
    return mpl.rc_context(STYLES[choice("style", name, STYLES)])


def colour(algorithm: Algorithm | str) -> str:
    """The colour that an algorithm, its label such as "RLS", or a law of weights has throughout the book."""
    if isinstance(algorithm, Algorithm):
        return PALETTE[algorithm.colour]
    named = ALGORITHM_COLOURS | LAW_COLOURS
    return PALETTE[named[choice("algorithm", algorithm, named)]]
