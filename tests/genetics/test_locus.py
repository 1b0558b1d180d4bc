import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import assert_follows_law

import driftlab as dl
from driftlab.genetics import Diploid, Haploid

REFERENCE = json.loads((Path(__file__).parents[1] / "reference-values.json").read_bytes())
MODELS = [
    Haploid(12, [1, 1.4], mutation_rate=0.05, back_rate=0.15),
    Haploid(60, [1, 0.9]),
    Diploid(6, [1, 1.9, 0.5], mutation_rate=0.02),
    Diploid(40, [1, 1, 1.5], back_rate=0.1),
    Diploid(5, [1, 1, 0], mutation_rate=0.3),
]
rates = st.sampled_from([0, 1]) | st.floats(0, 1)
weights = st.just(0) | st.floats(1e-300, 1e300)
loci = st.builds(
    lambda fitness, N, u, v: (Haploid, Diploid)[len(fitness) - 2](N, fitness, mutation_rate=u, back_rate=v),
    st.lists(weights, min_size=2, max_size=3).filter(any),
    st.integers(1, 30),
    rates,
    rates,
)


def entries(prefix):
    chosen = [entry for entry in REFERENCE if entry.get("model", "").startswith(prefix)]
    assert len(chosen) == 3
    return pytest.mark.parametrize("entry", chosen, ids=lambda entry: entry["id"])


@entries("Wright-Fisher")
def test_the_chain_meets_the_reference(entry):
    N, s = entry["parameters"]["N"], entry["parameters"]["s"]
    chance = Haploid(N, [1, 1 + s]).markov_chain().absorption_probability(N, start=1)
    assert chance == pytest.approx(entry["value"], rel=1e-9, abs=0)


@entries("Kimura")
def test_kimuras_formula_meets_the_reference(entry):
    chance = dl.fixation_probability(entry["parameters"]["s"], N=entry["parameters"]["N"], beta=1)
    assert chance == pytest.approx(entry["value"], rel=1e-9, abs=0)


