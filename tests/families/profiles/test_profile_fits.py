"""Latent profiles as users meet them: from a table to a fit, and from a fit to whatever builds on one."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import enumix
from enumix.cli import main
from enumix.enumeration.next_wave import next_analysis
from enumix.errors import InputError
from enumix.families import FAMILIES
from enumix.families.informed import with_plain_priors
from enumix.pipeline.direct import run_directly
from enumix.settings import read_yaml, to_yaml
from enumix.study import planning

PROFILES = FAMILIES["profiles"]
QUIET = {"search": False, "progress": False, "cores": 1}
SHORT = QUIET | {"chains": 2, "warmup": 200, "draws": 300, "starts": 20}
OWN = {"class_specific": ["covariance"]}
COLUMNS = {"id": "id", "indicators": "anx,dep,pay", "items": "smokes"}
MEANS, SDS, SMOKING = np.array([[10, 0, 3000], [13, -2, 3800]]), np.array([1, 0.7, 300]), np.array([0.2, 0.7])


def persons(n, seed):
    """Classes of 65% and 35%, with a tenth of `dep` and of `smokes` missing."""
    rng = np.random.default_rng(seed)
    true = 1 * (rng.random(n) < 0.35)
    frame = pd.DataFrame(MEANS[true] + SDS * rng.standard_normal((n, 3)), columns=["anx", "dep", "pay"])
    frame["smokes"] = 1.0 * (rng.random(n) < SMOKING[true])
    frame[["dep", "smokes"]] = frame[["dep", "smokes"]].mask(rng.random((n, 2)) < 0.1)
    return frame.assign(id=np.arange(n), true=true)


def estimates(result, classes=2, column="mean"):
    rows = result.estimates[result.estimates["classes"] == classes]
    return {name: each[column].to_numpy() for name, each in rows.groupby("parameter")}


@pytest.fixture(scope="module")
def table():
    return persons(400, 0)


@pytest.fixture(scope="module")
def result(table):
    return enumix.fit(table, classes="1-3", **COLUMNS, **SHORT)


def test_indicators_beside_an_item_are_recovered_and_nobody_is_dropped(result):
    assert (result.recommended, result.accounting.persons_used) == (2, 400)
    truth = dict(zip(["anx", "dep", "pay"], MEANS.T, strict=True)) | {"smokes=1": SMOKING, "share": [0.65, 0.35]}
    means, sds = estimates(result), estimates(result, column="sd")
    for name, values in (truth | {"dep_variance": 0.49, "pay_variance": 90_000}).items():
        assert (np.abs(means[name] - values) < 3.5 * sds[name]).all(), name
    assert not any(check.rejected for check in result.solution(2).checks)
    assert any(check.rejected for check in result.solution(1).checks)


def by_bayes_rule(frame, values):
    """(persons, classes) the log of share times density, from named parameters (classes,)."""
    joint = np.log(values["share"])
    for name in ("anx", "dep", "pay"):
        spread = np.sqrt(values[f"{name}_variance"])
        joint = joint + np.nan_to_num(stats.norm.logpdf(frame[[name]].to_numpy(), values[name], spread))
    return joint + np.nan_to_num(stats.bernoulli.logpmf(frame[["smokes"]].to_numpy(), values["smokes=1"]))


def named(model, theta):
    return dict(zip(model.parameters, model.report(theta).T, strict=True))


def test_the_maximum_is_that_of_the_values_that_were_observed(result, table):
    solution = result.solution(2)
    joint = by_bayes_rule(table, values := named(solution.model, solution.maximum.theta))
    assert solution.maximum.log_likelihood == pytest.approx(special.logsumexp(joint, axis=1).sum())
    assert solution.model.free_parameters == 1 + 2 * 3 + 3 + 2
    seen, weights = table["dep"].notna(), special.softmax(joint, axis=1)
    assert values["dep"] == pytest.approx(table["dep"][seen] @ weights[seen] / weights[seen].sum(axis=0), abs=1e-4)


def test_new_persons_are_classified_by_bayes_rule_in_any_order_of_columns(result, tmp_path):
    new, solution = persons(30, 1), result.solution(2)
    new.loc[0, ["anx", "pay"]] = np.nan
    expected = np.mean([special.softmax(by_bayes_rule(new, named(solution.model, at)), 1) for at in solution.theta], 0)
    result.save(tmp_path / "fit")
    new[new.columns[::-1]].to_csv(tmp_path / "new.csv", index=False)
    assert main(["classify", *(str(tmp_path / name) for name in ("fit", "new.csv")), f"--out={tmp_path}/out.csv"]) == 0
    found = pd.read_csv(tmp_path / "out.csv").sort_values("id")
    assert found.filter(regex=r"^p.*_[12]$").to_numpy() == pytest.approx(expected, abs=1e-3)


def test_other_units_give_the_same_answer(result, table):
    other = enumix.fit(table.assign(pay=table["pay"] / 1024), classes=2, **COLUMNS, **SHORT)
    assert 1024 * estimates(other)["pay"] == pytest.approx(estimates(result)["pay"])
    assert estimates(other)["share"] == pytest.approx(estimates(result)["share"])


def test_priors_are_in_the_units_of_the_data(table):
    priors = {"means": {"mean": [11, -1, 3000], "variance": [0.01, 1, 400]}}
    priors["variance"] = {"shape": 1e6, "scale": [4e6, 1e6, 25e10]}  # which fixes the variances
    found = enumix.fit(table, indicators="anx,dep,pay", classes=1, priors=priors, **SHORT)
    precision = 1 / 400 + 400 / 25e4
    assert estimates(found, 1)["pay_variance"] == pytest.approx(25e4, rel=0.001)
    assert estimates(found, 1)["pay"] == pytest.approx((3000 / 400 + table["pay"].sum() / 25e4) / precision, abs=3)
    assert estimates(found, 1, "sd")["pay"] == pytest.approx(precision**-0.5, rel=0.1)


def test_priors_in_the_wrong_units_are_flagged(table):
    priors = {"means": {"mean": 0, "variance": 1}}
    found = enumix.fit(table, indicators="anx,dep,pay", classes=1, priors=priors, **SHORT)
    assert (
        f"anx on 0 (the data have {table['anx'].mean():.4g})"
        in found.flags.query("kind == 'prior_conflict'")["message"].item()
    )


def test_a_fit_gives_the_next_waves_priors(result):
    block = next_analysis(result.enumeration, 4)
    model = PROFILES.model(result.data, PROFILES.analysis.parse(block), 2)
    drawn = model.report(model.draw_prior(np.random.default_rng(0), 4000))
    means, sds = estimates(result), estimates(result, column="sd")
    for name in ("pay", "dep", "pay_variance", "smokes=1"):
        values = drawn[..., model.parameters.index(name)]
        assert (np.abs(values.mean(axis=0) - means[name]) < 0.2 * sds[name]).all(), name
        assert values.std(axis=0) == pytest.approx(2 * sds[name], rel=0.2), name


def test_a_fit_can_be_planned_from(result, table, tmp_path):
    result.save(tmp_path / "fit")
    flags = ["--sizes=150", "--replicates=3", "--classes=1-2", "--cores=1", f"--out={tmp_path}/plan"]
    assert main(["plan", str(tmp_path / "fit"), *flags]) == 0
    population = read_yaml(tmp_path / "plan" / "study.yaml")["population"]
    assert np.array(population["means"])[:, 2] == pytest.approx(estimates(result)["pay"], rel=1e-3)
    assert population["missing"] == pytest.approx(table[["anx", "dep", "pay", "smokes"]].isna().mean().tolist())
    assert pd.read_csv(tmp_path / "plan" / "plan.csv")["correct"].tolist() == [1]


def test_a_fit_without_items_gives_a_plan_its_model(table):
    found = enumix.fit(table, indicators="anx,dep", correlated=True, classes=2, sampler="none", starts=5, **QUIET)
    basis = planning.from_fit(found.enumeration)
    assert basis.analysis["correlated"]
    assert basis.population["covariance"][0][0][1] == pytest.approx(
        estimates(found, 2, "estimate")["anx_dep_covariance"][0]
    )


def test_priors_can_be_centred_on_a_populations_truth():
    source = PROFILES.population.parse(
        {
            "n": 50,
            "shares": [0.5, 0.5],
            "means": MEANS.tolist(),
            "covariance": (SDS**2).tolist(),
            "probabilities": [[0.2], [0.7]],
        }
    )
    block = with_plain_priors({"priors": {"from_truth": {"worth": 1e5}}}, source, [2])
    model = PROFILES.model(source.data_set(1, 1).data, PROFILES.analysis.parse(block), 2)
    drawn = named(model, model.draw_prior(np.random.default_rng(0), 1)[0])
    assert drawn["y3"] == pytest.approx(MEANS[:, 2], abs=5)
    assert drawn["u1=1"] == pytest.approx(SMOKING, abs=0.01)


def test_every_prior_of_a_sensitivity_analysis_can_be_fitted(result):
    model = result.solution(2).model
    blocks = [variant.priors for variant in PROFILES.module("prior_variants").variants(model, model.priors)]
    resolved = [PROFILES.model(model.data, PROFILES.analysis.parse({"priors": block}), 2).priors for block in blocks]
    assert len(set(map(repr, resolved))) == len(blocks) > 5


def test_a_study_recovers_each_classes_own_matrix(tmp_path):
    population = {"family": "profiles", "n": 1500, "shares": [0.3, 0.7], "means": [[4, 50], [0, 0]], "missing": 0.1}
    population["covariance"] = [[[1, 5], [5, 100]], [[2, -3], [-3, 50]]]
    analysis = OWN | {"correlated": True, "sampler": {"chains": 1, "warmup": 100, "draws": 200}}
    study = {"replicates": 3, "classes": [2], "population": population, "analysis": analysis}
    (tmp_path / "own.yaml").write_text(to_yaml(study))
    recovery = pd.read_csv(run_directly(tmp_path / "own.yaml", tmp_path, 1).folder / "recovery.csv")
    rows = recovery[recovery["parameter"] == "y1_y2_covariance"]
    assert rows["truth"].tolist() == [5, -3]
    assert rows["bias"].abs().max() < 1


def test_the_bootstrap_accepts_the_second_class_and_not_a_third(table):
    found = enumix.fit(table, classes="1-3", sampler="none", starts=10, bootstrap=19, **COLUMNS, **QUIET)
    assert (found.tests.sort_values("classes")["p_value"] <= 0.05).tolist() == [True, False]


def test_scale_means_give_their_three_classes(request):
    frame = pd.read_csv(request.config.rootpath / "tests/fixtures/faults/scale_means.csv")
    found = enumix.fit(frame, id="id", indicators="anx-esteem", **SHORT)
    assert found.recommended == 3
    assert pd.crosstab(found.add_classes(frame)["class"], frame["true"]).max(axis=1).sum() > 0.9 * len(frame)


@pytest.mark.parametrize(
    ("column", "keys", "message"),
    [
        (lambda t: 3, {}, "`x` is constant: every value is 3"),
        (lambda t: np.nan, {}, "`x` is empty"),
        (lambda t: 5 - 2 * t["anx"], {}, r"`x` duplicates `anx` \(their correlation is -1\)"),
        (lambda t: t["true"], {}, "`x` has only the values 0 and 1.*--items"),
        (lambda t: t["anx"] + t["dep"], {"correlated": True}, "`x` is collinear with `anx` and `dep`"),
    ],
)
def test_an_indicator_that_cannot_be_fitted_is_named(table, column, keys, message):
    with pytest.raises(InputError, match=message):
        enumix.fit(table.assign(x=column), indicators="anx,dep,x", classes=2, **keys, **QUIET)


@pytest.mark.parametrize(
    ("name", "keys"), [("share", {}), ("anx_variance", {}), ("anx_dep_covariance", {"correlated": True})]
)
def test_an_indicator_may_not_have_a_parameters_name(table, name, keys):
    with pytest.raises(InputError, match=f"two parameters would both be named `{name}`"):
        enumix.fit(table.rename(columns={"pay": name}), indicators=["anx", "dep", name], classes=2, **keys, **QUIET)


@pytest.mark.parametrize("keys", [OWN, OWN | {"correlated": True}], ids=["VVI", "VVV"])
def test_a_class_that_collapses_on_a_pile_never_wins(keys):
    scores = np.random.default_rng(3).standard_normal((300, 3))
    scores[:, 0] = np.maximum(scores[:, 0], -0.5)
    found = enumix.fit(
        pd.DataFrame(scores, columns=["a", "b", "c"]), indicators="a,b,c", classes="1-2", **keys, **SHORT
    )
    assert found.recommended == 1
    assert "tied values of a," in found.flags.query("kind == 'collapsed_class'")["message"].item()
