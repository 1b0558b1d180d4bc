from typing import NamedTuple

import pytest

from driftlab.compiling import kernel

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
