"""The commands and the code of the manual's first pages run as they are written, and give what the pages show."""

import json
import subprocess
import sys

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
    assert pages.shows(output, "3 classes, ... entropy")
    for wrong in (
        "4 classes",
        "3 classes, ... BIC",
        "LOO of 10955.6",
        "entropy of 0.71",
        "entropy\n...\nclasses",
        "a BIC",
    ):
        assert not pages.shows(output, wrong)


def test_the_readme(capsys):
    assert any(step.commands for step in pages.steps("README.md"))
    follow("README.md", capsys)


def test_the_first_pages_show_nothing_that_is_not_run():
    """The README's Snakemake command has a test of its own, and .ci/run installs uv and runs pytest."""
    shown = [*pages.blocks("README.md"), *pages.blocks("docs/tutorial.md")]
    assert {language for language, _ in shown} == {"sh", "text"}
    programs = [words[0] for language, text in shown if language == "sh" for words in pages.command_lines(text)]
    assert [name for name in programs if name != "enumix"] == ["pip", "snakemake", "pytest"]


def test_the_readmes_study_on_one_replicate(tmp_path):
    (command,) = (words for words in pages.command_lines(pages.blocks("README.md")[0][1]) if words[0] == "snakemake")
    smaller = ["--snakefile", pages.ROOT / "Snakefile", "--config", "replicates=1"]
    run = subprocess.run([sys.executable, "-m", *command, *smaller], capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stdout + run.stderr
    fits = pd.read_parquet(tmp_path / "results/paper/fits.parquet")
    assert len(fits) == 4800 / 200 and not fits["failed"].any()
    assert (tmp_path / "results/paper/figures/figure1_correct_choice.png").exists()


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


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for page in pages.PAGES:
        for path, anchor in pages.links(page):
            assert path.exists() and (not anchor or anchor in pages.anchors(path)), f"{page}: {path.name}#{anchor}"
    assert {path for path, _ in pages.links("README.md")} >= {pages.ROOT / page for page in pages.PAGES[1:]}
