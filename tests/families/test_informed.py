"""Priors against the truth, and priors from an earlier fit."""

from dataclasses import replace

import numpy as np
import pytest

from enumix.errors import InputError
from enumix.families import FAMILIES
from enumix.families.case import cases
from enumix.families.informed import from_posterior, with_plain_priors
from enumix.families.model import State
from enumix.settings import parse_yaml, to_yaml
from enumix.study.design import parse_study

LCA = {"family": "lca", "n": 400, "shares": [0.7, 0.2, 0.1], "thresholds": {"values": [[2, 2], [-2, 2], [-2, -1]]}}
MIXED = {
    "family": "lca",
    "n": 600,
    "shares": [0.6, 0.4],
    "probabilities": [[0.1, 0.2, 0.1, [0.7, 0.2, 0.1]], [0.9, 0.8, 0.85, [0.1, 0.3, 0.6]]],
}
GROWTH = {
    "family": "growth",
    "n": 400,
    "shares": [0.6, 0.4],
    "times": [0, 1, 2, 3],
    "means": [[1, 0], [5, 1]],
    "covariance": [[0.5, 0.1], [0.1, 0.2]],
    "residual_variance": 0.2,
}


def population(values):
    return FAMILIES[values["family"]].population.parse(values)


def resolved(values, priors, classes, **analysis):
    return with_plain_priors({"priors": priors} | analysis, population(values), [classes])["priors"]["by_classes"][
        classes
    ]


@pytest.mark.parametrize(("kind", "variance", "total"), [("weak", 1, 20), ("informative", 0.1, 200)])
def test_accurate_priors_are_centred_on_the_truth(kind, variance, total):
    assert resolved(LCA, {"from_truth": kind}, 3) == {
        "shares": {"concentration": pytest.approx([0.7 * total, 0.2 * total, 0.1 * total])},
        "thresholds": {"link": "logit", "mean": LCA["thresholds"]["values"], "variance": [[variance] * 2] * 3},
    }


def test_inaccurate_priors_lie_three_of_their_deviations_away():
    priors = resolved(LCA, {"from_truth": "inaccurate"}, 3)
    np.testing.assert_allclose(
        np.subtract(priors["thresholds"]["mean"], LCA["thresholds"]["values"]), 3 * 0.1**0.5, 1e-6
    )
    first, second, third = np.array(priors["shares"]["concentration"]) / 200
    assert (first / second, first + second + third) == pytest.approx((3.5, 1))
    assert third == pytest.approx(0.1 + 3 * (0.1 * 0.9 / 201) ** 0.5)


def test_every_number_can_be_stated():
    recipe = {"variance": [0.25, 0.01], "shift": -2, "sample_size": 50, "shares": [0.2, 0.8]}
    assert resolved(GROWTH, {"from_truth": recipe}, 2) == {
        "shares": {"concentration": [10, 40]},
        "means": {"mean": [[0, -0.2], [4, 0.8]], "variance": [[0.25, 0.01]] * 2},
    }


def test_a_growth_prior_is_worth_so_many_persons():
    data, classes, _ = population(GROWTH | {"n": 40_000}).data_set(1, 1)
    own = np.polynomial.polynomial.polyfit(range(4), data.outcome.reshape(-1, 4)[classes == 0].T, 1)
    variance = resolved(GROWTH, {"from_truth": {"worth": 10}}, 2)["means"]["variance"][0]
    np.testing.assert_allclose(variance, own.var(axis=1) / 10, rtol=0.03)


def test_too_few_classes_merge_the_smallest_and_extra_ones_are_vague():
    fewer, more = (resolved(LCA, {"from_truth": "informative"}, classes) for classes in (2, 4))
    assert fewer["shares"]["concentration"] == [140, 60]
    assert fewer["thresholds"]["mean"] == [[2, 2], [-2, 1]]
    assert more["shares"]["concentration"] == [140, 40, 20, 1]
    assert (more["thresholds"]["mean"][3], more["thresholds"]["variance"][3]) == ([0.8, 1.7], [4 + 4**2, 4 + 3**2])


def test_stated_priors_stand():
    assert list(resolved(LCA, {"from_truth": "weak", "probabilities": {"concentration": 1}}, 3)) == ["shares"]
    priors = resolved(GROWTH, {"from_truth": "weak", "by_classes": {2: {"shares": {"concentration": 3}}}}, 2)
    assert priors["shares"] == {"concentration": 3} and "means" in priors


