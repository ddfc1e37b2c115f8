"""The tutorial's commands and the Python page's code run as they are written, and give what the pages say."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from enumix.cli import main

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_tutorial(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for command in "".join(blocks("tutorial.md", "sh")).splitlines():
        assert main(shlex.split(command)[1:]) == 0, command
    assert capsys.readouterr().out.splitlines()[1] in (DOCS / "tutorial.md").read_text(encoding="utf-8")
    assert [json.loads(path.read_text())["recommended"] for path in tmp_path.glob("*/summary.json")] == [3] * 4
    means = pd.read_csv("reading_fit/estimates.csv").query("classes == 3").groupby("parameter")["mean"].apply(list)
    assert means["intercept"] == pytest.approx([48.1, 34.4, 31.8], abs=0.15)
    assert means["slope"] == pytest.approx([6.0, 9.5, 3.3], abs=0.1)
    children = pd.read_csv("classified.csv").merge(pd.read_csv("reading.csv").drop_duplicates("child"))
    assert (children["class"] == children["true_class"]).mean() > 0.93


def test_the_python_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks("python.md", "python")), names)
    assert names["again"].recommended == names["symptoms"].recommended == 3
    assert names["again"].classify(names["new"])["class"].tolist() == [3, 1]
    assert len(names["merged"]) == len(names["scores"])
    assert (tmp_path / "classes.pdf").read_bytes().startswith(b"%PDF")
