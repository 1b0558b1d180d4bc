"""Sparse random networks with global inhibition, the kernel that they approximate, and their data."""

from driftlab.networks.kernels import alignment, arc_cosine_kernel, discrepancy, largest_eigenvalue
from driftlab.networks.laws import LAWS, noisy_weights, random_weights
from driftlab.networks.layer import features
from driftlab.networks.learning import local_rule
from driftlab.networks.mnist import digits
from driftlab.networks.ranks import ranking
from driftlab.networks.surveys import survey
from driftlab.networks.tables import odour_responses, synapse_counts

__all__ = [
    "LAWS",
    "alignment",
    "arc_cosine_kernel",
    "digits",
    "discrepancy",
    "features",
    "largest_eigenvalue",
    "local_rule",
    "noisy_weights",
    "odour_responses",
    "random_weights",
    "ranking",
    "survey",
    "synapse_counts",
]
