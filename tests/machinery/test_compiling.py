import collections
import os
from typing import NamedTuple

import numba
import numpy as np
import pytest

import driftlab as dl
from driftlab.machinery.compiling import compiled, kernel
from driftlab.machinery.driver import worker_count

RUN = "import driftlab as dl; print(dl.runtimes(dl.RLS(), dl.OneMax(9), start=0, observe='ones')['ones'][0])"
ONEMAX = "src/driftlab/landscapes/unitation.py"
OPTIMUM, EARLIER = "point.tally[0] == self.n", "point.tally[0] == self.n - 2"


def test_compiled_code_is_cached_but_never_outlives_an_edit_to_another_file(package_copy):
    assert package_copy.python("-c", RUN).stdout == "9.0\n"
    assert "data loaded" in package_copy.python("-c", RUN, NUMBA_DEBUG_CACHE="1").stdout
    package_copy.edit(ONEMAX, OPTIMUM, EARLIER)
    assert package_copy.python("-c", RUN).stdout == "7.0\n"


def test_a_process_older_than_an_edit_leaves_nothing_in_the_cache(package_copy):
    edit = f"import pathlib; file = pathlib.Path({ONEMAX!r}); file.write_bytes(file.read_bytes() + b'#')"
    assert package_copy.python("-c", f"import driftlab; {edit}; {RUN}").stdout == "9.0\n"
    assert not list(package_copy.root.rglob("*.nbi"))


def test_it_runs_where_no_folder_is_writable(package_copy):
    blocked = package_copy.root / "src/driftlab/simulation/__pycache__"
    blocked.touch()  # a file where a folder should be stops even root
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "LOCALAPPDATA"], str(blocked))
    assert package_copy.python("-c", RUN, **homes).stdout == "9.0\n"
    assert not list(package_copy.root.rglob("*.nbi"))


def test_a_method_that_clashes_with_another_kernels_is_refused():
    class Clashing(NamedTuple):
        size: int

        def difference(self):
            return 0

    with pytest.raises(TypeError, match="'difference' with a different number of arguments"):
        kernel(Clashing)


def test_numba_still_compiles_kernels_without_reference_counts():
    """The option is private to numba. Were it ignored, only the benchmark would show it."""
    assert compiled(lambda values: values[1:].size)(np.zeros(3)) == 2
    with pytest.raises(Exception, match=r"NRT|allocat|Only accept returning"):
        compiled(lambda values: values.copy().size)(np.zeros(3))


def test_other_peoples_compiled_code_is_left_alone():
    pair = collections.namedtuple("Pair", "value step")(1, 2)
    assert numba.njit(lambda pair: pair.value + pair.step)(pair) == 3
    dl.Custom(lambda bits: bits @ bits, 3)
    with pytest.raises((numba.TypingError, TypeError)):  # as without driftlab
        numba.njit(lambda a: a @ a)(np.arange(3))


@pytest.mark.parametrize(
    ("files", "damage"), [("*.nb?", lambda _: b""), ("*.nbc", lambda whole: whole[:100])]
)
def test_a_damaged_cache_heals(package_copy, files, damage):
    script = "import driftlab as dl; print(dl.MarkovChain([[0, 1], [0, 1]]).distribution([1]).tolist())"
    assert package_copy.python("-c", script.replace("[1]", "range(9)")).returncode == 0
    damaged = [path.write_bytes(damage(path.read_bytes())) for path in package_copy.root.rglob(files)]
    assert damaged
    assert package_copy.python("-c", script).stdout == "[[0.0, 1.0]]\n"
    assert "data loaded" in package_copy.python("-c", script, NUMBA_DEBUG_CACHE="1").stdout


@pytest.mark.parametrize("call", ["dl.runtimes(dl.RLS(), dl.OneMax(9))", "dl.Custom(sum, 3)"])
def test_without_the_compiler_the_error_names_the_switch(package_copy, call):
    result = package_copy.python("-c", f"import driftlab as dl; {call}", NUMBA_DISABLE_JIT="1")
    assert "unset NUMBA_DISABLE_JIT" in result.stderr.splitlines()[-1]


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_threads_keep_to_the_cores_that_the_process_may_use(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {5})
    assert worker_count(None, 100) == 1
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert (worker_count(None, 100), worker_count(3, 100)) == (1, 3)
