"""A saved fit opens as it was, whichever release wrote it, and nothing of the user's is lost."""

import json
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from threading import Barrier, Event, Thread

import h5py
import matplotlib
import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import enumix
from enumix.api import archive, outputs
from enumix.api.folder import claimed
from enumix.api.layout import possible_names
from enumix.api.records import ATTRIBUTES
from enumix.api.threads import one_blas_thread
from enumix.cli import main
from enumix.report.style import print_style

FIXTURES = Path(__file__).parents[1] / "fixtures"
SAVED, ANSWERS = FIXTURES / "saved", FIXTURES / "messy" / "lca_clean.csv"
QUICK = ["fit", str(ANSWERS), "--items", "u1-u4", "--ml-only", "--no-search", "--starts", "3", "--cores", "1"]
NOT_STORED = {
    "model",
    "blocks",
    "membership",
}  # of a solution or its fit: made again on loading, or of use only while fitting


def files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != ".enumix-lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@pytest.mark.parametrize("saved", sorted(SAVED.iterdir()), ids=lambda path: path.name)
def test_results_of_earlier_releases_open(saved, tmp_path):
    """A change of format adds a folder here. None is ever rewritten."""
    top = saved / "robust" if (saved / "robust").exists() else saved
    archive.write_archive(enumix.load(saved), tmp_path)
    for loaded in (enumix.load(saved), enumix.load(tmp_path)):
        for name in ("criteria", "estimates"):
            expected = pd.read_csv(top / f"{name}.csv")
            keys = list(expected.columns[:3])
            found = expected[keys].merge(getattr(loaded, name), on=keys)
            pd.testing.assert_frame_equal(found[expected.columns], expected)
        solution = loaded.solution(2)
        assert np.allclose(solution.model.report(solution.theta).mean(axis=0), solution.estimates.mean)
        assert np.allclose(solution.model.membership(solution.theta), solution.classification.membership, atol=0.01)
        if solution.fit:
            with h5py.File(top / "posterior_2.nc") as file:
                for key, prior in json.loads(file.attrs["priors"]).items():
                    assert archive._alike(solution.model.priors[key], prior), key
    assert "<table" in loaded._repr_html_() and "Classes" in loaded.summary()
    assert loaded.report.writeup["Results"]


def test_format_1_puts_the_recommended_student_t_model_on_top():
    loaded = enumix.load(SAVED / "format1_robust")
    assert (loaded.analysis.residuals, loaded.recommended) == ("student_t", 2)
    assert (loaded.stated.analysis.residuals, loaded.stated.recommended) == ("normal", 1)
    assert "non_normal_residuals" not in set(loaded.stated.flags["kind"])
    assert loaded.membership.query("classes == 2")["class"].value_counts().tolist() == pytest.approx([40, 20], abs=1)
    expected = pd.read_csv(SAVED / "format1_robust" / "criteria.csv")
    pd.testing.assert_frame_equal(loaded.stated.criteria, expected)


@pytest.mark.parametrize("kind", ATTRIBUTES, ids=lambda kind: kind.__name__)
def test_the_format_has_a_key_for_every_attribute(kind):
    names = [each.name for each in fields(kind)] if is_dataclass(kind) else getattr(kind, "_fields", None)
    assert set(names or kind.model_fields) - set(ATTRIBUTES[kind].values()) <= NOT_STORED


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("fault", ["cut short", "another fit's", "changed draws"])
def test_a_posterior_that_is_not_the_fits_own_is_refused(version, fault, tmp_path):
    shutil.copytree(SAVED / "format1_full", tmp_path, dirs_exist_ok=True)
    if version == 2:
        archive.write_archive(enumix.load(tmp_path), tmp_path)
    path = tmp_path / "posterior_2.nc"
    if fault == "cut short":
        path.write_bytes(path.read_bytes()[:20_000])
    elif fault == "another fit's":
        shutil.copy(SAVED / "format1_robust" / path.name, path)
    else:
        with h5py.File(path, "r+") as file:
            file["posterior/slope"][0, :5] = 0
    with pytest.raises(enumix.InputError, match=r"posterior_2\.nc is damaged, or belongs to another fit"):
        enumix.load(tmp_path)


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    folder = tmp_path_factory.mktemp("earlier")
    assert main([*QUICK, "--classes", "1", "--out", str(folder)]) == 0
    return folder


@pytest.fixture
def folder(earlier, tmp_path):
    return Path(shutil.copytree(earlier, tmp_path / "fit"))


def test_every_file_written_is_foreseen(earlier):
    assert {name for name in files(earlier) if not name.startswith(".")} <= set(possible_names([1]))


def test_a_fit_in_which_every_count_fails_keeps_the_earlier_one(folder, capsys):
    before = files(folder)
    assert main([*QUICK, "--classes", "7", "--out", str(folder)]) == 1
    assert "the earlier fit" in capsys.readouterr().err and files(folder) == before


