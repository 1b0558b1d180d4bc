import numpy as np
import pytest

import driftlab as dl
from driftlab.networks import local_rule


def test_each_epoch_takes_every_example_once_in_a_new_order():
    targets = np.arange(1.0, 9)
    history = local_rule(np.eye(8), targets, rate=0.25, epochs=3, seed=1)
    np.testing.assert_allclose(history[::8], np.outer(1 - 0.75 ** np.arange(4), targets))
    orders = np.diff(history, axis=0).argmax(axis=1).reshape(3, 8)
    assert len(set(map(tuple, orders))) == 3


def test_the_rule_reaches_the_shortest_exact_solution():
    examples, targets = dl.generator(1).standard_normal((4, 10)), [1, -2, 3, 0]
    readout = local_rule(examples, targets, rate=0.05, epochs=300, seed=1)[-1]
    np.testing.assert_allclose(readout, np.linalg.pinv(examples) @ targets, atol=1e-9)


def test_divergence_names_a_safe_rate_and_a_wrong_length_is_refused():
    with pytest.raises(OverflowError, match=r"below 0\.02 is safe"):
        local_rule([[10.0]], [1], rate=1, epochs=500)
    with pytest.raises(ValueError, match="1 rows, but there are 2 targets"):
        local_rule([[10.0]], [1, 2], rate=1)
