import os
import subprocess
import sys
from pathlib import Path

import pytest

from enumix.cli import COMMANDS, main


@pytest.mark.parametrize("arguments", [["--help"], ["fit", "--help"]])
def test_help_imports_nothing_heavy(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "enumix", *arguments], capture_output=True, text=True, env=os.environ
    )
    assert done.returncode == 0
    assert done.stdout.startswith("usage: enumix")
    assert not {line.split("|")[-1].strip() for line in done.stderr.splitlines()} & {"scipy", "pandas", "numba"}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name, capsys):
    with pytest.raises(SystemExit) as caught:
        main([name, "--help"])
    assert caught.value.code == 0
    assert f"enumix {name}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fti", "did you mean `fit`?"),
        ("fit", "required: FILE"),
        ("fit a.csv --outcom y", "did you mean `--outcome`?"),
        ("fit a.csv --outcome y1 y2", "`y2` belongs to no option"),
        ("fit a.csv", "name the columns to fit"),
        ("fit a.csv --outcome y", "a.csv: there is no such file"),
        ("fit a.csv --outcome y --classes 4-1", "classes must be counts from 1 to 20"),
        ("fit a.csv --outcome y --cores 0", "cores must be"),
        ("fit a.csv --outcome y --degree 7", "degree: must be at most 3"),
        ("fit a.csv --outcome y --times -1,x", "times: must be a number, not `x`"),
        ("fit a.csv --outcome y --ml-only --draws 9", "leaves no use for `draws`"),
        ("fit a.csv --items u --degree 2", "`degree` does not apply"),
        ("fit a.csv --items u --analysis none.yaml", "none.yaml: No such file"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(command, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(command.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())


def test_an_interruption_is_quiet(monkeypatch, capsys):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("enumix.cli.example.run", interrupt)
    assert main(["example"]) == 130
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["reading", "symptoms"])
def test_an_example_may_be_written_again_unless_it_was_edited(name, tmp_path):
    file = tmp_path / "example.csv"
    command = ["example", name, "--out", str(file)]
    assert main(command) == main(command) == 0
    file.write_text(edited := file.read_text() + "mine\n")
    assert main(command) == 2 and file.read_text() == edited


def test_the_program_ends_with_its_output_and_a_plugins_open_file_written(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from enumix.plugins import criterion\n"
        "log = open('log.txt', 'w')\n"
        "log.write('loaded')\n"
        "criterion('mine', needs='maximum')(lambda fit: 0.0)\n"
    )
    script = "from enumix import cli, plugins; plugins.load({}); cli.program()"
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    for files in ([], ["mine.py"]):
        command = [sys.executable, "-c", script.format(files), "--help"]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=buffered)
        assert done.returncode == 0 and done.stdout.endswith("gives the version.\n")
    assert (tmp_path / "log.txt").read_text() == "loaded"


def test_a_plain_growth_fit_imports_no_library_that_it_can_do_without(tmp_path):
    file = Path(__file__).parents[1] / "fixtures" / "messy" / "growth_clean.csv"
    arguments = ["fit", file, "--outcome=y", "--classes=1-2", "--draws=100", "--no-search", "--out", tmp_path]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "enumix", *arguments], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "docx" in imported
    assert not imported & {"matplotlib.pyplot", "seaborn", "xarray", "scipy.stats", "scipy.optimize", "rich"}
