import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array
from sklearn.datasets import make_circles
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import driftlab as dl
from driftlab.networks import arc_cosine_kernel, features


def by_definition(inputs, weights):
    summed = inputs @ weights.T
    squared_length = np.sum((weights - weights.mean(axis=0)) ** 2)
    scale = np.sqrt(2 * inputs.shape[1] / squared_length) if squared_length else 0
    return scale * np.maximum(summed - summed.mean(axis=1, keepdims=True), 0)


@given(arrays(float, (3, 4), elements=st.integers(-9, 9)), arrays(float, (6, 4), elements=st.integers(0, 9)))
def test_cells_subtract_the_mean_of_all_summed_inputs(inputs, weights):
    np.testing.assert_allclose(features(inputs, weights), by_definition(inputs, weights), atol=1e-9)


def test_identical_cells_silence_each_other_exactly():
    assert not features(np.ones((2, 3)), np.full((7, 3), 0.1)).any()


@pytest.mark.parametrize("form", [np.asarray, np.float32, csr_array])
def test_the_transformer_follows_the_definition_across_batches(form):
    inputs = dl.generator(1).standard_normal((5000, 6))
    network = dl.SparseDaleFeatures(m=30, p=0.5, random_state=1).fit(form(inputs))
    assert network.weights_.min() == 0
    np.testing.assert_allclose(
        network.transform(form(inputs)), by_definition(inputs, network.weights_), atol=1e-5
    )


def test_dense_normal_features_estimate_the_kernel():
    inputs, m = np.array([[1.0, 0, 0], [0.6, 0.8, 0], [0, 0, -1]]), 100_000
    network = dl.SparseDaleFeatures(m=m, p=1, law="normal", inhibition=False, random_state=1)
    outputs = network.fit_transform(inputs)
    # Twice a product of two ReLUs has a variance of at most 5.
    np.testing.assert_allclose(outputs @ outputs.T, arc_cosine_kernel(inputs), atol=5 * np.sqrt(5 / m))


@parametrize_with_checks([dl.SparseDaleFeatures()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_grid_search_finds_that_a_wide_layer_separates_two_circles():
    points, labels = make_circles(200, noise=0.05, factor=0.4, random_state=1)
    pipeline = make_pipeline(dl.SparseDaleFeatures(p=0.5, random_state=1), RidgeClassifier())
    grid = {"sparsedalefeatures__m": [1, 100], "sparsedalefeatures__law": ["synaptic", {1: 3, 4: 1}]}
    search = GridSearchCV(pipeline, grid, cv=3).fit(points, labels)
    assert search.best_params_["sparsedalefeatures__m"] == 100
    assert search.best_score_ > 0.95


def test_only_the_transformer_imports_scikit_learn():
    script = (
        "import sys, driftlab as dl; dl.networks.random_weights(3); print('sklearn' in sys.modules); "
        "print(dl.SparseDaleFeatures().m, dl.SparseDaleFeatures().p)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [
        "False",
        "2000",
        "0.15",
    ]
