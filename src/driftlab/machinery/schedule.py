"""The times at which runs are observed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftlab.machinery.arguments import fits_in_memory, integer


class Schedule:
    """The times that were asked for, and the distinct ones in the order in which a run meets them."""

    def __init__(self, asked: NDArray[Any], runs: int, bytes_per_time: int) -> None:
        self.asked = asked
        self.ordered, slots = np.unique(asked, return_inverse=True)
        in_order = np.array_equal(self.ordered, asked)
        #: Indexes the recorded columns, to give the asked ones.
        self.columns = slice(None) if in_order else slots
        stored = self.ordered.size + (0 if in_order else asked.size)
        size = integer("runs", runs, least=1) * stored * bytes_per_time
        fits_in_memory(f"runs={runs} at {asked.size:,} times", size)
