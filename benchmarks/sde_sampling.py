"""Sampling an SDE, against the loop that one would write in NumPy."""

import time

import numpy as np

import driftlab as dl

B, SIGMA, START = 1.0, 0.5, 4.0


def by_driftlab(paths: int, steps: int, workers: int) -> np.ndarray:
    process = dl.diffusion.Multiplicative(B, SIGMA)
    return process.sample([1], start=START, runs=paths, step=1 / steps, seed=1, workers=workers).values[:, 0]


def by_numpy(paths: int, steps: int) -> np.ndarray:
    rng, x, dt = np.random.default_rng(1), np.full(paths, START), 1 / steps
    for _ in range(steps):
        x += -B * dt * x + np.sqrt(SIGMA**2 * dt * np.maximum(x, 0)) * rng.standard_normal(paths)
    return x


def measure(paths: int = 10**4, steps: int = 10**4, workers: int = 1) -> dict[str, float]:
    """Seconds for the Euler-Maruyama paths of the multiplicative process, by "driftlab" and by "numpy"."""
    by_driftlab(1, 1, workers)  # compiles
    began = time.perf_counter()
    ours = by_driftlab(paths, steps, workers)
    between = time.perf_counter()
    theirs = by_numpy(paths, steps)
    seconds = {"driftlab": between - began, "numpy": time.perf_counter() - between}
    if abs(ours.mean() - theirs.mean()) > 6 * np.sqrt((ours.var() + theirs.var()) / paths):
        raise AssertionError("the two loops do not sample the same process")
    return seconds
