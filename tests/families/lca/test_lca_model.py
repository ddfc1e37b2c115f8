"""The likelihoods, EM and checks against plain formulas."""

import itertools

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import special, stats

from enumix.errors import InputError
from enumix.families import FAMILIES
from enumix.posterior import blocks


def random_answers(rng, persons, sizes, missing=0.1):
    answers = rng.integers(sizes, size=(persons, len(sizes)))
    return np.where(rng.random(answers.shape) < missing, -1, answers)


def answer_probabilities(model, theta):
    """(draws, classes, rows, items): the probability of each answer given, and 1 where it is missing."""
    answers = model.data.answers
    return np.where(answers < 0, 1.0, theta[..., 1 + model.part.items.bounds[:-1] + answers])


def joined(found, likelihood, field):
    return np.concatenate([getattr(block, field) for block in found if block.likelihood == likelihood])


@settings(derandomize=True, deadline=None, max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    sizes=st.lists(st.integers(2, 5), min_size=1, max_size=30),
    persons=st.integers(1, 150),
    classes=st.integers(1, 5),
    draws=st.sampled_from([1, 16, 37, 300]),
)
def test_the_marginal_likelihood_is_the_plain_formula(model_of, sizes, persons, classes, draws):
    rng = np.random.default_rng(persons)
    counts = rng.integers(1, 4, persons)
    model = model_of(random_answers(rng, persons, sizes), sizes, classes, counts=counts)
    theta = model.draw_prior(rng, draws)

    def joint(theta):
        return np.log(theta[..., :1]) + np.log(answer_probabilities(model, theta)).sum(axis=-1)

    (block,) = model.pointwise(theta)
    assert block.weights.sum() == counts.sum()
    assert len(block.weights) == len(np.unique(model.data.answers, axis=0))
    np.testing.assert_allclose(block.values[model.point], special.logsumexp(joint(theta), axis=1).T, 1e-5, 1e-6)
    np.testing.assert_allclose(block.plug_in[model.point], special.logsumexp(joint(theta.mean(0)), axis=0), 1e-5, 1e-6)
    expected = special.softmax(joint(theta), axis=1).mean(axis=0).T
    np.testing.assert_allclose(model.membership(theta)[model.point], expected, atol=1e-4)


def test_five_hundred_items_do_not_underflow(model_of):
    rng = np.random.default_rng(0)
    model = model_of(random_answers(rng, 30, [6] * 500), [6] * 500, 2)
    theta = model.draw_prior(rng, 1)
    expected = special.logsumexp(np.log(theta[..., :1]) + np.log(answer_probabilities(model, theta)).sum(-1), axis=1)
    assert expected.max() < -750
    np.testing.assert_allclose(next(model.pointwise(theta)).plug_in[model.point], expected[0], 1e-5)


def test_the_conditional_likelihood_draws_a_class_for_each_person(model_of):
    rng = np.random.default_rng(1)
    model = model_of([[0, 2, 1], [1, -1, 0], [0, 0, 0]], [2, 3, 2], 3, counts=[2, 1, 1])
    theta = np.tile(model.draw_prior(rng, 2), (5001, 1, 1))
    found = list(model.pointwise(theta, rng))
    values = joined(found, "conditional", "values")
    chances = answer_probabilities(model, theta[:2])[:, :, [0, 0, 1, 2]]
    within = np.log(chances).sum(axis=-1)
    membership = special.softmax(within + np.log(theta[:2, :, :1]), axis=1)
    for draw, person in np.ndindex(2, 4):
        hits = np.isclose(values[person, draw::2, None], within[draw, :, person], atol=1e-5)
        assert hits.any(axis=1).all()
        assert stats.chisquare(hits.sum(axis=0), 5001 * membership[draw, :, person]).pvalue > 1e-4
    assert abs(np.corrcoef(values[:2, ::2])[0, 1]) < 0.06
    at_mean = np.log((membership[..., None] * chances).sum(axis=1).mean(axis=0)).sum(axis=-1)
    np.testing.assert_allclose(joined(found, "conditional", "plug_in"), at_mean, atol=1e-5)


