import matplotlib.pyplot as plt
import numpy as np
import pytest

import driftlab as dl


@pytest.fixture
def ax():
    return plt.subplots()[1]


def test_stopped_runs_give_a_floor_and_no_mean(ax):
    results = [dl.runtimes(dl.RLS(), dl.OneMax(n), runs=20, budget=300, seed=1) for n in (4, 1000)]
    dl.plot.mean_runtimes(ax, [4, 1000], results, per=[2, 100], label="RLS")
    (points,) = ax.containers
    assert points.lines[0].get_xydata().tolist() == [[4, pytest.approx(results[0].iterations.mean() / 2)]]
    floor = ax.lines[-1]
    assert (floor.get_label(), floor.get_marker()) == ("RLS: at least", "^")
    assert floor.get_xydata().tolist() == [[1000, 3]]
    with pytest.raises(ValueError, match="one result for each of the 3 values"):
        dl.plot.mean_runtimes(ax, [1, 2, 3], results)
    with pytest.raises(TypeError, match="each result"):
        dl.plot.mean_runtimes(ax, [1], [[5, 6]])


def test_a_band_covers_its_range_and_no_more(ax):
    (outline,) = dl.plot.band(ax, [0, 2], [0, 2], [1, 3]).collections[0].get_paths()
    assert outline.contains_points([(1, 0.9), (1, 1.1), (1, 1.9), (1, 2.1)]).tolist() == [0, 1, 1, 0]


def cells(network):
    return {"cells": network.weights.size / 3 + network.repeat}


def test_each_law_gets_a_curve_of_its_means_in_a_colour_of_its_own(ax):
    laws = {"mine": "constant"} | {name: name for name in dl.networks.LAWS}
    table = dl.networks.survey(cells, 3, m=[10, 20], laws=laws, repeats=3, seed=1)
    dl.plot.shared_legend(dl.plot.by_law(ax, table, "m", "cells").figure)
    assert [text.get_text() for text in ax.figure.legends[0].get_texts()] == list(laws)
    points = [container.lines[0] for container in ax.containers]
    assert np.allclose([line.get_xydata() for line in points], [[10, 11], [20, 21]])
    shades = [line.get_color() for line in points]
    assert shades[1:] == [dl.plot.colour(name) for name in dl.networks.LAWS]
    assert len(set(shades)) == len(laws)


def test_a_survey_that_varies_two_things_is_not_averaged_silently(ax):
    table = dl.networks.survey(cells, 3, m=[10, 20], p=[0.2, 0.5], repeats=2, seed=1)
    with pytest.raises(ValueError, match="more than m varies"):
        dl.plot.by_law(ax, table, "m", "cells")
    with pytest.raises(ValueError, match="did you mean 'cells'"):
        dl.plot.by_law(ax, table, "m", "cell")
