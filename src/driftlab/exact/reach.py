"""Which states lead to which, whatever the probabilities."""

import numpy as np

from driftlab.arguments import Mask
from driftlab.landscapes.spaces import Indices


def reachable(sources: Indices, targets: Indices, origins: Mask) -> Mask:
    """The states that some path along these moves reaches from `origins`, which count themselves."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order

    root, firsts = origins.size, np.flatnonzero(origins).astype(np.int32)
    edges = (np.append(sources, np.full_like(firsts, root)), np.append(targets, firsts))
    graph = csr_array((np.ones(edges[0].size), edges), shape=(root + 1, root + 1))
    reached = np.zeros(root + 1, bool)
    reached[breadth_first_order(graph, root, return_predecessors=False)] = True
    return reached[:root]