def test_counts_row_order_and_block_size_change_nothing(model_of, monkeypatch):
    rng = np.random.default_rng(2)
    answers = random_answers(rng, 200, [2, 2, 3])
    patterns, counts = np.unique(answers, axis=0, return_counts=True)
    persons, collapsed = model_of(answers, [2, 2, 3], 2), model_of(patterns[::-1], [2, 2, 3], 2, counts=counts[::-1])
    theta = persons.draw_prior(rng, 50)
    whole = list(persons.pointwise(theta, np.random.default_rng(3)))
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 500)
    pieces = list(collapsed.pointwise(theta, np.random.default_rng(3)))
    assert max(block.values.size for block in pieces) <= 500
    for likelihood, field in set(itertools.product(("marginal", "conditional"), ("values", "weights", "plug_in"))) - {
        ("conditional", "values")
    }:
        first, second = (np.sort(joined(found, likelihood, field), axis=0) for found in (whole, pieces))
        np.testing.assert_array_equal(first, second)


def maximum(model):
    rng = np.random.default_rng(0)
    climbs = sorted((model.maximise(model.start(rng), polish=False) for _ in range(50)), key=lambda climb: -climb[1])
    return max((model.maximise(theta, polish=True) for theta, _ in climbs[:5]), key=lambda climb: climb[1])


@pytest.mark.parametrize("keys", [{}, {"dependent": [["u1", "u2"]]}, {"predictors": ["x"]}], ids=str)
@pytest.mark.parametrize(("persons", "classes"), [(150, 2), (30_000, 5)])
def test_climbs_in_lanes_end_where_single_climbs_do(keys, persons, classes):
    rng, family = np.random.default_rng(0), FAMILIES["lca"]
    population = {
        "n": persons,
        "shares": [1 / classes] * classes,
        "probabilities": rng.dirichlet([0.6] * 3, (classes, 11)).tolist(),
        "missing": 0.1,
        "predictors": {"x": {"logits": list(range(classes))}},
    }
    model = family.model(family.population.parse(population).data_set(1, 1).data, family.analysis.parse(keys), classes)
    starts = model.starts(rng, 21)
    ends, heights = map(np.array, zip(*model.short_climbs(starts), strict=True))
    assert model.climbs_in_lanes
    best = heights.argmax()
    assert heights[best] == pytest.approx(model.weights @ model.log_likelihoods(ends[best]), abs=2e-3)
    alone = [model.maximise(start, polish=False)[1] for start in starts]
    assert np.median(abs(heights - alone)) < 3e-3
    assert [height for _, height in model.short_climbs(starts[17:])] == heights[17:].tolist()


def test_starts_lean_to_many_unusual_persons_where_nearly_everyone_answers_alike(model_of):
    model = model_of(np.eye(21, 20, -1), [2] * 20, 2, counts=[100_000] + [1] * 20)
    higher = model.signature(model.starts(np.random.default_rng(0), 100))
    assert (np.median(higher[:, 0], axis=0) < 0.4).all()
    assert len(set(higher[:, 1].argmax(axis=1)[higher[:, 1].max(axis=1) > 0.75])) > 12


def test_em_recovers_a_table_that_the_model_fits_exactly_boundaries_included(model_of):
    shares, higher = np.array([0.7, 0.3]), np.array([[0.0, 0.2, 0.3, 0.1], [0.8, 1.0, 0.6, 0.9]])
    patterns = np.array(list(itertools.product([0, 1], repeat=4)))
    table = np.where(patterns[:, None], higher, 1 - higher).prod(axis=-1) @ shares
    counts = np.round(1e5 * table[table > 0]).astype(int)
    model = model_of(patterns[table > 0], [2] * 4, 2, counts=counts)
    theta, log_likelihood = maximum(model)
    theta = theta[np.argsort(-theta[:, 0])]
    assert log_likelihood == pytest.approx(counts @ np.log(counts / counts.sum()), abs=1e-3)
    np.testing.assert_allclose(theta[:, 0], shares, atol=1e-3)
    np.testing.assert_allclose(model.signature(theta), higher, atol=1e-3)
    assert np.isfinite(theta).all()


@pytest.mark.parametrize(
    ("sizes", "classes", "verdict"),
    [
        ([2] * 4, 2, "fine"),
        ([2] * 3, 2, "fine"),
        ([2] * 5, 5, "fine"),
        ([2] * 11, 12, "fine"),
        ([3, 2, 2, 3], 4, "fine"),
        ([2] * 70, 3, "fine"),
        ([2] * 4, 3, "flagged"),
        ([5, 5], 2, "flagged"),
        ([2] * 4, 7, "refused"),
        ([2] * 2, 2, "refused"),
    ],
)
def test_identification(model_of, sizes, classes, verdict):
    model = model_of([[0] * len(sizes)], sizes, classes)
    assert (model.unidentified() is not None) == (verdict == "refused")
    flags = model.flags(model.draw_prior(np.random.default_rng(0), 1))
    assert [flag.kind for flag in flags] == ([] if verdict == "fine" else ["not_identified"])


