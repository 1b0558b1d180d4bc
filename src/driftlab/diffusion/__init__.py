"""Brownian motion, stochastic integrals, and stochastic differential equations in one variable."""

from driftlab.diffusion.calculus import brownian, ito_integral, stratonovich_integral
from driftlab.diffusion.paths import Paths
from driftlab.diffusion.processes import Additive, Linear, Multiplicative

__all__ = [
    "Additive",
    "Linear",
    "Multiplicative",
    "Paths",
    "brownian",
    "ito_integral",
    "stratonovich_integral",
]
