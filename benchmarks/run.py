"""Time driftlab against its targets, beside baseline.c. Needs a C compiler and an idle machine.

Exits with 1 if a target is missed. Each figure is a median over repeats. A ratio is the median over
pairs of short measurements taken in turn, because a shared machine changes speed from second to second.
Name sections on the command line to run only those.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import generators
import genetics
import hot_topic
import network_features
import numpy as np
import sde_sampling
from measuring import Figure, baseline, in_turn, seconds

import driftlab as dl

SAMPLED_RUNS = 10**6
EA = dl.OnePlusOneEA()
BASELINES = {"OneMax": dl.OneMax(1000), "LeadingOnes": dl.LeadingOnes(200)}
LANDSCAPES = [
    dl.LongPath(400),
    dl.Valley(400, 10, 20, 10, 20),
    dl.ValleyPath(400, 2, 3, 2, 3, 1000),
    dl.ThreeState(1, 10, components=500),
    dl.FiveState(100, 1, 10, 200, components=333),
    dl.Table(dl.generator(1).random(2**16)),
    dl.Balance(256),
    dl.Cliff(200, 50),
    dl.Jump(200, 50),
    dl.Binary(1000),
]


def nanoseconds_per_iteration(
    algorithm: Any, landscape: Any, *, runs: int, workers: int = 1, **options: Any
) -> float:
    began = time.perf_counter()
    result = dl.runtimes(algorithm, landscape, runs=runs, workers=workers, seed=1, **options)
    return 1e9 * (time.perf_counter() - began) / result.iterations.sum()


def against_c() -> Iterator[Figure]:
    def in_driftlab() -> list[float]:
        return [nanoseconds_per_iteration(EA, landscape, runs=300) for landscape in BASELINES.values()]

    with baseline() as in_c:
        c, ours = in_turn(lambda: in_c()[:, 0], in_driftlab)
    for landscape, theirs, mine in zip(BASELINES.values(), c.T, ours.T, strict=True):
        yield Figure(f"{landscape}: baseline.c, per iteration", np.median(theirs), "ns")
        yield Figure(f"{landscape}: driftlab, per iteration", np.median(mine), "ns")
        yield Figure(f"{landscape}: driftlab over baseline.c", np.median(mine / theirs), "x", at_most=1.3)


def sampling() -> Iterator[Figure]:
    """Processor time per run. Each repeat builds its chain anew."""

    def sampled(landscape: Any) -> tuple[float, float]:
        began = time.process_time()
        chain = dl.markov_chain(EA, landscape)
        chain.sample_runtimes(runs=1, seed=1)
        prepared = time.process_time()
        dl.markov_chain(EA, landscape).sample_runtimes(runs=SAMPLED_RUNS, seed=1)
        return prepared - began, (time.process_time() - prepared) / SAMPLED_RUNS

    with baseline() as in_c:
        for line, landscape in enumerate(BASELINES.values()):
            c, ours = in_turn(lambda line=line: in_c()[line], partial(sampled, landscape), repeats=3)
            theirs, (first, mine) = 1e-9 * c.prod(axis=1), ours.T
            yield Figure(f"{landscape}: baseline.c, per run", 1e6 * np.median(theirs), "us")
            yield Figure(
                f"{landscape}: sample_runtimes, per run, the chain included", 1e6 * np.median(mine), "us"
            )
            yield Figure(f"{landscape}: sample_runtimes, the chain and one run", np.median(first), "s")
            yield Figure(
                f"{landscape}: speed of sample_runtimes over baseline.c",
                np.median(theirs / mine),
                "x",
                at_least=25,
            )


def populations() -> Iterator[Figure]:
    with baseline() as in_c:
        on_onemax, *by_size = in_turn(
            lambda: in_c()[0, 0],
            *(partial(hot_topic.nanoseconds_per_evaluation, mu) for mu in hot_topic.SIZES),
            repeats=9,
        )
    for mu, ours in zip(hot_topic.SIZES, by_size, strict=True):
        name = f"MuPlusOneEA(mu={mu}) on HotTopic, n=10000, L=100"
        yield Figure(f"{name}: per evaluation", np.median(ours), "ns", at_most=150)
        yield Figure(f"{name}: over baseline.c on OneMax", np.median(ours / on_onemax), "x", at_most=12)


def large_populations() -> Iterator[Figure]:
    sizes = (50, 1000, 3000)
    small, *large = in_turn(*(partial(hot_topic.nanoseconds_per_round, mu) for mu in sizes), repeats=5)
    yield Figure("MuPlusOneEA(mu=50, c=0.7) on HotTopic, per round", np.median(small), "ns")
    for mu, ours in zip(sizes[1:], large, strict=True):
        yield Figure(f"The same at mu={mu}, over that", np.median(ours / small), "x")


def own_algorithm() -> Iterator[Figure]:
    ours, plain = in_turn(generators.compiled, generators.interpreted, repeats=9)
    yield Figure("A (1+8) EA as a CustomAlgorithm on OneMax(100), per evaluation", np.median(ours), "ns")
    yield Figure("The same generator in Python", np.median(plain), "ns")
    yield Figure("Speed of the compiled one over that", np.median(plain / ours), "x", at_least=20)


def two_workers() -> Iterator[Figure]:
    one, two = in_turn(
        lambda: nanoseconds_per_iteration(EA, BASELINES["OneMax"], runs=2000, workers=1),
        lambda: nanoseconds_per_iteration(EA, BASELINES["OneMax"], runs=2000, workers=2),
    )
    yield Figure("Speed of two workers over one", np.median(one / two), "x", at_least=1.8)


def first_result() -> Iterator[Figure]:
    script = "import driftlab as dl; dl.runtimes(dl.OnePlusOneEA(), dl.OneMax(100), runs=10, seed=1).mean()"
    times = in_turn(
        lambda: seconds(lambda: subprocess.run([sys.executable, "-c", script], check=True)), repeats=5
    )
    yield Figure("First result in a new process, with a warm cache", np.median(times), "s", at_most=2)


def chains() -> Iterator[Figure]:
    dense = dl.generator(1).dirichlet(np.ones(1001), 1001)
    sswm, sswm_global = dl.SSWM(N=10, beta=0.5), dl.SSWM(N=10, beta=0.5, mutation="global")
    builders = {
        "A random dense chain of 1001 states": lambda: dl.MarkovChain(dense, until=0),
        "The chain of SSWM with global mutations on OneMax(n=1000)": lambda: dl.markov_chain(
            sswm_global, dl.OneMax(1000)
        ),
        "The chain of SSWM with local mutations on OneMax(n=100000)": lambda: dl.markov_chain(
            sswm, dl.OneMax(100_000)
        ),
    }
    for name, build in builders.items():
        times = in_turn(lambda build=build: seconds(lambda: build().log10_expected_runtime()), repeats=5)
        yield Figure(f"{name}, built and solved", np.median(times), "s", at_most=1)

    def on_a_grid(state: tuple[int, int]) -> list[tuple[tuple[int, int], float]]:
        return [((min(state[0] + i, 315), abs(state[1] + j) % 316), 0.25) for i in (0, 1) for j in (-1, 1)]

    def solved() -> float:
        return dl.MarkovChain.from_step(on_a_grid, start=(0, 0), until=[(315, 0)]).expected_runtime()

    times = in_turn(lambda: seconds(solved), repeats=3)
    yield Figure("from_step with 10^5 states on a grid, built and solved", np.median(times), "s", at_most=10)
    walk = dl.MarkovChain.on_line([0.5] * 10**5, [0.5] * 10**5, start=0, until=10**5)
    times = in_turn(lambda: seconds(lambda: walk.runtime_quantiles([0.01, 0.5, 0.99])), repeats=3)
    yield Figure(
        "Three quantiles of a walk over 10^5 states, with a mean of 10^10", np.median(times), "s", at_most=10
    )


def seconds_of_steps(algorithm: Any, landscape: Any, steps: int) -> float:
    return seconds(
        lambda: dl.trajectories(algorithm, landscape, times=[steps], runs=10**6 // steps, workers=1, seed=1)
    )


def landscapes() -> Iterator[Figure]:
    """Runs of about n^2 steps, so that LeadingOnes is timed while it is being climbed."""
    for landscape in LANDSCAPES:
        steps = min(landscape.n**2, 10**5)
        for algorithm in (EA, dl.SSWM(N=2, beta=0.5)):
            pair = (landscape, dl.LeadingOnes(landscape.n))
            mine, ridge = in_turn(
                *(partial(seconds_of_steps, algorithm, one, steps) for one in pair), repeats=9
            )
            name = f"{algorithm.label} on {type(landscape).__name__} over LeadingOnes, per iteration at n={landscape.n}"
            yield Figure(name, np.median(mine / ridge), "x", at_most=3)


def diffusion() -> Iterator[Figure]:
    (pairs,) = in_turn(lambda: list(sde_sampling.measure().values()), repeats=5)
    ours, theirs = pairs.T
    yield Figure("10^4 SDE paths of 10^4 steps, one worker", np.median(ours), "s")
    yield Figure("The same over a vectorised NumPy loop", np.median(ours / theirs), "x", at_most=1)


def wright_fisher() -> Iterator[Figure]:
    (pairs,) = in_turn(lambda: list(genetics.measure(10**4, repeats=1).values()))
    small, large = pairs.T
    yield Figure("A generation of 100 diploids at one locus", np.median(small) * 1e9, "ns")
    yield Figure("A generation of 10^6", np.median(large) * 1e9, "ns")
    yield Figure("10^6 over 100", np.median(large / small), "x", at_most=1)


def networks() -> Iterator[Figure]:
    ours, bare = in_turn(*(partial(seconds, work) for work in network_features.contestants()), repeats=5)
    yield Figure("SparseDaleFeatures: 60,000 digits into 2000 features", np.median(ours), "s")
    yield Figure("The same over the bare product and ReLU", np.median(ours / bare), "x", at_most=1.5)
    yield Figure("Peak memory of the whole process", network_features.peak_gigabytes(), "GB", at_most=2)


SECTIONS = [
    against_c,
    sampling,
    populations,
    large_populations,
    own_algorithm,
    two_workers,
    first_result,
    chains,
    landscapes,
    diffusion,
    wright_fisher,
    networks,
]


def main() -> None:
    sections = {section.__name__: section for section in SECTIONS}
    os.environ["DRIFTLAB_PROGRESS"] = "0"
    missed = 0
    for name in sys.argv[1:] or sections:
        for figure in sections[name]():
            print(figure, flush=True)
            missed += not figure.met
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
