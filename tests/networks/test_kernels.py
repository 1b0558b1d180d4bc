import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.integrate import quad

import driftlab as dl
from driftlab.networks import alignment, arc_cosine_kernel, discrepancy, largest_eigenvalue

SMALL = arrays(float, (5, 3), elements=st.integers(-9, 9))


@pytest.mark.parametrize("theta", [0, 0.3, np.pi / 2, 2.5, np.pi])
def test_the_kernel_is_twice_the_mean_product_of_relus_under_normal_weights(theta):
    # In polar coordinates, where the squared length of a normal weight has mean 2.
    on_circle = quad(lambda t: np.cos(t) * np.cos(t - theta), theta - np.pi / 2, np.pi / 2)[0] / (2 * np.pi)
    value = arc_cosine_kernel([[2, 0]], [[3 * np.cos(theta), 3 * np.sin(theta)]])
    assert value == pytest.approx(2 * 2 * on_circle * 2 * 3, abs=1e-12)


@given(SMALL)
def test_a_kernel_matrix_is_positive_and_has_the_squared_lengths_on_its_diagonal(inputs):
    kernel = arc_cosine_kernel(inputs)
    np.testing.assert_allclose(kernel.diagonal(), np.sum(inputs**2, axis=1), atol=1e-9)
    assert np.linalg.eigvalsh(kernel).min() > -1e-9


@pytest.mark.parametrize(("m", "d"), [(3, 1), (4, 2), (150, 5), (20, 100)])
def test_the_discrepancy_is_the_sampled_error_on_normal_inputs(m, d):
    rng = dl.generator((1, m, d))
    weights = rng.exponential(size=(m, d)) - 0.8
    x, y = rng.standard_normal((2, 40_000, d))
    estimate = 2 * d / np.sum(weights**2) * np.sum((x @ weights.T).clip(0) * (y @ weights.T).clip(0), axis=1)
    lengths = np.linalg.norm(x, axis=1) * np.linalg.norm(y, axis=1)
    theta = np.arccos((np.sum(x * y, axis=1) / lengths).clip(-1, 1))
    squares = (estimate - lengths * (np.sin(theta) + (np.pi - theta) * np.cos(theta)) / np.pi) ** 2
    assert abs(squares.mean() - discrepancy(weights) ** 2) < 5 * squares.std() / np.sqrt(len(squares))


def test_the_discrepancy_in_the_plane_has_its_exact_values():
    mean_square = 1 / 6 + 5 / (4 * np.pi**2)  # of J over a uniform angle
    assert discrepancy([[3, 4]]) ** 2 == pytest.approx(4 * (1 - mean_square))
    assert discrepancy(np.zeros((3, 2))) ** 2 == pytest.approx(4 * mean_square)
    around = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    assert discrepancy(np.column_stack([np.cos(around), np.sin(around)])) < 1e-3


@given(SMALL, st.sampled_from([1e-200, 3, 1e200]))
def test_the_discrepancy_ignores_scale_rotation_and_repetition(weights, scale):
    rotation = np.linalg.qr(dl.generator(1).standard_normal((3, 3)))[0]
    changed = np.tile(scale * weights @ rotation, (30, 1))
    assert discrepancy(changed) == pytest.approx(discrepancy(weights))


def test_alignment_is_a_cosine():
    assert alignment(np.eye(2), np.ones((2, 2))) == pytest.approx(0.5**0.5)
    assert alignment(np.eye(2), np.zeros((2, 2))) == 0


@pytest.mark.parametrize("size", [3, 250])
def test_the_largest_eigenvalue_may_be_a_negative_one(size):
    basis = np.linalg.qr(dl.generator(1).standard_normal((size, size)))[0]
    assert largest_eigenvalue(basis * np.linspace(-7, 5, size) @ basis.T) == pytest.approx(7)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: arc_cosine_kernel([1, 2]), "inputs must have rows and columns"),
        (lambda: arc_cosine_kernel([[1, 2]], [[1]]), "inputs has 2 columns and others has 1"),
        (lambda: arc_cosine_kernel(np.ones((100_000, 1))), "GiB"),
        (lambda: discrepancy(np.float32([[1, np.nan]])), "weights .* nan at index 0, 1"),
        (lambda: alignment(np.eye(2), np.eye(3)), "must agree"),
        (lambda: largest_eigenvalue([[1, 2], [3, 4]]), "not symmetric"),
    ],
)
def test_bad_matrices_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
