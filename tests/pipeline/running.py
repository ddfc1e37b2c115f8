"""Runs a tiny study through real Snakemake, and tells which jobs ran."""

import os
import shutil
import subprocess
import sys
from collections import Counter

import pandas as pd

from enumix.pipeline.launch import WORKFLOW
from enumix.settings import to_yaml
from enumix.study.factors import patched

TINY = {
    "seed": 5,
    "replicates": 3,
    "classes": [1, 2],
    "population": {
        "family": "growth",
        "times": [0, 1, 2, 3],
        "shares": [0.4, 0.6],
        "means": [[1, 0], [5, 1]],
        "covariance": [[0.25, 0], [0, 0.04]],
        "residual_variance": 0.2,
    },
    "analysis": {"sampler": {"chains": 1, "warmup": 100, "draws": 200, "restarts": 1}},
    "factors": {"size": {"small": {"population": {"n": 40}}, "large": {"population": {"n": 60}}}},
}
PLUGIN = WORKFLOW / "tests/fixtures/two_lines.py"
PLUGIN_STUDY = {  # as a patch to TINY
    "plugins": [PLUGIN.name],
    "population": dict.fromkeys(TINY["population"]) | {"generator": "two_lines", "n": 60, "gap": 5},
    "analysis": {"maximum_likelihood": {"starts": 5}},
    "factors": None,
}
TABLES = ("criteria.parquet", "fits.parquet", "estimates.parquet", "selections.parquet", "selection_rates.csv")
TABLES_ONLY = ("--until", "aggregate")
PATIENCE = 600  # seconds, after which a run is taken to hang


class Project:
    """A working folder with the study `tiny.yaml`."""

    def __init__(self, folder, workflow=WORKFLOW):
        self.folder, self.workflow, self.results = folder, workflow, folder / "results" / "tiny"
        self.environment = dict(os.environ)
        self.values = TINY
        self.edit()

    def edit(self, **patch):
        self.values = patched(self.values, patch)
        self.folder.mkdir(exist_ok=True)
        (self.folder / "tiny.yaml").write_text(to_yaml(self.values))

    def command(self, *flags, **config):
        settings = [f"{key}={value}" for key, value in ({"study": "tiny.yaml", "batch_size": 2} | config).items()]
        cores = [] if "--profile" in flags else ["--cores", "2"]
        snakefile = ["--snakefile", self.workflow / "Snakefile"]
        return list(map(str, [sys.executable, "-m", "snakemake", *snakefile, *cores, "--config", *settings, *flags]))

    def start(self, command, **options):
        shutil.rmtree(self.results / "logs", ignore_errors=True)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, **pipes | options)

    def call(self, command, status=0, **options):
        process = self.start(command, **options)
        try:
            output = process.communicate(timeout=PATIENCE)[0]
        finally:
            process.kill()
        assert process.returncode == status, output
        return output

    def run(self, *flags, status=0, **config):
        return self.call(self.command(*flags, **config), status)

    def jobs(self):
        """How many jobs of each rule the last run finished. Every job writes a log."""
        logs = self.results / "logs"
        return Counter(path.relative_to(logs).parts[0].removesuffix(".log") for path in logs.rglob("*.log"))

    def fitted(self):
        """The (condition, classes, replicate) cells that the last run fitted."""
        ran = {path.stem for path in (self.results / "logs" / "fit").glob("*.log")}
        return {
            (row.condition, row.classes, replicate)
            for row in self.table("batches.csv").itertuples()
            if f"{row.result.split('/')[1]}-{row.first}-{row.last}" in ran
            for replicate in range(row.first, row.last + 1)
        }

    def table(self, name):
        return (pd.read_csv if name.endswith(".csv") else pd.read_parquet)(self.results / name)

    def assert_same(self, other, **tolerance):
        for name in TABLES:
            pd.testing.assert_frame_equal(self.table(name), other.table(name), check_exact=not tolerance, **tolerance)

    def leftovers(self):
        return [*self.results.rglob("*partial*"), *self.results.glob("temporary/*")]
