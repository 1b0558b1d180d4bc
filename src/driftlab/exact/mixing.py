"""The time that a chain needs to forget its start."""

from collections import deque

import numpy as np

from driftlab.arguments import Floats, Mask
from driftlab.exact.evolution import SMALLEST
from driftlab.landscapes.spaces import Moves
from driftlab.progress import progress

MAX_DOUBLINGS = 900  # beyond, the probabilities below SMALLEST that were dropped could begin to count
SIGNIFICANT_BITS = 48


def solve_mixing(moves: Moves, stationary: Floats, starts: Mask, epsilon: float, *, lazy: bool) -> int:
    """The distance never grows, so double the time until it is small enough, and then bisect."""
    size = stationary.size
    if not lazy and (period := _period(moves, size, int(stationary.argmax()))) > 1:
        raise ValueError(f"this chain has period {period}, so its law never settles; pass lazy=True")

    def mixed(laws: Floats) -> bool:
        return bool(np.abs(laws - stationary).sum(axis=1).max() / 2 <= epsilon)

    step = np.zeros((size, size))
    np.add.at(step, (moves.sources, moves.targets), np.exp(moves.log_p))
    laws, time = np.eye(size)[starts], 0
    if mixed(laws):
        return 0
    powers = deque([(1, _tidied(step + np.eye(size) if lazy else step))], maxlen=SIGNIFICANT_BITS)
    with progress("Mixing the chain", MAX_DOUBLINGS) as report:
        while not mixed(powers[-1][1][starts]):
            steps, power = powers[-1]
            if steps.bit_length() > MAX_DOUBLINGS:
                raise OverflowError(f"the mixing time is over {steps:.0e}, too large to compute with floats")
            powers.append((2 * steps, _tidied(power @ power)))
            report(steps.bit_length())
    for steps, power in reversed(powers):
        if not mixed(later := laws @ power):
            laws, time = later, time + steps
    return time + powers[0][0]


def _tidied(matrix: Floats) -> Floats:
    """Rows scaled to 1, or rounding would double with every squaring."""
    matrix[matrix < SMALLEST] = 0
    return matrix / matrix.sum(axis=1, keepdims=True)


def _period(moves: Moves, size: int, recurrent: int) -> int:
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import shortest_path

    graph = csr_matrix((np.ones(moves.sources.size), (moves.sources, moves.targets)), (size, size))
    depth = shortest_path(graph, unweighted=True, indices=recurrent)
    inside = np.isfinite(depth[moves.sources])
    detours = depth[moves.sources[inside]] + 1 - depth[moves.targets[inside]]
    return int(np.gcd.reduce(detours.astype(np.int64)))
