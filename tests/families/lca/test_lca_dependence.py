"""Dependent items and the trait, against plain formulas and brute-force integration."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, special, stats

from enumix.enumeration.maximum import find_maximum
from enumix.errors import InputError
from enumix.families import FAMILIES
from enumix.families.display import display_of
from enumix.families.informed import from_posterior, with_plain_priors
from enumix.families.lca.pairs import unexplained_pairs
from enumix.families.model import State
from enumix.parts.trait.sampler import CROWD
from enumix.validation.geweke import geweke

LCA = FAMILIES["lca"]
GRID = np.linspace(-9, 9, 1801)
SIZES = [2, 3, 2, 4, 2, 2]
LINKED = {"dependent": [["u2", "u1"], ["u3", "u5"], ["u5", "u4"]]}
MODELS = pytest.mark.parametrize("keys", [LINKED, {"trait": True}], ids=["dependent", "trait"])


def random_answers(persons, sizes, missing=0.2):
    rng = np.random.default_rng(persons)
    return np.where(rng.random((persons, len(sizes))) < missing, -1, rng.integers(sizes, size=(persons, len(sizes))))


def named(model, theta):
    return dict(zip(model.parameters, model.report(theta).T, strict=True))


def given_trait(model, theta, answers):
    """(rows, classes, grid, items): the probability of each answer."""
    values, chances = named(model, theta), []
    for item, size, given in zip(model.data.items, model.part.items.sizes, answers.T, strict=True):
        edge = np.full(model.classes, np.inf)
        cuts = np.array([-edge, *(values[f"{item}${k}"] for k in range(1, size)), edge])
        at_most = special.expit(cuts[..., None] - values[f"{item}_loading"][0] * GRID)
        chances.append(np.concatenate([np.diff(at_most, axis=0), np.ones((1, *at_most.shape[1:]))])[given])
    return np.stack(chances, axis=-1)


def within_class(model, theta, answers):
    """(rows, classes): the probability of each row of answers, from the parameters by name."""
    if model.analysis.trait:
        return given_trait(model, theta, answers).prod(axis=-1) @ stats.norm.pdf(GRID) * (GRID[1] - GRID[0])
    values, result = named(model, theta), np.ones((len(answers), model.classes))
    for members in ([0, 1], [2, 3, 4], [5]):
        for row, own in zip(answers, result, strict=True):
            possible = itertools.product(*([row[j]] if row[j] >= 0 else range(SIZES[j]) for j in members))
            own *= sum(values["&".join(f"u{j + 1}={k}" for j, k in zip(members, ks, strict=True))] for ks in possible)
    return result


@MODELS
def test_the_likelihood_and_the_items_own_probabilities(model_of, keys):
    model, rng = model_of(random_answers(40, SIZES), SIZES, 5, **keys), np.random.default_rng(0)
    theta = model.draw_prior(rng, 3)
    joint = np.log([within_class(model, each, model.data.answers) * each[:, 0] for each in theta])
    np.testing.assert_allclose(model.log_joint(theta[0])[model.point], joint[0], atol=1e-4)
    np.testing.assert_allclose(
        next(model.pointwise(theta)).values[model.point].T, special.logsumexp(joint, 2), atol=1e-4
    )
    single = np.full((1, 6), -1)
    single[0, 3] = 2
    np.testing.assert_allclose(named(model, theta[0])["u4=2"], within_class(model, theta[0], single)[0], atol=1e-5)
    again = model.with_values(model.start(rng), named(model, theta[0]))
    np.testing.assert_allclose(again, theta[0], atol=1e-3)


@pytest.mark.parametrize(
    ("sizes", "loadings"),
    [([2] * 8, 0.3), ([2] * 8, 1.6), ([2] * 6, [10, 10, 1, 1, 1, 1]), ([2] * 40, 3), ([5] * 30, 2.5), ([7] * 4, 6)],
)
def test_the_quadrature_holds_over_a_sample_at_one_class(model_of, sizes, loadings):
    model, rng = model_of(random_answers(100, sizes, 0.05), sizes, 1, trait=True), np.random.default_rng(1)
    stated = {f"u{j + 1}_loading": value for j, value in enumerate(np.full(len(sizes), loadings))}
    theta = model.with_values(model.start(rng), stated | {"u1=0": 0.5})
    model = model.with_data(model.simulate(theta, rng).data)
    exact = np.log(within_class(model, theta, model.data.answers))
    for found in (model.log_joint(theta), next(model.pointwise(np.stack([theta] * 16))).values):
        assert abs(found[model.point] - exact).sum(axis=0).max() < 0.01


@MODELS
def test_the_score_is_the_gradient(model_of, keys):
    model = model_of(random_answers(60, SIZES), SIZES, 2, **keys)
    theta = model.start(np.random.default_rng(2))
    climber = model.climber(theta)
    here, position = climber.log_likelihood(), climber.position()
    numerical = optimize.approx_fprime(position, lambda at: climber.move_to(at)[0], 1e-7)
    height, gradient = climber.move_to(position)
    assert height == pytest.approx(here)
    assert gradient == pytest.approx(numerical, abs=2e-3)


def test_the_conditional_likelihood_draws_the_class_and_the_trait(model_of):
    model, rng = model_of(random_answers(4, SIZES), SIZES, 2, trait=True), np.random.default_rng(3)
    theta = model.draw_prior(rng, 1)[0]
    (block,) = (block for block in model.pointwise(np.stack([theta] * 8000), rng) if block.likelihood == "conditional")
    chances = given_trait(model, theta, model.data.answers)
    posterior = chances.prod(axis=-1) * stats.norm.pdf(GRID) * theta[:, :1]
    posterior /= posterior.sum(axis=(1, 2), keepdims=True)
    logs = np.log(np.maximum(chances, 1e-300)).sum(axis=-1)
    for power in (1, 2):
        drawn = block.values.astype(float) ** power
        gap = drawn.mean(axis=1) - (posterior * logs**power).sum(axis=(1, 2))
        assert (abs(gap) < 4 * drawn.std(axis=1) / 8000**0.5).all()
    assert block.plug_in == pytest.approx(np.log(np.einsum("pgn,pgnj->pj", posterior, chances)).sum(axis=1), abs=1e-4)


@MODELS
@pytest.mark.parametrize("rows", [1, 60_000])
def test_persons_and_crowds_are_simulated_from_the_model(model_of, keys, rows):
    priors = {"thresholds": {"variance": 1}} if "trait" in keys else {"probabilities": {"concentration": 10}}
    model = model_of([[0, 0, 0, -1, 0, 0]] * rows, SIZES, 2, priors, [60_000 // rows] * rows, **keys)
    theta = model.draw_prior(rng := np.random.default_rng(4), 1)[0]
    simulated = model.with_data(model.simulate(theta, rng).data)
    expected = 60_000 * within_class(model, theta, simulated.part.data.answers) @ theta[:, 0]
    assert stats.chi2.sf(((simulated.weights - expected) ** 2 / expected).sum(), 47) > 1e-3
    assert simulated.discrepancies(simulated.data, theta)["worst_item_pair"] < 20


def test_a_dependent_pair_at_one_class_is_its_table(model_of):
    table = np.array([[50, 10], [15, 25]])
    answers = [[*cell, other] for cell in np.ndindex(2, 2) for other in (0, 1)]
    plain = model_of(answers, [2] * 3, 1, counts=table.repeat(2))
    worst = unexplained_pairs(plain, find_maximum(plain, 1, 2).theta)[0]
    test = stats.chi2_contingency(2 * table, correction=False)
    assert worst == (("u1", "u2"), pytest.approx(test.statistic), 1, pytest.approx(test.pvalue))
    model = model_of(answers, [2] * 3, 1, counts=table.repeat(2), dependent=[worst.items])
    theta = find_maximum(model, 1, 2).theta
    values = named(model, theta)
    assert model.free_parameters == 4
    assert (values["u1=1&u2=0"], values["u1=1"]) == pytest.approx((0.15, 0.4))
    assert values["u1_u2_association"] == pytest.approx((test.statistic / 200) ** 0.5)
    assert [pair.p_value for pair in unexplained_pairs(model, theta)] == pytest.approx([1, 1], abs=1e-3)


def test_the_traits_of_crowds_give_the_posterior_of_a_large_sample():
    """There, the deviance lies above its least value by a chi-square variable."""
    source = {"n": 30_000, "shares": [1], "probabilities": [[0.3, [0.2, 0.3, 0.5], 0.6, 0.5]], "loadings": 1.3}
    model = LCA.model(LCA.population.parse(source).data_set(1, 1).data, LCA.analysis.parse({"trait": True}), 1)
    top = find_maximum(model, 0, 1)
    theta = model.gibbs(np.random.default_rng(0), State(top.theta), 100, 300, 20)[0]
    excess = [2 * (top.log_likelihood - model.weights @ model.log_likelihoods(draw)) for draw in theta]
    assert model.weights.min() < CROWD < model.weights.max()
    assert np.mean(excess) == pytest.approx(9, abs=4 * np.sqrt(2 * 9 / 300))


def test_the_sweep_keeps_the_joint_distribution_with_many_steep_items(model_of):
    """More items than lanes, and so many nodes that each person's sum leaves some out."""
    sizes, priors = [2, 3] * 9, {"thresholds": {"variance": 2}, "loadings": {"mean": 3.5, "variance": 0.5}}
    model, rng = model_of(random_answers(30, sizes), sizes, 2, priors, trait=True), np.random.default_rng(0)
    assert geweke(model, rng, 400).passed


