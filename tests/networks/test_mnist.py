from unittest import mock

import numpy as np
import pytest

from driftlab.networks import digits


def keras_file(folder, **changes):
    images = np.zeros((3, 28, 28), np.uint8)
    images[:, 1, 2] = [255, 51, 102]
    arrays = {"x_train": images, "y_train": [7, 0, 9], "x_test": images[:1], "y_test": [4]} | changes
    np.savez(folder / "mnist.npz", **{name: values for name, values in arrays.items() if values is not None})
    return folder / "mnist.npz"


def test_the_default_digits_are_split_evenly_by_label():
    sample = digits()
    assert (sample.x_train.shape, sample.x_test.shape) == ((4000, 784), (1000, 784))
    assert list(np.bincount(sample.y_test)) == [100] * 10
    assert (sample.x_train.min(), sample.x_train.max()) == (0, 1)


def test_a_keras_file_is_flattened_and_scaled(tmp_path):
    read = digits(keras_file(tmp_path))
    np.testing.assert_allclose(read.x_train[:, 30], [1, 0.2, 0.4])
    assert (list(read.y_train), list(read.y_test), read.x_test.shape) == ([7, 0, 9], [4], (1, 784))


def test_openml_is_asked_for_mnist_and_its_last_ten_thousand_are_for_testing():
    labels = np.array(["3"] * 60_000 + ["8"] * 10_000, dtype=object)
    answer = np.full((70_000, 2), 51), labels
    with mock.patch("sklearn.datasets.fetch_openml", autospec=True, return_value=answer) as fetch:
        read = digits("OpenML")
    fetch.assert_called_once_with("mnist_784", version=1, return_X_y=True, as_frame=False)
    assert (list(read.y_train), list(read.y_test)) == ([3] * 60_000, [8] * 10_000)
    np.testing.assert_allclose(read.x_test, 0.2)


def test_a_failed_download_points_to_a_file():
    with (
        mock.patch("sklearn.datasets.fetch_openml", side_effect=OSError("no route")),
        pytest.raises(ValueError, match=r"OpenML: no route.*mnist\.npz"),
    ):
        digits("openml")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y_test": None}, "no array y_test"),
        ({"y_train": [1, 2]}, "a label for each"),
        ({"y_train": [1, 12, 3]}, "12 at index 1"),
        ({"x_test": np.full((1, 28, 28), 0.5)}, "from 0 to 255"),
    ],
)
def test_a_wrong_array_is_named(tmp_path, changes, message):
    with pytest.raises(ValueError, match=message):
        digits(keras_file(tmp_path, **changes))


def test_a_missing_or_cut_file_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"mnist\.npz: No such file"):
        digits(tmp_path / "mnist.npz")
    path = keras_file(tmp_path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(ValueError, match="not a complete"):
        digits(path)
