import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest

import driftlab as dl

BOTH = {"methods": ["simulate", "exact"], "seed": 1}


def lines(ax):
    return {line.get_label(): line for line in ax.lines}


def test_an_overlay_draws_the_tables_own_numbers():
    table = dl.sweep(lambda n: (dl.RLS(), dl.OneMax(n)), {"n": [40, 5, 10]}, **BOTH)
    ax = dl.plot.overlay(table, x="n", upper=lambda n: n * n, lower={"half": lambda n: n / 2}, log="xy")
    ax.figure.canvas.draw()
    runs, exact = (table[table["method"] == method].sort_values("n") for method in BOTH["methods"])
    points, _, (bars,) = ax.containers[0]
    assert list(points.get_ydata()) == runs["mean"].tolist()
    assert np.array(bars.get_segments())[:, :, 1] == pytest.approx(runs[["low", "high"]].to_numpy())
    assert list(lines(ax)["exact"].get_ydata()) == exact["mean"].tolist()
    assert lines(ax)["exact"].get_color() == dl.plot.colour("RLS")
    assert lines(ax)["upper bound"].get_xydata().tolist() == [[5, 25], [10, 100], [40, 1600]]
    assert lines(ax)["half"].is_dashed()


def test_each_algorithm_keeps_its_colour_and_gets_its_own_bound():
    algorithms = [dl.RLS(), dl.OnePlusOneEA()]
    table = dl.sweep(lambda n, who: (who, dl.OneMax(n)), {"n": [5, 10], "who": algorithms}, **BOTH)
    ax = dl.plot.overlay(table, x="n", upper=lambda n, who: n * len(who.label))
    assert [lines(ax)[one.label].get_color() for one in algorithms] == list(map(dl.plot.colour, algorithms))
    dashed = {line.get_color(): list(line.get_ydata()) for line in ax.lines if line.is_dashed()}
    assert dashed[dl.plot.colour("RLS")] == [15, 30]


def test_unfinished_runs_are_marked_as_a_floor():
    table = dl.sweep(lambda n: (dl.RLS(), dl.OneMax(n)), {"n": [2, 500]}, budget=200, seed=1)
    assert lines(dl.plot.overlay(table, x="n"))["unfinished runs: at least"].get_xydata().tolist() == [
        [500, 200]
    ]


def test_a_table_that_does_not_fit_one_picture_is_refused():
    table = dl.sweep(lambda n, a, b: (dl.RLS(), dl.OneMax(n)), {"n": [2], "a": [1, 2], "b": [1, 2]}, runs=2)
    with pytest.raises(ValueError, match="also varies in 'a' and 'b'"):
        dl.plot.overlay(table, x="n")
    with pytest.raises(ValueError, match="did you mean 'n'"):
        dl.plot.overlay(table, x="nn")


def test_the_paper_style_lasts_for_its_block_and_embeds_real_fonts(tmp_path):
    before = dict(mpl.rcParams)
    with dl.plot.style("paper"):
        figure, ax = plt.subplots()
        dl.plot.simulated(ax, [1, 2], [[1, 2], [3, 4]]).figure.savefig(tmp_path / "figure.pdf")
    assert figure.get_figwidth() < 3.5
    assert b"/Type3" not in (tmp_path / "figure.pdf").read_bytes()
    assert dict(mpl.rcParams) == before
