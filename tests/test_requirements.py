import ast
import json
import re
import sys
import tomllib
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, packages_distributions, requires, version

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import driftlab as dl
from driftlab.publishing.chapters import book_root, chapters, source_of

PROJECT = tomllib.loads((book_root() / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def imported():
    sources = [path.read_text(encoding="utf-8") for path in (book_root() / "src").rglob("*.py")]
    for chapter in chapters().values():
        sources += [source_of(cell) for cell in chapter.read()["cells"] if cell["cell_type"] == "code"]
    modules = set()
    for node in (node for source in sources for node in ast.walk(ast.parse(source))):
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            modules.add(node.module)
    return {name.partition(".")[0] for name in modules} - {*sys.stdlib_module_names, "driftlab"}


def test_exactly_what_is_imported_is_declared():
    extras = PROJECT["optional-dependencies"]
    declared = {
        Requirement(line).name
        for line in [*PROJECT["dependencies"], *extras["dask"], *extras["marking"], *extras["mnist"]]
    }
    providers = packages_distributions()
    used = {canonicalize_name(name) for module in imported() for name in providers[module]}
    assert used == declared - {"sphinx-mathjax-offline"}  # Sphinx imports that, by its name in _config.yml


def test_the_pinned_versions_are_within_the_bounds():
    lines = (book_root() / "requirements.txt").read_text(encoding="utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    here = {
        canonicalize_name(pin.name): str(pin.specifier)[2:]
        for pin in pins
        if not pin.marker or pin.marker.evaluate()
    }
    for bound in map(Requirement, [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["mnist"]]):
        assert (bound.marker and not bound.marker.evaluate()) or here[bound.name] in bound.specifier


def test_what_the_pinned_packages_need_is_pinned_too():
    """They are installed without their dependencies, and only Python 3.11 brings setuptools along."""
    lines = (book_root() / "requirements.txt").read_text(encoding="utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    needed = set()
    for pin in pins:
        with suppress(PackageNotFoundError):
            if version(pin.name) in pin.specifier:
                needs = map(Requirement, requires(pin.name) or [])
                needed |= {one.name for one in needs if not one.marker or one.marker.evaluate({"extra": ""})}
    assert "numpy" in needed
    assert set(map(canonicalize_name, needed)) <= {canonicalize_name(pin.name) for pin in pins}


def test_without_the_digits_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "mlxtend.data", None)
    with pytest.raises(ModuleNotFoundError, match=re.escape("driftlab[mnist]")):
        dl.networks.digits()


def test_without_the_digits_a_course_has_every_lab_and_says_what_is_missing(package_copy):
    script = "import sys; sys.modules['mlxtend'] = None; import driftlab.__main__"
    course = package_copy.python("-c", script, "course", "--out", "course", "--chapters", "fly-learning")
    assert (course.returncode, "driftlab[mnist]" in course.stdout) == (0, True)
    assert json.loads((package_copy.root / "course/student/fly-learning.ipynb").read_bytes())["cells"]
    rerun = package_copy.python("-c", script, "rerun", "fly-learning")
    assert (rerun.returncode, rerun.stderr.count("\n"), "driftlab[mnist]" in rerun.stderr) == (1, 1, True)


def test_the_citation_and_the_changelog_are_of_this_version():
    assert f"version: {dl.__version__}\n" in (book_root() / "CITATION.cff").read_text(encoding="utf-8")
    assert f"## {dl.__version__}\n" in (book_root() / "CHANGELOG.md").read_text(encoding="utf-8")
