"""Wright-Fisher populations: at one locus, simulated and as exact chains, and of whole bit strings."""

from driftlab.genetics.locus import Diploid, Haploid
from driftlab.genetics.population import Population
from driftlab.genetics.results import AllelePaths, Fates, PopulationPaths

__all__ = ["AllelePaths", "Diploid", "Fates", "Haploid", "Population", "PopulationPaths"]