def test_twin_items_stop_at_the_limit_of_a_loading_and_are_flagged(model_of):
    answers = random_answers(300, [2] * 5, 0)
    answers[:, 1] = answers[:, 0]
    model = model_of(answers, [2] * 5, 1, trait=True)
    (flag,) = model.flags(find_maximum(model, 1, 2).theta[None])
    assert "u1 and u2 reach their limit" in flag.message


@pytest.mark.parametrize(
    ("sizes", "classes", "keys", "verdict"),
    [
        ([2] * 3, 1, {"trait": True}, "fine"),
        ([2] * 3, 2, {"trait": True}, "refused"),
        ([2] * 6, 4, {"trait": True}, "fine"),
        ([3] * 5, 3, {"trait": True}, "fine"),
        ([2] * 4, 2, {"dependent": [["u1", "u2"]]}, "fine"),
        ([2] * 4, 2, {"dependent": [["u1", "u2"], ["u3", "u4"]]}, "flagged"),
    ],
)
def test_identification(model_of, sizes, classes, keys, verdict):
    model = model_of([[0] * len(sizes)], sizes, classes, **keys)
    assert (model.unidentified() is not None) == (verdict == "refused")
    assert bool(model.flags(model.draw_prior(np.random.default_rng(0), 1))) == (verdict != "fine")