@pytest.mark.parametrize(
    ("answered", "classes", "identified"), [(1, 1, True), (2, 2, False), (3, 2, True), (3, 3, True)]
)
def test_only_items_answered_together_identify_classes(model_of, answered, classes, identified):
    """Pairs show how far apart two classes are, but it takes a third item to show which is the smaller."""
    forms = itertools.combinations(range(6), answered)
    model = model_of([[0 if item in form else -1 for item in range(6)] for form in forms], [2] * 6, classes)
    flags = model.flags(model.draw_prior(np.random.default_rng(0), 1))
    assert [flag.kind for flag in flags] == ([] if identified else ["not_identified"])


def test_priors_that_tell_classes_apart_allow_a_fit_to_too_few_patterns(model_of):
    model = model_of([[0, 0]], [2, 2], 2, {"thresholds": {"mean": [[1, 1], [-1, -1]], "variance": 0.1}})
    assert model.unidentified() is None
    assert "only 3 of the 5" in model.flags(model.draw_prior(np.random.default_rng(0), 1))[0].message


def test_simulated_answers_follow_theta_and_keep_the_gaps(model_of):
    rng = np.random.default_rng(4)
    model = model_of([[0, -1], [1, 2]], [2, 3], 2, counts=[10_000, 30_000])
    cells = np.array([[0.9, 0.1, 0.2, 0.3, 0.5], [0, 1, 0.6, 0, 0.4]])
    data, classes, _ = model.simulate(np.column_stack([[0.3, 0.7], model.part.items.theta(cells, "logit")]), rng)
    assert len(classes) <= 16
    assert data.counts[data.answers[:, 1] < 0].sum() == 10_000
    assert np.average(classes, weights=data.counts) == pytest.approx(0.7, abs=0.01)
    for g in range(2):
        own = data.select((classes == g) & (data.answers[:, 1] >= 0))
        seen = np.concatenate([np.bincount(own.answers[:, item], own.counts, 2) for item in range(2)]) / own.persons
        np.testing.assert_allclose(seen, cells[g], atol=0.02)
    assert model.with_data(data).weights.sum() == 40_000


def test_the_discrepancy_of_one_class_is_the_chi_square_of_independence(model_of):
    table = np.array([[30, 10, 5], [10, 20, 25]])
    model = model_of(list(np.ndindex(2, 3)), [2, 3], 1, counts=table.ravel())
    found = model.discrepancies(model.data, maximum(model)[0])
    assert found["item_pairs"] == found["worst_item_pair"] == pytest.approx(stats.chi2_contingency(table).statistic)


@pytest.mark.parametrize(("link", "cdf"), [("logit", special.expit), ("probit", special.ndtr)])
def test_the_higher_category_has_probability_f_of_minus_the_threshold(model_of, link, cdf):
    model = model_of([[0, 1]], [2, 2], 2, {"thresholds": {"link": link, "mean": 1, "variance": 0.5}})
    assert model.parameters == ("share", "u1=0", "u1=1", "u2=0", "u2=1", "u1$1", "u2$1")
    theta = model.draw_prior(np.random.default_rng(5), 4000)
    np.testing.assert_allclose(theta[..., [2, 4]], cdf(-theta[..., 5:]))
    assert (theta[..., 5:].mean(), theta[..., 5:].var()) == pytest.approx((1, 0.5), abs=0.03)
    np.testing.assert_allclose(model.working(model.report(theta)), theta)


def test_starting_values_carry_over_to_the_rest_of_their_item(model_of):
    model = model_of([[0, 0, 0, 0]], [2, 2, 2, 3], 2)
    theta = model.start(np.random.default_rng(6))
    stated = {"share": [3, 1], "u1=1": [0.9, 0], "u2$1": [1, -2], "u3=0": 0.3, "u3=1": 0.7, "u4=2": 0.5}
    values = dict(zip(model.parameters, model.with_values(theta, stated).T, strict=True))
    expected = {"share": [0.75, 0.25], "u1=0": [0.1, 1], "u2=0": special.expit([1, -2]), "u3$1": special.logit(0.3)}
    for name, value in expected.items():
        np.testing.assert_allclose(values[name], value)
    np.testing.assert_allclose(values["u4=0"] + values["u4=1"], 0.5)
    with pytest.raises(InputError, match="sum to at most 1"):
        model.with_values(theta, {"u1=1": 2.0})
