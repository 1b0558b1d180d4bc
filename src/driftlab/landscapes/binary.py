"""Binary: a linear function with two weights."""

import numpy as np

from driftlab.landscapes.base import string_length
from driftlab.landscapes.linear import Linear


class Binary(Linear):
    """The first n // 2 bits weigh n each, and the others 1. So one heavy bit outweighs all the light ones."""

    def __init__(self, n: int) -> None:
        n = string_length(n)
        super().__init__(np.where(np.arange(n) < n // 2, n, 1))