@pytest.mark.parametrize(
    ("sizes", "keys", "message"),
    [
        ([2] * 4, {"dependent": [["u1", "U2"]]}, "did you mean `u2`"),
        ([2] * 4, {"dependent": [["u1", "u1"]]}, "one item twice"),
        ([2] * 4, {"dependent": [["u1"]]}, "dependent"),
        ([11] * 4, {"dependent": [["u1", "u2"], ["u2", "u3"]]}, "1,331 combinations"),
        ([2] * 4, {"dependent": [["u1", "u2"]], "trait": True}, "cannot be combined"),
        ([2] * 4, {"dependent": [["u1", "u2"]], "priors": {"thresholds": {"variance": 1}}}, "does not go with"),
        ([2] * 2, {"trait": True}, "from 3 to 150 items"),
        ([2] * 4, {"priors": {"loadings": {"variance": 1}}}, "needs `trait: true`"),
        ([2] * 4, {"trait": True, "priors": {"probabilities": {"concentration": 1}}}, "with a trait"),
        ([2] * 4, {"trait": True, "priors": {"thresholds": {"variance": 1e10}}}, "at most 400"),
    ],
)
def test_what_cannot_be_fitted_is_refused(model_of, sizes, keys, message):
    with pytest.raises(InputError, match=message):
        model_of([[0] * len(sizes)], sizes, 2, **keys)


def test_a_trait_needs_ordered_categories(model_of):
    data = replace(model_of([[0] * 3], [2, 3, 3], 1).data, unordered=("u1", "u2"))
    with pytest.raises(InputError, match="those of u2 are words"):
        LCA.model(data, LCA.analysis(trait=True), 1)


def population(**keys):
    table = [[0.8, [0.2, 0.3, 0.5], 0.7, 0.6, 0.9], [0.3, [0.6, 0.3, 0.1], 0.2, 0.1, 0.4]]
    return LCA.population.parse({"n": 30_000, "shares": [0.6, 0.4], "probabilities": table} | keys)


