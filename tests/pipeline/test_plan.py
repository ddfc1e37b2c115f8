import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from enumix.families import FAMILIES
from enumix.pipeline import checks
from enumix.pipeline.jobs import Jobs
from enumix.pipeline.launch import WORKFLOW, snakemake_command
from enumix.pipeline.options import Options
from enumix.pipeline.plan import Batch, Plan, _cover
from enumix.pipeline.sizes import Capacity, Cost, batch_size
from enumix.settings import read_yaml

PROJECT = tomllib.loads((WORKFLOW / "pyproject.toml").read_text())
PINS = dict(pin.split("==") for pin in PROJECT["tool"]["uv"]["constraint-dependencies"])
CELL_MODULES = [f"families.{name}.{module}" for name in FAMILIES for module in ("population", "model")]
ENVIRONMENTS = {path.stem: read_yaml(path)["dependencies"][-1]["pip"] for path in (WORKFLOW / "envs").glob("*.yaml")}


@settings(derandomize=True, database=None)
@given(st.lists(st.tuples(st.integers(1, 20), st.integers(0, 6)), unique=True), st.integers(1, 25))
def test_a_cover_holds_each_replicate_once(spans, replicates):
    cover = _cover([Batch("s", first, first + more) for first, more in spans], replicates)
    covered = [
        each for span in cover for each in (span if isinstance(span, range) else range(span.first, span.last + 1))
    ]
    assert covered[:replicates] == list(range(1, replicates + 1))
    assert covered == sorted(set(covered))


def test_the_paper_has_three_batches_for_each_of_32_cores_and_fits_in_2_5_gb_on_two(tmp_path):
    assert len(Plan(Options(results=str(tmp_path)), Capacity(32)).pending) >= 3 * 32
    assert checks.disk_needed(Plan(Options(results=str(tmp_path)), Capacity(2)))[0] < 2.5e9


def test_kept_draws_count_towards_the_disk(tmp_path):
    _, kept = checks.disk_needed(Plan(Options(results=str(tmp_path), keep=["draws"]), Capacity(2)))
    assert kept > 4800 * 5000 * 14 * 8  # cells, draws, the mean number of parameters, bytes


def test_batches_shrink_to_fit_the_disk_and_grow_where_jobs_are_dear():
    cell = Cost(files={"loglik": 20_000_000}, memory=1000, seconds=0.7)
    assert batch_size(cell, 4800, Capacity(2), free_disk=10**11) == 50
    assert batch_size(cell, 4800, Capacity(2), free_disk=10**9) == 10
    assert batch_size(cell, 480, Capacity(100), free_disk=10**12) == 2
    assert batch_size(cell, 480, Capacity(100, workers=False), free_disk=10**12) == 50


def test_memory_and_time_follow_the_cell_and_grow_on_a_retry(fresh):
    fresh.edit(factors={"size": {"large": {"population": {"n": 200_000}}}}, analysis={"sampler": {"draws": 5000}})
    plan = Plan(Options(study=str(fresh.folder / "tiny.yaml"), results=str(fresh.folder)), Capacity(1))
    jobs, small, large = Jobs(plan), plan.pending[0], plan.pending[-1]
    for resource in (jobs.memory, jobs.minutes):
        assert resource(small, attempt=1) < resource(large, attempt=1) < resource(large, attempt=2)


def test_a_users_config_flag_joins_ours():
    command = snakemake_command(
        {"study": "a.yaml", "results": None}, ["-n", "--config", "only=x", "--profile", "slurm"]
    )
    assert command[-6:] == ["-n", "--config", "study=a.yaml", "only=x", "--profile", str(WORKFLOW / "profiles/slurm")]


def test_every_dependency_has_a_pin_that_satisfies_it():
    for text in (*PROJECT["project"]["dependencies"], *PROJECT["project"]["optional-dependencies"]["pymc"]):
        requirement = Requirement(text)
        assert PINS[re.sub(r"[._]", "-", requirement.name)] in requirement.specifier


@pytest.mark.parametrize("name", sorted(ENVIRONMENTS))
def test_an_environment_has_the_versions_of_pyproject(name):
    assert all(PINS[package] == pinned for package, pinned in (pin.split("==") for pin in ENVIRONMENTS[name]))


@pytest.mark.parametrize(
    ("environment", "modules"),
    [
        ("kernels", ["study.simulation", "study.stages", "relations.recovery", *CELL_MODULES]),
        ("full", ["pipeline.tables", "pipeline.display", "report.sensitivity_figures", "data.formats", *CELL_MODULES]),
    ],
)
def test_a_stage_needs_no_dependency_that_its_environment_lacks(environment, modules):
    held = {pin.split("==")[0] for pin in ENVIRONMENTS[environment]}
    lacking = {canonicalize_name(Requirement(text).name) for text in PROJECT["project"]["dependencies"]} - held
    hidden = [name for name, owners in packages_distributions().items() if canonicalize_name(owners[0]) in lacking]
    assert "snakemake" in hidden
    imports = "".join(f"import enumix.{module};" for module in modules)
    subprocess.run([sys.executable, "-c", f"import sys; sys.modules |= dict.fromkeys({hidden}); {imports}"], check=True)