@pytest.mark.parametrize("values", [LCA, MIXED, GROWTH])
@pytest.mark.parametrize("kind", ["diffuse", "weak", "informative", "inaccurate"])
def test_a_study_can_fit_every_count_under_every_kind(values, kind):
    study = {"seed": 1, "classes": [1, 2, 3, 5], "population": values, "analysis": {"priors": {"from_truth": kind}}}
    (condition,) = parse_study(study, "study").conditions
    data = condition.population.data_set(1, 1).data
    for classes in condition.classes:
        assert condition.family.model(data, condition.analysis, classes).exchangeable == (
            classes == 1 or kind == "diffuse"
        )


@pytest.mark.parametrize(
    ("values", "recipe", "message"),
    [
        (LCA, "strong", "must be `diffuse`"),
        (LCA, {"kind": "diffuse", "shift": 1}, "no other key"),
        (LCA, {"worth": 5, "variance": 1}, "not both"),
        (LCA, {"shares": [0.5, 0.5]}, "one per true class"),
        (LCA, {"shares": [5, 3, 2]}, "sum to 1"),
        (LCA, {"kind": "weak", "shift": -3}, "moves a probability of 0.10 to -0.10"),
        (GROWTH, {"variance": [1, 1, 1]}, "a number or 2"),
    ],
)
def test_a_bad_recipe_is_refused(values, recipe, message):
    with pytest.raises(InputError, match=message):
        resolved(values, {"from_truth": recipe}, 2)


@pytest.mark.parametrize(
    ("values", "analysis", "origin"),
    [
        (MIXED, {}, 0),
        (
            MIXED,
            {"priors": {"thresholds": {"link": "probit", "variance": 4}, "probabilities": {"concentration": 1}}},
            0,
        ),
        (GROWTH, {}, 0),
        (GROWTH, {"class_specific": ["covariance", "residual_variance"]}, 0),
        (GROWTH, {"random_effects": []}, 2010),
        (GROWTH, {"degree": 2, "random_effects": ["intercept"]}, 40),
    ],
)
def test_an_earlier_posterior_becomes_a_wider_prior(values, analysis, origin):
    family, rng = FAMILIES[values["family"]], np.random.default_rng(1)
    data = population(values).data_set(1, 1).data
    data = replace(data, time=data.time + origin) if origin else data
    earlier = family.model(data, family.analysis.parse(analysis), 2)
    theta = earlier.gibbs(rng, State(earlier.start(rng)), 500, 2000, 1)[0]
    priors = parse_yaml(to_yaml(from_posterior(earlier, theta, 2)), "priors")
    later = family.model(data, family.analysis.parse(analysis | {"priors": priors}), 2)
    posterior, prior = earlier.report(theta), later.report(later.draw_prior(rng, 10_000))
    assert not later.exchangeable
    assert (abs(prior.mean(axis=0) - posterior.mean(axis=0)) < 0.2 * posterior.std(axis=0)).all()
    np.testing.assert_allclose(prior.std(axis=0) / posterior.std(axis=0), 2**0.5, rtol=0.25)


def test_t_residuals_carry_over_their_scale_and_degrees_of_freedom():
    family, rng = FAMILIES["growth"], np.random.default_rng(2)
    data = population(GROWTH | {"residuals": "student_t", "df": 5}).data_set(1, 1).data
    model = family.model(data, family.analysis.parse({"residuals": "student_t"}), 1)
    theta = model.draw_prior(rng, 500)
    values = model.report(theta)
    values[..., -2:] = rng.normal([0.3, 6], [0.003, 0.1], (500, 1, 2))
    priors = from_posterior(model, model.working(values), 1)
    variance, df = priors["residual_variance"], priors["df"]
    assert variance["scale"] / (variance["shape"] - 1) == pytest.approx(0.3 * 4 / 6, rel=0.01)
    assert (df["shape"] / df["rate"], df["shape"] ** 0.5 / df["rate"]) == pytest.approx((4, 0.1), rel=0.1)


@pytest.mark.parametrize("case", ["growth/predictors", "lca/predictors", "profiles/predictors"])
def test_other_priors_leave_the_shares_to_the_predictors(case):
    model, family = cases()[case].model(), FAMILIES[case.split("/")[0]]
    variants = family.module("prior_variants").variants(model, model.priors)
    assert {"tighter logits", "wider logits"} <= {variant.name for variant in variants}
    earlier = from_posterior(model, model.draw_prior(np.random.default_rng(0), 200), 2.0)
    for priors in (earlier, *(variant.priors for variant in variants)):
        analysis = family.analysis.parse(cases()[case].analysis | {"priors": priors})
        assert "logits" in family.model(model.data, analysis, 2).priors
