import numpy as np
import pytest
from scipy import stats

from driftlab.networks import noisy_weights, random_weights, synapse_counts

CONTINUOUS = {
    "normal": stats.norm(),
    "half-normal": stats.halfnorm(),
    "exponential": stats.expon(),
    "log-normal": stats.lognorm(1),
}


@pytest.mark.parametrize("law", CONTINUOUS)
def test_weights_are_as_sparse_as_asked_and_follow_their_law(law):
    weights = random_weights(50, m=1000, p=0.3, law=law, seed=1)
    assert weights.shape == (1000, 50)
    assert stats.binomtest(np.count_nonzero(weights), weights.size, 0.3).pvalue > 1e-4
    assert stats.kstest(weights[weights != 0], CONTINUOUS[law].cdf).pvalue > 1e-4


def test_constant_weights_are_one_and_a_table_is_drawn_by_its_frequencies():
    assert (random_weights(3, m=4, p=1, law="constant") == 1).all()
    drawn = random_weights(100, m=100, p=1, law={7: 30, 2: 10, 5: 0}, seed=1)
    assert set(drawn.ravel()) == {2, 7}
    assert stats.binomtest(np.sum(drawn == 7), drawn.size, 0.75).pvalue > 1e-4
    assert (drawn == random_weights(100, m=100, p=1, law={2: 1, 5: 0, 7: 3}, seed=1)).all()


def test_the_synaptic_law_is_the_fit_and_has_the_connectomes_three_figures():
    fit = synapse_counts()
    assert (random_weights(5, seed=1) == random_weights(5, law=fit, seed=1)).all()
    assert fit.pop(1) == pytest.approx(0.114)
    counts, shares = np.array(list(fit)), list(fit.values())
    assert np.average(counts, weights=shares) == pytest.approx(17.1)
    assert np.average((counts - 17.1) ** 2, weights=shares) == pytest.approx(81)


@pytest.mark.parametrize("law", [*CONTINUOUS, "constant", {2: 1, 10: 3}], ids=str)
def test_noise_is_a_share_of_the_mean_weight_and_makes_no_new_synapse(law):
    size = 8 if isinstance(law, dict) else 1 if law == "constant" else CONTINUOUS[law].expect(abs)
    weights = random_weights(50, m=1000, p=0.5, law=law, seed=1).T
    change = noisy_weights(weights, law=law, noise=0.2, seed=2) - weights
    assert not change[weights == 0].any()
    assert stats.kstest(change[weights != 0], stats.norm(0, 0.2 * size).cdf).pvalue > 1e-4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"p": 0}, "p must be greater than 0"),
        ({"p": 15}, "p must be at most 1"),
        ({"m": 0}, "m must be at least 1"),
        ({"m": 10**10}, "GiB"),
        ({"law": "lognormal"}, "did you mean 'log-normal'"),
        ({"law": {1: -2, 2: 5}}, "positive weights to their frequencies"),
    ],
)
def test_impossible_networks_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        random_weights(5, **options)
