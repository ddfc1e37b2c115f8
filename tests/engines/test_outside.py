"""Criteria for draws from elsewhere, in the forms that other samplers save them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import special, stats

import enumix
from enumix.cli import main

GROWTH = Path(__file__).parents[1] / "fixtures" / "growth.csv"
COLUMNS = {"id": "id", "time": "time", "outcome": "y"}


@pytest.fixture(scope="module")
def matrix():
    rng = np.random.default_rng(0)
    return stats.norm.logpdf(rng.normal(size=12), rng.normal(0, 0.25, (400, 1)))


def waic(matrix):
    return -2 * (special.logsumexp(matrix, axis=0) - np.log(len(matrix)) - matrix.var(axis=0, ddof=1)).sum()


def named(matrix, pattern):
    return pd.DataFrame(matrix, columns=[pattern.format(k + 1) for k in range(matrix.shape[1])])


def tree(**variables):
    arrays = {name: (("person", "chain", "draw"), values.T.reshape(-1, 2, 200)) for name, values in variables.items()}
    return xr.DataTree.from_dict({"log_likelihood": xr.Dataset(arrays)})


def stan_csv(matrix, path):
    table = named(matrix, "log_lik.{}").assign(lp__=1.5, mu=0.3, **{"beta.1": 2.0})
    path.write_text("# model = growth\n" + table.to_csv(index=False) + "# Elapsed Time: 1 s\n")


WRITERS = {
    "matrix.npy": lambda matrix, path: np.save(path, matrix),
    "chains.npy": lambda matrix, path: np.save(path, matrix.reshape(2, 200, -1)),
    "r.parquet": lambda matrix, path: named(matrix, "V{}").assign(**{".chain": 1, "draw": range(400)}).to_parquet(path),
    "numbered.parquet": lambda matrix, path: pd.DataFrame(matrix).to_parquet(path),
    "jags.csv": lambda matrix, path: named(matrix, "ll[{}]").to_csv(path),
    "deviance.csv": lambda matrix, path: named(matrix, "V{}").assign(deviance=30.5).to_csv(path),
    "iterations_first.npy": lambda matrix, path: np.save(path, matrix.reshape(100, 4, -1)),
    "bare.csv": lambda matrix, path: np.savetxt(path, matrix, delimiter=","),
    "numbered.csv": lambda matrix, path: pd.DataFrame(matrix).to_csv(path, index=False),
    "stan.csv": stan_csv,
    "one.nc": lambda matrix, path: tree(y=matrix).to_netcdf(path, engine="h5netcdf"),
    "both.nc": lambda matrix, path: tree(conditional=2 * matrix, marginal=matrix).to_netcdf(path, engine="h5netcdf"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_form_gives_the_same_criteria(matrix, name, tmp_path):
    WRITERS[name](matrix, tmp_path / name)
    table = enumix.criteria(tmp_path / name)
    assert table.loc["waic", "value"] == pytest.approx(waic(matrix), abs=1e-3)
    pd.testing.assert_frame_equal(table, enumix.criteria(matrix), atol=1e-4)


def test_a_whole_number_in_the_first_draw_makes_it_no_header(tmp_path):
    (tmp_path / "bare.csv").write_text("-7,-1.5\n-7.2,-1.4\n-7.1,-1.6\n")
    assert enumix.criteria(tmp_path / "bare.csv").attrs["draws"] == 3


def test_dic_needs_the_plug_in(matrix):
    assert "dic" not in enumix.criteria(matrix).index
    table = enumix.criteria(matrix, plug_in=matrix[0])
    assert table.loc["dic", "value"] == pytest.approx(2 * matrix[0].sum() - 4 * matrix.mean(axis=0).sum(), abs=1e-3)


def test_counts_stand_for_repeated_columns(matrix):
    counts = np.arange(1, 13)
    repeated = enumix.criteria(matrix.repeat(counts, axis=1))
    pd.testing.assert_frame_equal(enumix.criteria(matrix, counts=counts), repeated, atol=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda matrix: matrix.T, "transpose"),
        (lambda matrix: matrix.reshape(400, 4, 3), "sum each person's occasions"),
        (lambda matrix: np.tile(matrix[:, None], (1, 20, 3)), "sum each person's occasions"),
        (lambda matrix: named(matrix, "log_lik[{},1]"), "several indices"),
        (lambda matrix: matrix[:, 0], "a column per person"),
        (lambda matrix: np.where(np.arange(12) == 4, -np.inf, matrix), r"first at \[1, 5\]"),
        (lambda matrix: tree(a=matrix, b=matrix), "say which"),
        (lambda matrix: pd.DataFrame(matrix).assign(note="text"), "numbers"),
        (lambda matrix: xr.DataTree.from_dict({"posterior": xr.Dataset({"a": 1})}), "no group `log_likelihood`"),
        (lambda matrix: "absent.nc", "no such file"),
    ],
)
def test_a_doubtful_matrix_is_refused(matrix, change, message):
    with pytest.raises(enumix.InputError, match=message):
        enumix.criteria(change(matrix))


def test_the_command_compares_files(matrix, tmp_path, capsys):
    files = [str(tmp_path / name) for name in ("one.npy", "two.npy", "fewer.npy")]
    for file, values in zip(files, (matrix, matrix - 1, matrix[:, 1:]), strict=True):
        np.save(file, values)
    assert main(["criteria", *files[:2], "--out", str(tmp_path / "out.csv")]) == 0
    assert "400 draws by 12 persons" in capsys.readouterr().out
    values = pd.read_csv(tmp_path / "out.csv").query("criterion == 'loo'")["value"].tolist()
    assert values[1] - values[0] == pytest.approx(24, abs=1e-3)
    assert main(["criteria", *files]) == 2
    assert "same persons" in capsys.readouterr().err


@pytest.fixture(scope="module")
def draws():
    rng = np.random.default_rng(1)

    def near(*centre):
        return np.squeeze(rng.normal(centre, 0.004, (40, len(centre))))

    return {
        "share": rng.dirichlet([150, 50], 40),
        "intercept": near(1, 2),
        "slope": near(0, 0.5),
        "intercept_variance": near(0.2),
        "slope_variance": near(0.05),
        "intercept_slope_covariance": near(0.01),
        "residual_variance": near(0.2, 0.25),
    }


def from_draws(draws, class_specific=("residual_variance",)):
    return enumix.criteria_from_draws(draws, GROWTH, class_specific=list(class_specific), **COLUMNS)


def test_parameter_draws_give_the_marginal_criteria(draws):
    outcomes, design = pd.read_csv(GROWTH)["y"].to_numpy().reshape(-1, 4), np.vander(np.arange(4), 2, increasing=True)
    rows = []
    for shares, intercepts, slopes, first, second, between, noises in zip(*draws.values(), strict=True):
        common = design @ [[first, between], [between, second]] @ design.T
        classes = zip(np.column_stack([intercepts, slopes]), noises, strict=True)
        rows.append(
            shares @ [stats.multivariate_normal.pdf(outcomes, design @ b, common + s * np.eye(4)) for b, s in classes]
        )
    assert from_draws(draws).loc["waic", "value"] == pytest.approx(waic(np.log(rows)), abs=0.01)


def test_neither_switched_labels_nor_the_layout_matter(draws):
    switched = {name: np.vstack([v[:20], v[20:, ::-1]]) if v.ndim > 1 else v for name, v in draws.items()}
    in_chains = {name: values.reshape(2, 20, *values.shape[1:]) for name, values in draws.items()}
    parts = [named(v, name + "[{}]") if v.ndim > 1 else pd.DataFrame({name: v}) for name, v in draws.items()]
    for form in (switched, in_chains, pd.concat(parts, axis=1).assign(deviance=np.nan)):
        np.testing.assert_allclose(from_draws(form)["value"], from_draws(draws)["value"], atol=0.01)


def test_one_class_needs_no_share(draws):
    one = {name: values.reshape(40, -1)[:, 0] for name, values in draws.items()}
    one.pop("share")
    assert from_draws(one).loc["dic", "value"] > from_draws(draws).loc["dic", "value"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda draws: {"share": draws["share"][:, 0]}, "a column for each class"),
        (lambda draws: {"share": draws["share"] * 100}, "sum to 1"),
        (lambda draws: {"slope": draws["slope"][1:]}, "`slope` has the shape"),
        (lambda draws: {"slope_variance": draws["residual_variance"]}, "class_specific"),
        (lambda draws: {"intercept_slope_covariance": np.full(40, 0.5)}, "no covariance matrix"),
        (lambda draws: {"slope": None}, "lack slope"),
        (lambda draws: {"share": None}, "`share`"),
    ],
)
def test_draws_that_do_not_fit_the_model_are_refused(draws, change, message):
    with pytest.raises(enumix.InputError, match=message):
        from_draws({name: values for name, values in (draws | change(draws)).items() if values is not None})
