"""The command under Windows' own Python, on paths with spaces and accents.

Set it up once with `scripts/windows-python --install .`, which needs Wine.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import pages
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
HOME = Path(os.environ.get("WINDOWS_PYTHON_HOME", Path(tempfile.gettempdir()) / "windows-python"))
pytestmark = [
    pytest.mark.deployment,
    pytest.mark.skipif(not (HOME / "python" / "python.exe").exists(), reason="needs scripts/windows-python --install"),
]


def python(folder, *arguments):
    command = [ROOT / "scripts" / "windows-python", *arguments]
    environment = os.environ | {"PYTHONPATH": f"Z:{ROOT / 'src'}", "LC_ALL": "C.UTF-8"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command would compile pandas and Numba anew
    return subprocess.run(
        command, cwd=folder, env=environment, input="", capture_output=True, text=True, encoding="cp1252"
    )


def enumix(folder, *arguments):
    done = python(folder, "-m", "enumix", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_from_a_file_to_named_classes(tmp_path):
    folder = tmp_path / "Mes données"
    folder.mkdir()
    enumix(folder, "example", "symptoms", "--out", "enquête 1.csv")
    flags = ["--items", "sleep-hopeless", "--classes", "2-3", "--draws", "300", "--starts", "10", "--no-search"]
    assert "Read 800 persons from enquête 1.csv" in enumix(folder, "fit", "enquête 1.csv", *flags, "--out", "été 1")
    assert json.loads((folder / "été 1" / "summary.json").read_bytes())["recommended"] == 3
    enumix(folder, "report", "été 1", "--class-names", "Léger,Physique,Sévère", "--out", "été 2")
    enumix(folder, "classify", "été 2", "enquête 1.csv", "--out", "classés.csv")
    assert set(pd.read_csv(folder / "classés.csv")["class_name"]) == {"Léger", "Physique", "Sévère"}

    # Windows lets nobody rename or delete a file that is open, as it is in Excel.
    earlier = (folder / "été 2" / "result.npz").read_bytes()
    script = "import enumix; held = open('été 2/membership.csv'); enumix.load('été 1').save('été 2')"
    assert "It is saved in" in python(folder, "-c", script).stderr
    assert (folder / "été 2" / "result.npz").read_bytes() == earlier
    assert len(list(folder.glob("été 2_*/report.html"))) == 1


@pytest.mark.skipif("WINDOWS_TUTORIAL" not in os.environ, reason="compiles every model anew: set WINDOWS_TUTORIAL")
def test_the_whole_tutorial(tmp_path):
    folder = tmp_path / "Mes données" / "étude 1"
    folder.mkdir(parents=True)
    for commands, printed in pages.steps("docs/tutorial.md"):
        output = "".join(enumix(folder, *arguments) for arguments in commands)
        assert all(pages.shows(output, text) for text in printed), output
    assert len(pd.read_csv(folder / "reading_plan" / "plan.csv")) == 2
