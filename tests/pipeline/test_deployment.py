"""The same results under conda, on clusters and from an installed package. `pytest -m deployment` runs these."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest
from pipeline.running import PLUGIN, PLUGIN_STUDY

from enumix.pipeline.launch import WORKFLOW

pytestmark = pytest.mark.deployment


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def assert_plugins_ran(project):
    rates = project.table("selection_rates.csv").query("likelihood == 'marginal' and classes == 2")
    assert rates.set_index("criterion").loc[["hq", "ebic"], "rate"].tolist() == [1, 1]


@needs("conda")
def test_conda(fresh, finished):
    fresh.environment["PIP_COMPILE"] = "false"  # Most modules are never imported.
    output = fresh.run("--sdm", "conda", batch_size=3)
    assert "Creating conda environment" in output
    fresh.assert_same(finished, rtol=1e-6)
    assert (fresh.results / "report.html").exists()

    shutil.copy(PLUGIN, fresh.folder)
    fresh.edit(**PLUGIN_STUDY)
    fresh.run("--sdm", "conda", batch_size=3)
    assert_plugins_ran(fresh)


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


@needs("sbatch")
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can start SLURM")
def test_plugins_through_sbatch_after_a_refusal(fresh):
    shutil.copy(PLUGIN, fresh.folder)
    fresh.edit(**PLUGIN_STUDY)
    profile = ("--profile", WORKFLOW / "profiles/slurm", "--slurm-init-seconds-before-status-checks", "2")
    run = shlex.join(fresh.command(*profile, batch_size=3))
    script = f"{run} --retries 0 --set-resources fit:mem_mb=99999999 2>refusal.txt; {run}"
    fresh.call([WORKFLOW / "scripts/with-slurm", "timeout", "400", "bash", "-c", script])
    assert (fresh.folder / "refusal.txt").read_text().count("Memory specification can not be satisfied") == 1
    assert_plugins_ran(fresh)


def test_the_generic_profile(fresh, finished):
    """A stand-in for qsub notes its arguments and runs the job's script, and one for qstat says how that went."""
    scripts = {
        "qsub": 'echo "$@" >>submitted.txt\n("${@: -1}"; echo $? >$$.status) &>>jobs.txt &\necho $$',
        "qstat": '[ -s $2.status ] && echo -e "job_state = F\\nExit_status = $(cat $2.status)" || echo job_state = R',
    }
    for name, script in scripts.items():
        (fresh.folder / name).write_text(f"#!/bin/bash\n{script}\n")
        (fresh.folder / name).chmod(0o755)
    fresh.environment["PATH"] = f"{fresh.folder}:{os.environ['PATH']}"
    fresh.run("--profile", WORKFLOW / "profiles/generic", "--seconds-between-status-checks", "1", batch_size=3)
    assert (fresh.folder / "submitted.txt").read_text().count(":mem=1000mb") == 4
    fresh.assert_same(finished, rtol=1e-6)


@needs("uv")
def test_an_installed_package_runs_the_paper_outside_the_checkout(fresh, tmp_path):
    def uv(*arguments):
        subprocess.run(["uv", "--quiet", *map(str, arguments)], cwd=WORKFLOW, check=True)

    uv("build", "--out-dir", tmp_path)  # from a source distribution, as an installation from git does
    (package,) = tmp_path.glob("*.whl")
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    uv("pip", "install", "--no-compile-bytecode", "--python", tmp_path / "venv", package)
    fresh.environment.pop("PYTHONPATH", None)
    fresh.results = fresh.folder / "out" / "paper"
    fresh.call([tmp_path / "venv/bin/enumix", "study", "paper", "--out", "out", "--config", "replicates=2"])
    assert len(fresh.table("fits.parquet").query("not failed")) == 48
    assert not list((tmp_path / "venv").rglob("*.nb[ci]"))  # Kernels go elsewhere, so it may be read-only.
    assert (fresh.results / "report.html").exists()
