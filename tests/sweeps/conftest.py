import time

import pytest

from driftlab.sweeps.tasks import Task


@pytest.fixture
def computed(monkeypatch):
    """The cell and method of every task that this process computes."""
    seen, measure = [], Task.measure

    def watched(task):
        seen.append((*task.cell.values(), task.method))
        return measure(task)

    monkeypatch.setattr(Task, "measure", watched)
    return seen


@pytest.fixture
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 300
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    return wait