def plain_generation(model, copies, runs, rng):
    """Each new gene comes from an individual made of random genes, who survived by its fitness."""
    made = rng.random((8 * runs * model.genes, model.ploidy)) < copies / model.genes
    survivors = made[rng.random(len(made)) * model.fitness.max() < model.fitness[made.sum(axis=1)]]
    genes = survivors[: runs * model.genes, 0].reshape(runs, model.genes)
    return (genes ^ (rng.random(genes.shape) < np.where(genes, model.back_rate, model.mutation_rate))).sum(1)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_row_of_the_chain_is_a_generation_of_individuals(model):
    start = model.genes // 3
    copies = plain_generation(model, start, 200_000 // model.genes, np.random.default_rng(1))
    assert_follows_law(copies, model.markov_chain().transition_matrix()[start])


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_runs_follow_the_chain(model):
    times, start = [9, 1, 0, 1, 40], model.genes // 3
    paths = model.trajectories(times=times, start=start, runs=40_000, seed=1)
    for copies, law in zip(
        paths.copies.T, model.markov_chain().distribution(times, start=start), strict=True
    ):
        assert_follows_law(copies, law)
    assert (paths.frequencies[:, 2] == start / model.genes).all()


@pytest.mark.parametrize("model", MODELS[:3], ids=repr)
def test_fates_and_their_times_follow_the_chain(model):
    fates, chain = model.fates(start=2, runs=40_000, seed=1), model.markov_chain()
    chance = chain.absorption_probability(model.genes, before=0, start=2)
    assert_follows_law(fates.fixed.astype(int), np.array([1 - chance, chance]))
    law = chain.runtime_distribution(range(2000), start=2, until=[0, model.genes]).pmf
    assert_follows_law(fates.generations, law)


def test_fates_are_the_ends_of_the_trajectories():
    model = Diploid(1000)
    fates = model.fates(start=1000, runs=20, budget=2500, seed=1)
    copies = model.trajectories(times=range(2501), start=1000, runs=20, seed=1).copies
    assert set(fates.status) == {"fixed", "lost", "budget"}
    assert (fates.generations == (copies[:, :-1] % 2000 != 0).sum(axis=1)).all()
    assert ((fates.status == "fixed") == (copies[:, -1] == 2000)).all()
    with pytest.raises(ValueError, match=f"{(fates.status == 'budget').sum()} of 20 runs .* larger budget"):
        fates.fixed  # noqa: B018


def test_a_fixation_too_rare_for_a_float_keeps_its_logarithm():
    """With two haploids, the mutant fixes if it mothers both offspring before the other does."""
    chain = Haploid(2, [1, 1e-200]).markov_chain()
    assert chain.log10_absorption_probability(2, start=1) == pytest.approx(-400, abs=1e-9)
    chain = Haploid(2, [1e-200, 1]).markov_chain()
    assert chain.log10_absorption_probability(0, start=1) == pytest.approx(-400, abs=1e-9)


def test_a_huge_population_follows_the_classical_recursions():
    """A recessive lethal falls as p / (1 + t p), and a haploid's odds grow geometrically."""
    t = np.arange(20)
    lethal = Diploid(10**12, [1, 1, 0]).trajectories(times=t, start=10**12, runs=1, seed=1)
    assert lethal.frequencies[0] == pytest.approx(0.5 / (1 + 0.5 * t), abs=2e-5)
    sweep = Haploid(10**12, [1, 1.2]).trajectories(times=t, start=10**11, runs=1, seed=1)
    assert sweep.frequencies[0] == pytest.approx(1.2**t / (9 + 1.2**t), abs=2e-5)


def test_mean_fitness_and_next_frequency_by_hand():
    model = Diploid(9, [1, 2, 4], mutation_rate=0.1, back_rate=0.5)
    assert model.mean_fitness([0, 0.5, 1]).tolist() == [1, 2.25, 4]
    assert model.next_frequency(0.5) == pytest.approx(2 / 3 * 0.5 + 1 / 3 * 0.1)
    assert model.markov_chain().fitness[9] == 2.25


@settings(derandomize=True, deadline=None, max_examples=150)
@given(loci, st.floats(0, 1))
def test_any_locus_has_a_mirror_image_and_runs_that_its_chain_allows(model, share):
    mirror = type(model)(
        model.N, model.fitness[::-1], mutation_rate=model.back_rate, back_rate=model.mutation_rate
    )
    matrix, start = model.markov_chain().transition_matrix(), round(share * model.genes)
    assert matrix == pytest.approx(mirror.markov_chain().transition_matrix()[::-1, ::-1], abs=1e-12)
    assert matrix[start] @ np.linspace(0, 1, len(matrix)) == pytest.approx(
        model.next_frequency(start / model.genes), abs=1e-12
    )
    after = model.trajectories(times=1, start=start, runs=20, seed=1, workers=1).copies
    assert (matrix[start, after] > 1e-12).all()


@pytest.mark.parametrize(
    ("typed", "error", "message"),
    [
        ("Haploid(0)", ValueError, "N must be at least 1"),
        ("Haploid(1e13)", ValueError, "N must be at most"),
        ("Haploid(10, 0.1)", ValueError, "fitness must be a flat list"),
        ("Diploid(10, [1, 1.1])", ValueError, "fitness must list 3 values"),
        ("Haploid(10, [1, -0.1])", ValueError, "negative"),
        ("Diploid(10, [0, 0, 0])", ValueError, "nor all 0"),
        ("Haploid(10, mutation_rate=2)", ValueError, "mutation_rate .* at most 1"),
        ("Haploid(10, back_rate='0.1')", TypeError, "back_rate must be a number"),
        ("Haploid(10).next_frequency([0.5, 3])", ValueError, "p is a frequency"),
        ("Diploid(10**6).markov_chain()", ValueError, "5,791; simulate"),
        ("Diploid(10).fates(start=21)", ValueError, "start must be at most 20"),
        ("Diploid(10).fates(start=0.5)", ValueError, "out of 20; 0.5 is a frequency"),
        ("Diploid(10).fates(budget=-1)", ValueError, "budget"),
        ("Diploid(10).fates(runs=10**10)", ValueError, "memory"),
        ("Diploid(10).trajectories(times=range(10**4), runs=10**6)", ValueError, "memory"),
        ("Diploid(10).trajectories(times=[1.5])", ValueError, "each of times"),
    ],
)
def test_bad_arguments_are_refused(typed, error, message):
    with pytest.raises(error, match=message):
        eval(typed, vars(dl.genetics))
