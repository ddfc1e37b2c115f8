"""From a fit or a population file to a study over sample sizes, and from its rates to a sample size."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import reported
from invented_cells import POPULATION

from enumix.cli import main
from enumix.enumeration.next_wave import next_analysis
from enumix.errors import InputError
from enumix.families import FAMILIES
from enumix.report.study.plan import verdicts
from enumix.settings import read_yaml, to_yaml
from enumix.study import planning
from enumix.study.design import parse_study

FIXTURES = Path(__file__).parents[1] / "fixtures"
QUICK = {"sampler": {"chains": 1, "warmup": 400, "draws": 400}}
PIECEWISE = POPULATION | {
    "knots": [1],
    "means": [[1, 1, 0], [0, 0, 1]],
    "covariance": [[[1, 0.1], [0.1, 0.2]], [[2, 0], [0, 0.1]]],
    "residual_variance": {"by_time": [1, 2, 3, 4]},
    "residuals": "student_t",
    "df": 6,
}
LCA = {
    "family": "lca",
    "n": 50,
    "shares": [0.4, 0.6],
    "probabilities": [[0.1, [0.2, 0.3, 0.5]], [0.9, [0.5, 0.4, 0.1]]],
}


def saved(folder, values):
    (folder / "population.yaml").write_text(to_yaml(values))
    return folder / "population.yaml"


def round_trip(values):
    """A population, and what a plan makes of a fit whose estimates are its true values."""
    family = FAMILIES[values["family"]]
    population, hook = family.population.parse(values), family.module("planning")
    analysis = family.analysis.parse(hook.right_analysis(population))
    model = family.model(population.data_set(1, 1).data, analysis, population.classes)
    common = {key: values[key] for key in ("family", "n", "shares")}
    return population, family.population.parse(common | hook.fitted_population(model, population.truth(model)))


@pytest.mark.parametrize(
    "values",
    [
        POPULATION,
        PIECEWISE,
        POPULATION | {"covariance": 0, "residual_variance": [1, 2], "means": [[1, 0, 1], [0, 1, 0]]},
        POPULATION | {"loadings": [[1, 0], [1, 0.5], [1, 0.8], [1, 1]]},
        LCA,
    ],
)
def test_true_estimates_give_the_population_back(values):
    population, again = round_trip(values)
    assert again.canonical() == population.canonical()


def test_the_datas_gaps_and_times_carry_over():
    assert round_trip(POPULATION | {"n": 5000, "dropout": 0.2})[1].dropout.rate == pytest.approx(0.2, abs=0.015)
    assert round_trip(POPULATION | {"time_jitter": 0.3})[1].times == pytest.approx([0, 1, 2, 3], abs=0.04)
    sparse = round_trip(POPULATION | {"n": 3000, "times": list(range(9)), "dropout": 0.45})[1]
    assert len(sparse.times) == 3  # two outcomes a person, but two waves would not identify the model
    assert sparse.data_set(1, 1).data.observations / 3000 == pytest.approx(1 / 0.45, abs=0.15)
    rates = round_trip(LCA | {"n": 5000, "missing": [0, 0.3]})[1].missing.rate
    assert rates == pytest.approx([0, 0.3], abs=0.03)


def test_waves_and_dropout_cross_with_the_sizes(tmp_path):
    question = planning.Question(sizes=[400, 200], waves=[7], dropout=[0, 0.1], criterion="bic")
    values = PIECEWISE | {"residuals": "normal", "df": None, "dropout": {"rate": 0.5, "last_outcome": 1}}
    study = parse_study(planning.study_values(planning.from_file(saved(tmp_path, values)), question), "plan")
    assert [each.name for each in study.conditions][1:3] == ["waves7_dropout0_n400", "waves7_dropout0.1_n200"]
    last = study.conditions[-1]
    assert last.population.times == [0, 0.5, 1, 1.5, 2, 2.5, 3]
    assert last.population.residual_variances()[0].tolist() == [1, 1.5, 2, 2.5, 3, 3.5, 4]
    assert (last.population.dropout.rate, last.population.dropout.last_outcome) == (0.1, 1)
    assert (last.classes, last.analysis.knots, last.analysis.maximum_likelihood) == ((1, 2, 3), [1], True)


@pytest.mark.parametrize(
    ("values", "question", "message"),
    [
        (LCA, {"waves": [4]}, "for growth mixtures"),
        (POPULATION, {"classes": [3, 4]}, "true number, 2"),
        (POPULATION, {"criterion": "wiac"}, "did you mean `waic`"),
        ({"population": POPULATION, "analysis": {"sampler": "none"}}, {"criterion": "loo"}, "needs a posterior"),
        ({"population": POPULATION, "factors": {}}, {}, "remove factors"),
        (POPULATION | {"shares": [0.5, 0.6]}, {}, r"population\.yaml: population: shares"),
    ],
)
def test_refusals(tmp_path, values, question, message):
    with pytest.raises(InputError, match=message):
        planning.study_values(planning.from_file(saved(tmp_path, values)), planning.Question([100], **question))


@pytest.mark.parametrize(
    ("correct", "words"),
    [
        ([0.3, 0.7, 0.9], "N = 400 is the smallest size tried that reaches 80%; by interpolation, about 283 would."),
        ([0.8, 0.9, 1], "N = 100 is the smallest size tried that reaches 80%. N = 200 reaches it beyond Monte"),
        ([0.82, 0.7, 0.6], "beyond Monte Carlo error. A larger size falls short again."),
        ([np.nan, 0.5, 0.6], "No size tried reaches 80%: N = 400 gives 60%."),
    ],
)
def test_the_smallest_size(correct, words):
    table = pd.DataFrame({"design": "", "n": [100, 200, 400], "correct": correct, "lower": np.array(correct) - 0.05})
    assert words in next(verdicts(table, 0.8))


def test_a_users_own_study_file_is_not_overwritten(tmp_path, capsys):
    mine = saved(tmp_path, POPULATION).rename(tmp_path / "study.yaml")
    assert main(["plan", str(mine), "--out", str(tmp_path)]) == 2
    assert "would be lost" in capsys.readouterr().err
    assert read_yaml(mine) == POPULATION


def test_a_plan_from_a_saved_fit(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("quick.yaml").write_text(to_yaml(QUICK))
    columns = ["--id", "id", "--time", "time", "--outcome", "y", "--analysis", "quick.yaml"]
    assert not main(["fit", str(FIXTURES / "growth.csv"), *columns, "--classes", "2", "--out", "fit"])
    assert not main(["plan", "fit", "--sizes", "10,2000", "--replicates", "6", "--classes", "1-2", "--cores", "1"])
    estimates = pd.read_csv("fit/estimates.csv").query("parameter == 'slope'")
    assert [row[1] for row in read_yaml(Path("plan/study.yaml"))["population"]["means"]] == pytest.approx(
        estimates["mean"].tolist()
    )
    small, large = pd.read_csv("plan/plan.csv")["correct"]
    assert small < large == 1
    assert "N = 2,000 is the smallest size" in capsys.readouterr().out
    assert Path("plan/plan.pdf").is_file()


def test_a_t_population_has_the_fits_scale():
    data = reported.panel(80)
    data = replace(data, outcome=data.outcome + np.random.default_rng(0).standard_t(1.5, len(data.outcome)))
    fitted = reported.fit("growth", data, [1], residuals="student_t", maximum_likelihood=False)
    solution, population = fitted.solutions[1], planning.from_fit(fitted).population
    variance, df = solution.model.report(solution.theta)[:, 0, -2:].T
    scale = population["residual_variance"][0] * (1 - 2 / population["df"])
    assert df.mean() < 3 and scale == pytest.approx(np.mean(variance * (1 - 2 / df)))


def test_a_count_that_would_fail_in_every_replicate_is_not_tried():
    basis = planning.Basis(LCA | {"probabilities": [[0.1] * 3, [0.9] * 3]}, {})
    assert planning.study_values(basis, planning.Question([100]))["classes"] == [1, 2]
    with pytest.raises(InputError, match="cannot identify 3 classes"):
        planning.study_values(basis, planning.Question([100], classes=[1, 2, 3]))


def test_priors_by_name_follow_their_items_into_a_plan():
    data = reported.responses([[0.9, 0.8, 0.7, 0.9, 0.6], [0.15] * 5])
    data = replace(data, items=("u2", "u1", "c", "d", "e"), categories=(("no", "yes"),) * 5)
    priors = next_analysis(reported.fit("lca", data, [2]))["priors"]
    second = reported.fit("lca", data, [2], priors=priors)
    values = planning.study_values(planning.from_fit(second), planning.Question([100]))
    condition = planning.checked_study(values, "plan").conditions[0]
    planned = condition.family.model(condition.population.data_set(1, 1).data, condition.analysis, 2)
    np.testing.assert_array_equal(planned.part.prior.concentration, second.solutions[2].model.part.prior.concentration)