@pytest.mark.parametrize("name", ["figures/criteria.pdf", "stated/estimates.csv", "stated"])
def test_a_file_in_the_way_is_noticed_before_the_fit(name, folder, capsys):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text("mine")
    assert main([*QUICK, "--classes", "1-2", "--out", str(folder)]) == 2
    printed = capsys.readouterr()
    assert not printed.out and str(folder / name) in printed.err


def test_a_fit_that_cannot_be_saved_where_asked_survives_elsewhere(folder, capsys, monkeypatch):
    before, write = files(folder), outputs._write_summary

    def full_disk(result, place):
        if place.is_relative_to(folder):
            raise OSError(28, "No space left on device")
        write(result, place)

    monkeypatch.setattr(outputs, "_write_summary", full_disk)
    assert main([*QUICK, "--classes", "2", "--out", str(folder)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    (refuge,) = folder.parent.glob("fit_*")
    assert "No space left" in line and f"saved in {refuge}" in line
    assert files(folder) == before and enumix.load(refuge).recommended == 2


def test_a_fault_in_the_report_does_not_cost_the_fit(folder, monkeypatch):
    before, loaded = files(folder), enumix.load(SAVED / "format2_profiles")
    monkeypatch.setattr("enumix.report.fit.Report.write", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError, match="The fit itself is saved in"):
        loaded.save(folder)
    (refuge,) = folder.parent.glob("fit_*")
    assert files(folder) == before and enumix.load(refuge).estimates.equals(loaded.estimates)


def test_a_write_that_the_system_refuses_is_an_error_and_no_crash(folder, tmp_path, monkeypatch):
    """HDF5 crashes if it meets a full disk itself. A limit on a file's size fails the same call."""
    resource = pytest.importorskip("resource")
    monkeypatch.setenv("HOME", str(tmp_path))
    before, loaded = files(folder), enumix.load(SAVED / "format1_full")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"could not be saved in .* Nor could it be saved anywhere else"):
            loaded.save(folder)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert files(folder) == before and list(tmp_path.iterdir()) == [folder]


def test_a_second_fit_into_a_busy_folder_is_refused_before_it_starts(folder, capsys):
    with claimed(folder):
        assert main([*QUICK, "--classes", "2", "--out", str(folder)]) == 2
    printed = capsys.readouterr()
    assert not printed.out and "another fit is writing" in printed.err


def test_ctrl_c_ends_a_long_chain_and_keeps_the_earlier_fit(folder):
    """Left alone, these chains would run for hours."""
    flags = ["--items", "u1-u4", "--classes", "2", "--no-search", "--thin", "90000", "--cores", "2", "--out", folder]
    before, command = files(folder), [sys.executable, "-m", "enumix", "fit", ANSWERS, *flags]
    enumix.fit(ANSWERS, items="u1-u4", classes=2, search=False, draws=20, warmup=20)  # compiles the kernels
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=hear_ctrl_c) as process:
        try:
            process.stdout.readline()
            time.sleep(3)
            process.send_signal(signal.SIGINT)
            assert (process.wait(60), process.stderr.read()) == (130, b"")
        finally:
            process.kill()
    assert files(folder) == before


def hear_ctrl_c():
    """A job in the background inherits a deaf ear."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.parametrize(
    ("context", "setting"),
    [
        (one_blas_thread, lambda: [library["num_threads"] for library in threadpool_info()]),
        (print_style, lambda: matplotlib.rcParams["font.size"]),
    ],
)
def test_overlapping_calls_give_the_hosts_settings_back(context, setting):
    """The first call ends while the second runs, or waits to."""
    started, first_ended = Barrier(2), Event()

    def second():
        started.wait()
        with context():
            first_ended.wait()

    with threadpool_limits(2), matplotlib.rc_context({"font.size": 30}):
        before, thread = setting(), Thread(target=second)
        thread.start()
        with context():
            started.wait()
            thread.join(0.1)
            assert setting() != before
        first_ended.set()
        thread.join()
        assert setting() == before


def test_a_saved_fit_keeps_its_priors_when_the_defaults_change(tmp_path):
    loaded = enumix.load(SAVED / "format1_lca")
    default = loaded.solution(2).model.priors
    loaded.solution(2).model.priors = default | {"shares": {"concentration": 3.5}}
    archive.write_archive(replace(loaded), tmp_path)
    model = enumix.load(tmp_path).solution(2).model
    shares = model.draw_prior(np.random.default_rng(0), 4000)[:, 0, 0]
    assert shares.var() == pytest.approx(1 / (4 * (2 * 3.5 + 1)), rel=0.1)


def test_format_2_keeps_the_search_the_stated_model_and_the_users_choice():
    loaded = enumix.load(SAVED / "format2_search")
    pd.testing.assert_frame_equal(loaded.models, pd.read_csv(SAVED / "format2_search" / "models.csv"))
    assert (loaded.analysis.residuals, loaded.stated.analysis.residuals) == ("student_t", "normal")
    assert (loaded.recommended, loaded.chosen, loaded.choice.names) == (1, 2, ("High", "Low"))
