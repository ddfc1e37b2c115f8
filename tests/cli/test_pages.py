"""The commands and the code of the manual's first pages run as they are written, and give what the pages show."""

import json

import docx
import pages
import pandas as pd
import pytest

from enumix.cli import main


def follow(page, capsys):
    for commands, printed in pages.steps(page):
        assert [main(arguments) for arguments in commands] == [0] * len(commands), commands
        output = capsys.readouterr().out
        for text in printed:
            assert pages.shows(output, text), f"{page} shows\n{text}\nbut the output is\n{output}"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")


def test_a_page_must_show_what_is_printed():
    output = "3 classes, with a LOO\nof 10945.6 and an entropy of 0.91."
    assert pages.shows(output, "3 classes, with a LOO of 10946.1\n...\nentropy of 0.90.")
    for wrong in ("4 classes", "LOO of 10955.6", "entropy of 0.71", "entropy\n...\nclasses", "a BIC"):
        assert not pages.shows(output, wrong)


def test_the_readme(capsys):
    assert any(step.commands for step in pages.steps("README.md"))
    follow("README.md", capsys)


def test_the_tutorial(tmp_path, capsys):
    follow("docs/tutorial.md", capsys)
    answers = {
        path.parent.name: json.loads(path.read_bytes())["recommended"] for path in tmp_path.glob("*/summary.json")
    }
    assert answers.pop("distress_fit") == 1 and set(answers.values()) == {3}
    means = pd.read_csv("reading_fit/estimates.csv").query("classes == 3").groupby("parameter")["mean"].apply(list)
    assert means["intercept"] == pytest.approx([48.1, 34.4, 31.8], abs=0.15)
    assert means["slope"] == pytest.approx([6.0, 9.5, 3.3], abs=0.1)
    children = pd.read_csv("classified.csv").merge(pd.read_csv("reading.csv").drop_duplicates("child"))
    assert (children["class"] == children["true_class"]).mean() > 0.93
    exam = pd.read_csv("reading_relations/relations.csv").query("variable == 'exam'")
    text = " ".join(paragraph.text for paragraph in docx.Document("reading_relations/writeup.docx").paragraphs)
    assert f"The mean was {exam['estimate'].iloc[0]:.1f} [" in text and "Bakk, Z., & Kuha" in text
    assert (abs(exam["estimate"] - [65, 65, 50]) < 3 * exam["se"]).all()


def test_the_python_pages(tmp_path):
    names = {}
    exec("\n".join(pages.code(f"docs/{name}.md") for name in ("python", "report", "saved-format")), names)
    assert names["again"].recommended == names["symptoms"].recommended == 3
    assert names["again"].classify(names["new"])["class_name"].tolist() == ["Behind", "Ahead"]
    assert len(names["merged"]) == len(names["scores"])
    assert names["record"]["format"] == 2
    assert all((tmp_path / name).read_bytes().startswith(b"%PDF") for name in ("classes.pdf", "two_classes.pdf"))
