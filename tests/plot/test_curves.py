import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy.stats import binomtest

import driftlab as dl


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_a_fixed_target_curve_follows_the_coupon_collector():
    n, runs = 20, 4000
    result = dl.improvements(dl.RLS(), dl.OneMax(n), start="zeros", runs=runs, seed=1)
    ax = dl.plot.fixed_target(result, unit="iterations")
    targets, means = ax.lines[0].get_data()
    chances = (n - np.arange(n)) / n
    errors = np.sqrt(np.cumsum((1 - chances) / chances**2) / runs)
    assert targets.tolist() == list(range(n + 1))
    assert (np.abs(means[1:] - np.cumsum(1 / chances)) <= 4 * errors).all()
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(
        result.runtimes.interval()[1]
    )
    assert (legend(ax), ax.lines[0].get_color()) == (["RLS"], dl.plot.colour("RLS"))


def test_no_mean_is_drawn_where_a_run_fell_short():
    result = dl.improvements(dl.RLS(), dl.OneMax(20), budget=60, seed=1)
    ax = dl.plot.fixed_target(result, targets=[5, 20, 21])
    runs = result.runtimes
    assert ax.lines[0].get_xdata().tolist() == [5]
    assert ax.lines[1].get_xydata().tolist() == [[20, runs.evaluations.sum() / runs.finished.sum()]]
    assert "ERT" in legend(ax)[1]


def test_a_survival_curve_stops_where_runs_were_cut_off():
    runs = dl.runtimes(dl.RLS(), dl.OneMax(20), budget=60, seed=1)
    ax = dl.plot.survival(runs)
    times, shares = ax.lines[0].get_data()
    assert shares == pytest.approx([np.mean(~runs.finished | (runs.iterations > t)) for t in times])
    assert ax.lines[1].get_xydata().tolist() == [[60, shares[-1]]]
    band = ax.collections[0].get_paths()[0].vertices
    assert band[:, 1].min() == pytest.approx(binomtest(int((~runs.finished).sum()), 100).proportion_ci().low)
    assert dl.plot.survival(runs, unit="evaluations").lines[0].get_xdata()[-1] == 61


def test_stuck_runs_survive_for_ever():
    runs = dl.runtimes(dl.RLS(), dl.Unitation([1, 0, 2]), seed=1)
    times, shares = dl.plot.survival(runs).lines[0].get_data()
    assert times[-1] > runs.iterations.max()
    assert shares[-1] == np.mean(runs.status == "stuck") > 0


def test_many_sampled_runtimes_are_thinned_but_keep_their_tail():
    ax = dl.plot.survival({"$5 or $6": np.arange(1.0, 10**6 + 1), "few": [2, np.inf]}, log="y")
    times, shares = ax.lines[0].get_data()
    assert times.size < 3000
    assert shares == pytest.approx(1 - times / 10**6)
    assert times[-3:].tolist() == [10**6 - 2, 10**6 - 1, 10**6]
    assert legend(ax) == [r"\$5 or \$6", "few"]


def test_curves_of_one_algorithm_get_distinct_names_and_colours():
    ax = dl.plot.survival([dl.runtimes(dl.RLS(), dl.OneMax(n), seed=1) for n in (5, 6)])
    assert legend(ax) == ["OneMax(n=5)", "OneMax(n=6)"]
    assert ax.lines[0].get_color() != ax.lines[1].get_color()


def test_bad_input_is_refused_before_a_figure_is_made():
    runs = dl.runtimes(dl.RLS(), dl.OneMax(5), seed=1)
    for draw, message in [
        (lambda: dl.plot.fixed_target(runs), r"must be like improvements\("),
        (lambda: dl.plot.survival([]), "no runs"),
        (lambda: dl.plot.survival([1, np.nan]), "nan at index 1"),
        (lambda: dl.plot.survival([-1]), "from 0 on"),
        (lambda: dl.plot.survival(runs, unit="evals"), "did you mean 'evaluations'"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            draw()
    assert not plt.get_fignums()
