"""Timing, targets, and the C program to compare with."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

REPEATS = 21


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    at_most: float = np.inf
    at_least: float = 0

    @property
    def met(self) -> bool:
        return self.at_least <= self.value <= self.at_most

    def __str__(self) -> str:
        target = (
            f">= {self.at_least}" if self.at_least else f"<= {self.at_most}" if self.at_most < np.inf else ""
        )
        return f"{self.name:76}{self.value:7.2f} {self.unit:3}{target:8}{'' if self.met else 'MISSED'}"


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def in_turn(*measurements: Callable[[], Any], repeats: int = REPEATS) -> Any:
    """A row for each measurement, after a first round that compiles."""
    return np.swapaxes([[measure() for measure in measurements] for _ in range(repeats + 1)][1:], 0, 1)


@contextmanager
def baseline() -> Iterator[Callable[[], Any]]:
    """Builds baseline.c. Its function times OneMax and LeadingOnes: ns per iteration, iterations per run."""
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder, "baseline"), Path(__file__).with_name("baseline.c")
        subprocess.run(
            [os.environ.get("CC", "cc"), "-O3", "-march=native", source, "-lm", "-o", program], check=True
        )
        yield lambda: np.loadtxt(
            subprocess.check_output([program, "0.1"], text=True).splitlines(), usecols=(2, 5)
        )
