"""SparseDaleFeatures on as many digits as MNIST has, against the bare matrix product and ReLU."""

import resource
import subprocess
import sys
from collections.abc import Callable

import numpy as np

import driftlab as dl


def contestants() -> tuple[Callable[[], np.ndarray], Callable[[], np.ndarray]]:
    """The transformer, and the bare product with its weights centred and scaled beforehand."""
    images = np.tile(dl.networks.digits().x_train, (15, 1))
    network = dl.SparseDaleFeatures(random_state=1).fit(images)
    centred = network.weights_ - network.weights_.mean(axis=0)
    columns = (centred.T * np.sqrt(2 * images.shape[1]) / np.linalg.norm(centred)).astype(images.dtype)

    def bare(rows: np.ndarray = images) -> np.ndarray:
        product = rows @ columns
        return np.maximum(product, 0, out=product)

    np.testing.assert_allclose(network.transform(images[:100]), bare(images[:100]), atol=1e-4)
    return lambda: network.transform(images), bare


def peak_gigabytes() -> float:
    """Of a new process that loads the digits and transforms them."""
    return float(subprocess.check_output([sys.executable, __file__]))


if __name__ == "__main__":
    contestants()[0]()
    unit = 1 if sys.platform == "darwin" else 1024
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9)
