import iohinspector
import numpy as np
import pytest

import driftlab as dl

pytestmark = pytest.mark.filterwarnings("error:Failed to:UserWarning")  # how iohinspector skips a bad file


def noted(algorithm, landscape, **options):
    return dl.improvements(algorithm, landscape, **{"runs": 20, "seed": 1} | options)


def read_back(results, folder):
    manager = iohinspector.DataManager()
    manager.add_folder(str(dl.export_iohanalyzer(results, folder)))
    return manager


def test_iohinspector_reads_every_run_as_it_was(tmp_path):
    weights = dl.generator(1).normal(size=30) * 10.0 ** np.arange(-20, 10)
    results = [
        noted(algorithm, landscape, budget=60)
        for algorithm in (dl.RLS(), dl.OneCommaLambdaRLS(2))
        for landscape in (dl.OneMax(3), dl.OneMax(20), dl.Linear(weights))
    ]
    manager = read_back(results, tmp_path)
    assert manager.n_runs == 6 * 20
    assert all(function.maximization for function in manager.functions)
    lines = manager.load(monotonic=False, include_meta_data=True).to_pandas()
    for result in results:
        runs, ours = result.runtimes, result.to_frame()
        theirs = lines[
            (lines["algorithm_name"] == repr(runs.algorithm)) & (lines["dimension"] == runs.landscape.n)
        ]
        theirs = theirs.sort_values(["run_id", "evaluations"])
        records = theirs.drop_duplicates(["run_id", "raw_y"])
        assert (records["run_id"] - 1).tolist() == ours["run"].tolist()
        assert records["evaluations"].tolist() == ours["evaluations"].tolist()
        assert records["raw_y"].tolist() == ours["fitness"].tolist()
        last = theirs.groupby("run_id").last()
        assert last["evaluations"].tolist() == last["evals"].tolist() == runs.evaluations.tolist()
        assert last["best_y"].tolist() == ours.groupby("run")["fitness"].max().tolist()


def test_iohinspector_and_the_plot_agree_on_the_expected_running_time(tmp_path):
    result = noted(dl.RLS(), dl.OneMax(49), start="zeros", budget=200)
    assert 0 < result.runtimes.finished.sum() < 20
    lines = read_back(result, tmp_path).load(monotonic=False, include_meta_data=True)
    theirs = iohinspector.metrics.aggregate_running_time(lines, maximization=True, scale_f_log=False)
    means, with_restarts, _ = dl.plot.fixed_target(result, targets=theirs["raw_y"]).lines
    assert [*means.get_ydata(), *with_restarts.get_ydata()] == pytest.approx(theirs["ERT"].tolist())


def test_a_population_begins_with_its_first_member(tmp_path):
    result = noted(dl.MuPlusOneEA(8), dl.OneMax(30), runs=500, budget=0)
    lines = read_back(result, tmp_path).load(monotonic=False).to_pandas()
    first, last = (lines[lines["evaluations"] == count]["raw_y"].to_numpy() for count in (1, 8))
    assert last.tolist() == result.to_frame()["fitness"].tolist()
    assert abs(first.mean() - 15) < 4 * np.sqrt(30 / 4 / 500)
    assert (first <= last).all()


def test_functions_are_told_apart_by_all_but_their_size(tmp_path):
    twins = [dl.Unitation([*range(200), top]) for top in (200, 201)]  # they print alike
    landscapes = [dl.OneMax(8), dl.LeadingOnes(8), dl.Jump(8, 2), dl.Jump(9, 2), dl.Jump(8, 3), *twins]
    results = [noted(dl.RLS(), landscape, runs=1) for landscape in landscapes]
    overview = read_back(results, tmp_path / "all").overview
    ids = dict(overview.select("function_name", "function_id").rows())
    assert len(set(ids.values())) == 6
    assert (ids["OneMax"], ids["LeadingOnes"]) == (1, 2)
    assert sorted(overview.filter(function_name="Jump(k=2)")["dimension"]) == [8, 9]
    assert read_back(results[4], tmp_path / "one").overview["function_id"].to_list() == [ids["Jump(k=3)"]]


def test_names_stay_text(tmp_path):
    names = ["../up", "..\\up", '(1,λ) "EA".dat\n', "x" * 300]
    manager = read_back(dict.fromkeys(names, noted(dl.RLS(), dl.OneMax(5))), tmp_path / "runs")
    assert set(manager.load(include_meta_data=True)["algorithm_name"]) == set(names)
    assert [path.name for path in tmp_path.iterdir()] == ["runs"]


def test_a_refused_export_writes_nothing(tmp_path):
    good = noted(dl.RLS(), dl.OneMax(5))
    for results, message in [
        (good.runtimes, r"must be like improvements\("),
        ([], "no runs"),
        ({"empty": []}, "no runs"),
        ([good, good], "two results on one landscape"),
        ([good, noted(dl.RLS(), dl.ThreeState(1, 2), start="11")], "feasible start"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            dl.export_iohanalyzer(results, tmp_path / "runs")
        assert not list(tmp_path.iterdir())
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(FileExistsError, match="name a new one"):
        dl.export_iohanalyzer(good, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
