"""Claims that are not in the catalogue."""

import pytest

import driftlab as dl

TRUE, FALSE = dl.at_most([1, 2], 2), dl.at_most([1, 2], 1.5)


@pytest.mark.parametrize("name", ["Conjecture 1: it is fast", "mine:lemma-2", "perez"])
def test_any_name_will_do(name):
    assert repr(dl.check(name, TRUE, control=FALSE)).startswith(f"{name}: holds")


@pytest.mark.parametrize(
    ("claim", "options", "fault"),
    [
        (FALSE, {"expected": "holds"}, "mine is fails, but the check expects holds"),
        (TRUE, {"expected": "fails", "control": FALSE}, "mine is holds, but the check expects fails"),
        (TRUE, {"expected": "holds", "control": TRUE}, "a control was not rejected"),
        (FALSE, {"expected": "inconclusive", "agreement": FALSE}, "do not confirm"),
    ],
)
def test_an_expectation_is_enforced_under_test_only(monkeypatch, claim, options, fault):
    monkeypatch.delenv("DRIFTLAB_STRICT", raising=False)
    lenient = dl.check("mine", claim, **options)
    assert lenient.expected == options["expected"]
    monkeypatch.setenv("DRIFTLAB_STRICT", "1")
    assert dl.check("mine", claim, **options | {"expected": None}).record == lenient.record
    with pytest.raises(AssertionError, match=fault):
        dl.check("mine", claim, **options)


def test_an_expected_failure_passes_under_test(monkeypatch):
    monkeypatch.setenv("DRIFTLAB_STRICT", "1")
    assert dl.check("mine", FALSE, expected="fails").verdict == "fails"


def test_impossible_expectations_are_refused():
    with pytest.raises(ValueError, match="did you mean 'holds'"):
        dl.check("mine", TRUE, expected="hold")
    with pytest.raises(TypeError, match="claims of your own"):
        dl.check("perez:theorem-2.10", TRUE, expected="holds")
