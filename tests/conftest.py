import hypothesis
import pytest

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def as_a_reader(monkeypatch):
    """The book's conftest sets these for notebooks, and may have been loaded in this process."""
    monkeypatch.delenv("DRIFTLAB_STRICT", raising=False)
    monkeypatch.delenv("DRIFTLAB_PROGRESS", raising=False)
    monkeypatch.setenv("MPLBACKEND", "agg")