@pytest.mark.parametrize(
    "keys", [{"dependent": [{"items": ["u2", "u4"], "odds_ratio": [4, 0.5]}]}, {"loadings": [-1, -1, 0.5, -1.5, -1]}]
)
def test_a_population_has_its_truth_and_a_plan_gives_it_back(keys):
    source, planning = population(**keys), LCA.module("planning")
    model = LCA.model(source.data_set(1, 1).data, LCA.analysis.parse(planning.right_analysis(source)), 2)
    truth = source.truth(model)
    expected = 30_000 * np.exp(model.log_joint(truth)).sum(axis=1)
    assert stats.chi2.sf(((model.weights - expected) ** 2 / expected).sum(), 47) > 1e-3
    np.testing.assert_allclose(model.completed(truth), truth, atol=1e-9)
    again = population(**{"probabilities": None} | planning.fitted_population(model, truth))
    np.testing.assert_allclose(again.truth(model), truth, atol=1e-5)
    if "dependent" in keys:
        values = named(model, truth)
        odds = [values[f"u2={k}&u4=1"] / values[f"u2={k}&u4=0"] for k in range(3)]
        assert odds[2] / odds[1] == pytest.approx([4, 0.5])
        assert values["u4=1"] == pytest.approx([0.6, 0.1])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"loadings": [1, 2]}, "one per item, 5"),
        ({"dependent": [{"items": ["u1", "u9"], "odds_ratio": 2}]}, "`u9` is none of the items"),
        ({"dependent": [{"items": ["u3", "u1"], "odds_ratio": 2}]}, "population's order"),
        ({"dependent": [{"items": ["u1", "u2"], "table": [[1, 2], [1, 2]]}]}, "each of 6 numbers"),
        ({"dependent": [{"items": ["u1", "u2"], "odds_ratio": 2}], "loadings": 1}, "not both"),
    ],
)
def test_malformed_dependence_in_a_population_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        population(**keys)


@MODELS
def test_priors_from_a_fit_and_for_a_sensitivity_analysis_can_be_fitted(model_of, keys):
    model = model_of(random_answers(40, SIZES), SIZES, 2, **keys)
    blocks = [variant.priors for variant in LCA.module("prior_variants").variants(model, {})]
    blocks += [model.priors, from_posterior(model, model.draw_prior(np.random.default_rng(0), 50), 2)]
    resolved = [repr(model_of(model.data.answers, SIZES, 2, block, **keys).priors) for block in blocks]
    assert resolved[-2] == repr(model.priors)
    assert len(set(resolved)) == len(blocks) - 1  # the default set is among them twice


def test_informative_priors_keep_the_association():
    source = population(dependent=[{"items": ["u1", "u3"], "odds_ratio": 20}])
    data, block = source.data_set(1, 1).data, {"dependent": [["u1", "u3"]]}
    block = with_plain_priors(block | {"priors": {"from_truth": {"worth": 1e5}}}, source, [2])
    model = LCA.model(data, LCA.analysis.parse(block), 2)
    truth = source.truth(model)
    for _ in range(2):
        theta = model.draw_prior(np.random.default_rng(0), 100)
        np.testing.assert_allclose(theta.mean(axis=0)[:, -5:], truth[:, -5:], atol=0.005)
        model = LCA.model(data, LCA.analysis.parse(block | {"priors": from_posterior(model, theta, 1)}), 2)
    assert LCA.module("planning").fitted_analysis(model)["priors"] == model.analysis.plain()["priors"]


def test_a_failed_check_offers_only_what_the_model_lacks(model_of):
    def remedy(check, **keys):
        model = model_of(random_answers(40, SIZES), SIZES, 1, **keys)
        return display_of(model).remedy(check, model.start(np.random.default_rng(0))[None])

    assert "(`trait: true`)" in remedy("item_pairs")
    assert "`trait: true`, in place of `dependent`" in remedy("item_pairs", **LINKED)
    assert "more than one trait" in remedy("item_pairs", trait=True)
    assert remedy("worst_item_pair", trait=True).endswith("]]`, in place of the trait.")


def test_words_in_no_order_are_not_drawn_as_a_scale(model_of):
    data = replace(model_of([[0, 2, 1], [1, 2, 0]], [2, 3, 3], 1).data, unordered=("u1", "u2"))
    display = display_of(model := LCA.model(data, LCA.analysis(), 1))
    theta = model.draw_prior(np.random.default_rng(0), 5)
    assert display.curves(theta).ticks == ("u1 = 0", "u2 = 2", "u3 = 0")
