import numpy as np
import pandas as pd
import pytest
from scipy import stats

import driftlab as dl
from driftlab.networks import ranking, survey


def summary(network):
    return {"total": network.weights.sum(), "further": network.seed}


def test_a_survey_measures_every_combination():
    table = survey(summary, 3, m=[2, 5], p=1, laws={"ones": "constant", "fours": {4: 1}}, repeats=2)
    assert list(table.columns) == ["law", "m", "p", "repeat", "total", "further"]
    assert list(table.total) == [6, 6, 15, 15, 24, 24, 60, 60]


def test_a_network_depends_on_its_own_row_alone():
    large = survey(summary, 3, m=np.array([5, 9, 9]), p=[0.5, 1.0], repeats=3, seed=1)
    small = survey(summary, 3, m=9, p=1, laws="normal", repeats=2, seed=1)
    assert len(small.merge(large)) == len(small) == 2
    assert large.further.is_unique
    assert small.merge(survey(summary, 3, m=9, p=1, laws="normal", repeats=2, seed=2)).empty


def test_a_measure_must_name_its_results_with_new_names():
    with pytest.raises(TypeError, match="what measure returns"):
        survey(lambda network: 1.0, 3)
    with pytest.raises(ValueError, match="'p', which the table has already"):
        survey(lambda network: {"p": 1}, 3)


@pytest.mark.parametrize("paired", [False, True])
def test_a_ranking_changes_where_scipys_test_does_with_the_risk_shared_among_pairs(paired):
    low, high = [1, 2, 4, 3.5, 2], [3, 3.5, 9, 4, 6]
    test = stats.ttest_rel(low, high) if paired else stats.ttest_ind(low, high, equal_var=False)
    samples = pd.DataFrame({"far": np.arange(100, 105), "high": high, "low": low})
    assert ranking(samples, paired=paired, confidence=1 - 3.01 * test.pvalue) == "low < high < far"
    assert ranking(samples, paired=paired, confidence=1 - 2.99 * test.pvalue) == "low ≈ high < far"


def test_equal_laws_are_rarely_told_apart():
    draws = dl.generator(1).standard_normal((300, 3, 5))
    alarms = sum("<" in ranking(dict(enumerate(groups))) for groups in draws)
    assert stats.binomtest(alarms, len(draws), 0.05, alternative="greater").pvalue > 1e-3


def test_rankings_of_constants_of_one_name_and_of_unequal_pairs():
    assert ranking({"c": [2, 2], "a": [1, 1], "b": [1, 1]}) == "a ≈ b < c"
    assert ranking({0.5: [1, 2]}) == "0.5"
    with pytest.raises(ValueError, match="equally many"):
        ranking({"a": [1, 2], "b": [1, 2, 3]}, paired=True)
