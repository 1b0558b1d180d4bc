"""Which states lead to which, whatever the probabilities."""

from typing import Any

import numpy as np

from driftlab.machinery.arguments import Integers, Mask
from driftlab.machinery.compiling import compiled
from driftlab.spaces.base import Indices, Moves

#: Entries that solving a chain may fill.
MAX_FILL = 2**26
NARROW = 32


def _graph(sources: Indices, targets: Indices, size: int) -> Any:
    from scipy.sparse import csr_matrix

    return csr_matrix((np.ones(sources.size), (sources, targets)), (size, size))


def reachable(sources: Indices, targets: Indices, origins: Mask) -> Mask:
    """The states that some path along these moves reaches from `origins`, which count themselves."""
    from scipy.sparse.csgraph import breadth_first_order

    root, firsts = origins.size, np.flatnonzero(origins).astype(np.int32)
    graph = _graph(np.append(sources, np.full_like(firsts, root)), np.append(targets, firsts), root + 1)
    reached = np.zeros(root + 1, bool)
    reached[breadth_first_order(graph, root, return_predecessors=False)] = True
    return reached[:root]


def classes(sources: Indices, targets: Indices, size: int) -> Indices:
    """A number for each state, equal where states lead to each other."""
    from scipy.sparse.csgraph import connected_components

    return connected_components(_graph(sources, targets, size), connection="strong")[1]


def periods(moves: Moves, size: int) -> Integers:
    """Of each state. One that is never visited again has 1."""
    from scipy.sparse.csgraph import dijkstra

    class_of = classes(moves.sources, moves.targets, size)
    inside = class_of[moves.sources] == class_of[moves.targets]
    sources, targets, roots = (
        moves.sources[inside],
        moves.targets[inside],
        np.unique(class_of, return_index=True)[1],
    )
    depth = dijkstra(_graph(sources, targets, size), unweighted=True, indices=roots, min_only=True)
    lengths = np.zeros(roots.size, np.int64)
    np.gcd.at(lengths, class_of[sources], (depth[sources] + 1 - depth[targets]).astype(np.int64))
    return np.maximum(lengths, 1)[class_of]


def cheap_order(moves: Moves, ends: Mask) -> Integers:
    """The other states than `ends`, in an order in which eliminating them fills in little."""
    size = ends.size
    if size <= 8 * NARROW or np.abs(moves.sources - moves.targets).max() <= NARROW:
        order = np.arange(size)
    elif moves.sources.size > size**2 / 8:
        # An elitist has most moves from its worst states, so this makes its matrix triangular.
        order = np.argsort(-np.bincount(moves.sources, minlength=size), kind="stable")
    else:
        inner = ~ends[moves.sources] & ~ends[moves.targets]
        order = _sparse_order(moves.sources[inner], moves.targets[inner], size)
    return order[~ends[order]]


def _sparse_order(sources: Indices, targets: Indices, size: int) -> Integers:
    from scipy.sparse import identity, tril
    from scipy.sparse.linalg import spilu

    class_of = classes(sources, targets, size)
    if np.bincount(class_of).max() <= NARROW and (class_of[sources] >= class_of[targets]).all():
        return np.argsort(-class_of, kind="stable")  # moves lead forwards, but for small circles
    graph = _graph(np.append(sources, targets), np.append(targets, sources), size)
    # SuperLU offers its ordering only with a factorisation, so ask for one that keeps next to nothing.
    dominant = (graph + 4 * size * identity(size)).tocsc()
    order = np.argsort(spilu(dominant, drop_tol=0.9, fill_factor=1, permc_spec="COLAMD").perm_c)
    earlier = tril(graph[order][:, order], -1, "csr")
    require_room(_fill(earlier.indptr, earlier.indices, *np.full((2, size), -1)), size)
    return order


@compiled
def _fill(borders: Indices, columns: Indices, parent: Integers, seen_by: Integers) -> int:
    """The entries of a symmetric factor, counted along its elimination tree until they are too many."""
    count = 0
    for i in range(parent.size):
        seen_by[i] = i
        for at in range(borders[i], borders[i + 1] * (count <= MAX_FILL)):
            j = np.int64(columns[at])
            while seen_by[j] != i:
                seen_by[j], parent[j] = i, i if parent[j] < 0 else parent[j]
                j, count = parent[j], count + 1
    return count


def require_room(entries: int, size: int) -> None:
    if entries > MAX_FILL:
        raise ValueError(
            f"solving this chain of {size:,} states would fill more than {MAX_FILL:,} entries of memory, the limit"
        )
