import numpy as np
import pytest
from oracles import all_strings, assert_kernel_matches_definition, random_walk_over

import driftlab as dl


@pytest.mark.parametrize("n", [1, 2, 5, 6])
def test_the_first_half_weighs_n_and_the_rest_one(n):
    for x in all_strings(n).tolist():
        assert dl.Binary(n).fitness(x) == n * sum(x[: n // 2]) + sum(x[n // 2 :])
        assert dl.Binary(n).is_optimal(x) == all(x)


@pytest.mark.parametrize("n", [1, 7, 1000])
def test_the_kernel_matches_the_definition(n):
    assert_kernel_matches_definition(dl.Binary(n), random_walk_over(n))


def test_one_heavy_bit_outweighs_all_light_ones():
    assert dl.Binary(1001).compare(np.arange(1001) == 499, np.arange(1001) >= 500) == 1
