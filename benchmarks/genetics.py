"""A generation at one locus, for a million individuals against a hundred."""

import time

import numpy as np

import driftlab as dl

SIZES = (100, 10**6)
#: Both rates of mutation. It keeps both alleles common, so that no run is cheap for having ended.
RATE = 0.05


def seconds_per_generation(N: int, generations: int) -> float:
    population = dl.genetics.Diploid(N, [1, 1.1, 1], mutation_rate=RATE, back_rate=RATE)
    began = time.process_time()
    paths = population.trajectories(times=[generations], start=N, runs=100, seed=1, workers=1)
    seconds = time.process_time() - began
    if abs(paths.frequencies.mean() - 0.5) > 6 * paths.frequencies.std() / np.sqrt(len(paths)):
        raise AssertionError("the runs left the equilibrium of a symmetric model")
    return seconds / (len(paths) * generations)


def measure(generations: int = 10**5, repeats: int = 3) -> dict[int, float]:
    """Processor seconds per generation, by the number of individuals: the best of some repeats."""
    seconds_per_generation(SIZES[0], 1)  # compiles
    return {N: min(seconds_per_generation(N, generations) for _ in range(repeats)) for N in SIZES}


if __name__ == "__main__":
    for N, seconds in measure().items():
        print(f"N = {N:,}: {seconds * 1e9:.0f} ns per generation")
