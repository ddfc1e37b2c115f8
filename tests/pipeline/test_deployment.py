"""The same results under conda, on clusters and from an installed package. `pytest -m deployment` runs these."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest

from enumix.pipeline.launch import WORKFLOW

pytestmark = pytest.mark.deployment


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


@needs("conda")
def test_conda(fresh, finished):
    output = fresh.run("--sdm", "conda", batch_size=3)
    assert "Creating conda environment" in output
    fresh.assert_same(finished, rtol=1e-6)
    assert (fresh.results / "report.html").exists()

    data = {"file": str(WORKFLOW / "tests/fixtures/growth.csv"), "id": "id", "time": "time", "outcome": "y"}
    presets = {"vary": "analysis.priors.preset", "values": ["default", "paper"]}
    fresh.edit(population=None, replicates=None, data=data, factors={"size": None, "priors": presets})
    fresh.run("--sdm", "conda")
    assert (fresh.results / "figures" / "sensitivity.png").exists()


@needs("sbatch")
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can start SLURM")
def test_slurm_and_the_jobs_of_a_dead_driver(fresh, finished):
    profile = ("--profile", WORKFLOW / "profiles/slurm", "--slurm-init-seconds-before-status-checks", "2")
    run = shlex.join(fresh.command(*profile, batch_size=3, scratch=fresh.folder / "scratch"))
    script = f"""
        set -e
        scontrol update partition=main state=down
        {run} & driver=$!
        until [ "$(squeue --noheader | wc -l)" = 4 ]; do kill -0 $driver; sleep 0.2; done
        kill -9 $driver; wait $driver || true
        {run} 2>refusal.txt && exit 1
        eval "$(grep -o 'scancel --name [0-9a-f-]*' refusal.txt)"
        scontrol update partition=main state=up
        {run}
        squeue --noheader --states=completed >completed.txt
    """
    fresh.call([WORKFLOW / "scripts/with-slurm", "timeout", "400", "bash", "-c", script])
    assert "SLURM jobs (4 of them) are still writing" in (fresh.folder / "refusal.txt").read_text()
    assert len((fresh.folder / "completed.txt").read_text().splitlines()) == 4  # One job for each batch's four rules.
    fresh.assert_same(finished, rtol=1e-6)


def test_the_generic_profile(fresh, finished):
    """A stand-in for qsub notes its arguments and runs the job's script."""
    qsub = fresh.folder / "qsub"
    qsub.write_text('#!/bin/bash\necho "$@" >>submitted.txt\n"${@: -1}" &>>jobs.txt &\necho $!\n')
    qsub.chmod(0o755)
    fresh.environment["PATH"] = f"{fresh.folder}:{os.environ['PATH']}"
    fresh.run("--profile", WORKFLOW / "profiles/generic", "--seconds-between-status-checks", "1", batch_size=3)
    assert (fresh.folder / "submitted.txt").read_text().count(":mem=1000mb") == 4
    fresh.assert_same(finished, rtol=1e-6)


@needs("uv")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_runs_the_paper_outside_the_checkout(fresh, tmp_path, source):
    def uv(*arguments):
        subprocess.run(["uv", "--quiet", *map(str, arguments)], cwd=WORKFLOW, check=True)

    if source == "git" and not (WORKFLOW / ".git").exists():
        pytest.skip("needs a git checkout")
    package = f"git+{WORKFLOW.as_uri()}"
    if source == "wheel":
        uv("build", "--out-dir", tmp_path)
        (package,) = tmp_path.glob("*.whl")
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    uv("pip", "install", "--python", tmp_path / "venv", package)
    fresh.environment.pop("PYTHONPATH", None)
    fresh.results = fresh.folder / "out" / "paper"
    fresh.call([tmp_path / "venv/bin/enumix", "study", "paper", "--out", "out", "--config", "replicates=2"])
    assert len(fresh.table("fits.parquet").query("not failed")) == 48
    assert not list((tmp_path / "venv").rglob("*.nb[ci]"))  # Kernels go elsewhere, so it may be read-only.
    assert (fresh.results / "report.html").exists()
