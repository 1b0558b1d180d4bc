"""Values that were computed independently of the package."""

import json
import math
from pathlib import Path

import pytest

import driftlab as dl

ENTRIES = json.loads((Path(__file__).parent / "reference-values.json").read_bytes())


def moment(which):
    return lambda chain, entry: chain.fitness_moments([entry.get("t", 0)], start=entry["start"])[which][0]


def after_one_generation(chain, entry):
    """The gains in ones, and their law, from a start such as "10 zeros"."""
    zeros = int(entry["start"].split()[0])
    return chain.states - (chain.states.max() - zeros), chain.distribution([1], start=dl.zeros(zeros))[0]


def drift(chain, entry):
    gains, law = after_one_generation(chain, entry)
    return gains @ law


def improvement_probability(chain, entry):
    gains, law = after_one_generation(chain, entry)
    return law[gains > 0].sum()


OF_A_CHAIN = {
    "expected_runtime": lambda chain, entry: chain.expected_runtime(start=entry["start"]),
    "log10_expected_runtime": lambda chain, entry: chain.log10_expected_runtime(start=entry["start"]),
    "mean_fitness": moment(0),
    "variance_fitness": moment(1),
    "drift": drift,
    "improvement_probability": improvement_probability,
    "absorption_probability": lambda chain, entry: chain.absorption_probability(
        entry["target"], before=entry["before"], start=entry["start"]
    ),
    "mixing_time": lambda chain, entry: chain.mixing_time(lazy=entry["lazy"]),
}


def model_exists(entry):
    return "algorithm" in entry and all(entry[part][0] in dl.__all__ for part in ("algorithm", "landscape"))


def has_chain(entry):
    return (
        model_exists(entry) and entry["quantity"] in OF_A_CHAIN and entry["landscape"][0] != "DynamicBinVal"
    )


def entries(wanted):
    return pytest.mark.parametrize(
        "entry", [one for one in ENTRIES if wanted(one)], ids=lambda one: one["id"]
    )


@entries(has_chain)
def test_chain_meets_the_reference(entry):
    algorithm, landscape = (
        getattr(dl, entry[part][0])(**entry[part][1]) for part in ("algorithm", "landscape")
    )
    value = OF_A_CHAIN[entry["quantity"]](dl.markov_chain(algorithm, landscape), entry)
    assert value == pytest.approx(entry["value"], rel=1e-9, abs=0)


def one_generation(entry, lam):
    landscape = getattr(dl, entry["landscape"][0])(**entry["landscape"][1])
    return dl.generation_law(dl.OneCommaLambdaEA(lam), landscape, zeros=int(entry["start"].split()[0]))


@entries(lambda entry: entry["quantity"] in ("drift", "improvement_probability"))
def test_generation_law_meets_the_reference(entry):
    law = one_generation(entry, **entry["algorithm"][1])
    assert getattr(law, entry["quantity"]) == pytest.approx(entry["value"], rel=1e-9, abs=0)


@entries(lambda entry: entry["quantity"] == "equilibrium_lambda")
def test_equilibrium_meets_the_reference(entry):
    algorithm = dl.SelfAdjustingEA(**entry["algorithm"][1], F=1.5)
    value = algorithm.equilibrium(one_generation(entry, lam=1).improvement_probability)
    assert value == pytest.approx(entry["value"], rel=1e-9, abs=0)


@entries(lambda entry: entry["quantity"] == "log10_p_fix")
def test_fixation_probability_meets_the_reference(entry):
    given = entry["parameters"]
    value = dl.log_fixation_probability(given["delta_f"], N=given["N"], beta=given["beta"]) / math.log(10)
    assert value == pytest.approx(entry["value"], rel=1e-13, abs=0)
