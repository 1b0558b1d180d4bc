import numpy as np
import pytest

import driftlab as dl


def root_of_two(answer, wrong=2):
    dl.self_check(answer, lambda x: np.isclose(x**2, 2), wrong=wrong, hint="Square it.")


def test_a_right_answer_is_confirmed(capsys):
    root_of_two(np.sqrt(2))
    assert capsys.readouterr().out == "Correct.\n"


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (..., "no answer yet"),
        (None, "no answer yet"),
        (1.5, "Not yet"),
        (np.nan, "Not yet"),
        (np.array([]), "Not yet"),
        (np.array([np.sqrt(2), 1]), "Not yet"),
        ("1.41", "form asked for"),
    ],
)
def test_anything_else_gets_the_hint(answer, message):
    with pytest.raises(AssertionError, match=f"{message}.*Hint: Square it"):
        root_of_two(answer)


def test_under_test_a_check_that_accepts_its_mistake_fails(monkeypatch):
    monkeypatch.setenv("DRIFTLAB_STRICT", "1")
    root_of_two(np.sqrt(2))
    with pytest.raises(AssertionError, match="accepts the wrong answer"):
        root_of_two(np.sqrt(2), wrong=-np.sqrt(2))
