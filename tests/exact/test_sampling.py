import numpy as np
import pytest
from oracles import ALPHA, assert_follows_law, assert_same_law
from scipy import stats

import driftlab as dl

EA = dl.OnePlusOneEA()


@pytest.mark.parametrize(
    ("algorithm", "landscape", "options"),
    [
        (EA, dl.OneMax(8), {}),
        (EA, dl.LeadingOnes(7), {}),
        (EA, dl.LeadingOnes(5), {"start": "00110"}),
        (dl.Metropolis(1), dl.OneMax(10), {"start": "zeros", "until": 8}),
    ],
    ids=repr,
)
def test_samples_have_the_law_of_real_runs_and_of_the_chain(algorithm, landscape, options):
    chain = dl.markov_chain(algorithm, landscape)
    sampled = chain.sample_runtimes(runs=50_000, seed=1, **options)
    assert (sampled % 1 == 0).all()
    real = dl.runtimes(algorithm, landscape, runs=50_000, seed=2, **options).iterations
    assert_same_law(sampled.astype(int).tolist(), real.tolist())
    assert_follows_law(sampled.astype(int), chain.runtime_distribution(range(2000), **options).pmf)


def test_a_wait_far_beyond_stepping_is_exponential():
    chain = dl.MarkovChain([[1, 1e-40], [0, 1]])
    assert stats.kstest(chain.sample_runtimes(runs=5000, seed=1, start=0) / 1e40, "expon").pvalue > ALPHA


def test_a_run_that_cannot_finish_is_infinite():
    """From state 0 a third of the runs end in 3, and the others circle between 1 and 2."""
    chain = dl.MarkovChain([[0.25, 0.5, 0, 0.25], [0, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
    finished = np.isfinite(chain.sample_runtimes(runs=3000, seed=1, start=0))
    assert stats.binomtest(finished.sum(), 3000, 1 / 3).pvalue > ALPHA


def test_a_run_depends_on_the_seed_and_its_number_alone():
    chain = dl.markov_chain(EA, dl.OneMax(100))
    many = chain.sample_runtimes(runs=50_000, seed=1)  # over several calls of the compiled loop
    assert (chain.sample_runtimes(runs=30_000, seed=1) == many[:30_000]).all()
    assert (chain.sample_runtimes(runs=10, seed=2) != many[:10]).any()


def test_hopeless_requests_are_refused():
    with pytest.raises(ValueError, match="would change state about 1e32 times"):
        dl.markov_chain(dl.RandomWalk(), dl.OneMax(100)).sample_runtimes(seed=1)
    with pytest.raises(OverflowError, match="log10_expected_runtime"):
        dl.MarkovChain([[0, -2000], [-np.inf, 0]], log=True).sample_runtimes(start=0, seed=1)
    with pytest.raises(ValueError, match="GiB"):
        dl.markov_chain(EA, dl.OneMax(5)).sample_runtimes(runs=10**12)
