"""`enumix plan` and `enumix study` under Windows' own Python, which has neither Snakemake's shell nor `fcntl`."""

import pandas as pd
from cli import test_windows as windows

pytestmark = windows.pytestmark


def test_a_plan_runs_and_snakemakes_flags_get_one_line(tmp_path):
    folder = tmp_path / "Mes données"
    folder.mkdir()
    population = f"{{family: lca, shares: [0.4, 0.6], probabilities: {[[0.9] * 5, [0.1] * 5]}}}"
    (folder / "idée 1.yaml").write_text(f"population: {population}\nanalysis: {{sampler: none}}\n")
    flags = ["--sizes", "200", "--replicates", "2", "--cores", "1", "--out", "été"]
    assert "N = 200 is the smallest size" in windows.enumix(folder, "plan", "idée 1.yaml", *flags)
    assert pd.read_csv(folder / "été" / "plan.csv")["correct"].tolist() == [1]
    assert (folder / "été" / "study" / "report.html").exists()
    refusal = windows.python(folder, "-m", "enumix", "study", "été/study.yaml", "--dry-run").stderr
    assert "needs WSL" in refusal.splitlines()[-1]
    assert "Traceback" not in refusal
