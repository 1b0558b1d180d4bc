"""`self_check`: tells a student whether an answer is right."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np

from driftlab.evidence.verdicts import STRICT


def self_check(answer: Any, test: Callable[[Any], Any], *, wrong: Any, hint: str) -> None:
    """Print "Correct." if `test(answer)` is true throughout, and raise an AssertionError with the hint if not.

    :param answer: the student's answer, or `...` while there is none.
    :param wrong: a plausible mistake. When the book is tested, `test` must reject it, and the empty answer too.
    """
    if os.environ.get(STRICT) == "1":
        for control in (..., wrong):
            if not _fault(control, test):
                raise AssertionError(f"this self-check accepts the wrong answer {control!r}")
    if fault := _fault(answer, test):
        raise AssertionError(f"{fault} Hint: {hint}")
    print("Correct.")


def _fault(answer: Any, test: Callable[[Any], Any]) -> str:
    if answer is ... or answer is None:
        return "There is no answer yet."
    try:
        outcomes = np.asarray(test(answer))
    except (TypeError, ValueError, LookupError, AttributeError) as error:
        return f"The answer does not have the form asked for ({error})."
    return "" if outcomes.size and outcomes.all() else "Not yet."
