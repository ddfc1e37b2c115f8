import errno
import fcntl
import os
import random
import resource
import shutil
import signal
import time
from functools import partial

import pytest
from pipeline.running import TABLES_ONLY

from enumix.errors import InputError
from enumix.pipeline.lock import locked


def interrupt(project, number, *, jobs, delay=0.0, group=True, flags=()):
    """Send a signal to a run, `delay` seconds after so many jobs. Gives its status and output; None if it had ended."""
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A test run in the background ignores it.
    process = project.start(project.command(*flags), start_new_session=True, preexec_fn=heed_ctrl_c)
    while process.poll() is None and project.jobs().total() < jobs:
        time.sleep(0.01)
    time.sleep(delay)
    if running := process.poll() is None:
        (os.killpg if group else os.kill)(process.pid, number)
    output = process.communicate()[0]  # It returns once the run's workers and jobs have ended too.
    assert running or process.returncode == 0, output
    return (process.returncode, output) if running else None


def test_the_same_command_carries_on_after_a_kill_ctrl_c_and_a_failed_write(fresh, finished):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    output = fresh.call(fresh.command(*TABLES_ONLY), status=1, preexec_fn=limit_files)
    assert output.count("enumix: loglik:") == 1
    assert "Traceback" not in output
    assert not list(fresh.results.rglob("*.parquet"))
    assert interrupt(fresh, signal.SIGKILL, jobs=3, flags=TABLES_ONLY)[0] == -signal.SIGKILL
    status, output = interrupt(fresh, signal.SIGINT, jobs=3, flags=TABLES_ONLY)
    assert status == 130
    assert output.endswith("enumix: the run was interrupted. The same command carries on from here.\n")
    assert not any(word in output.lower() for word in ("fail", "error", "traceback", "killed"))
    fresh.run(*TABLES_ONLY)
    fresh.assert_same(finished)
    assert not fresh.leftovers()


@pytest.mark.deployment
def test_ten_kills_at_random_moments_change_nothing(fresh, finished):
    rng, kills = random.Random(1), 0
    while kills < 10:
        shutil.rmtree(fresh.results, ignore_errors=True)
        while kills < 10 and not (fresh.results / "report.html").exists():
            summarising = len(list(fresh.results.glob("cells/*/*.gz"))) == 8
            moment = {
                "jobs": rng.randint(1, 2 if summarising else 12),
                "delay": rng.uniform(0, 0.8 if summarising else 0.1),
            }
            kills += bool(interrupt(fresh, signal.SIGKILL, group=rng.random() < 0.7, **moment))
        fresh.run()
        fresh.assert_same(finished)
        assert (fresh.results / "headline.txt").read_text() == (finished.results / "headline.txt").read_text()
        ours, theirs = ({path.name for path in each.results.glob("figures/*.p??")} for each in (fresh, finished))
        assert ours == theirs
        assert not list(fresh.results.glob("temporary/*"))


def test_a_second_run_on_the_same_results_is_refused(fresh):
    with locked(fresh.results):
        assert "another run is writing to results/tiny" in fresh.run(status=1).splitlines()[-1]
    assert not fresh.jobs()


@pytest.mark.filterwarnings("ignore:.*flock")
def test_a_file_system_without_flock_is_still_locked(tmp_path, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", unsupported)
    for _ in range(2):
        with locked(tmp_path), pytest.raises(InputError, match="another run"), locked(tmp_path):
            pass


def test_a_run_that_the_disk_cannot_hold_is_refused(fresh):
    huge = {"small": {"population": {"n": 100_000}}, "large": None}
    fresh.edit(factors={"size": huge}, analysis={"sampler": {"draws": 1_000_000}})
    assert "this run needs" in fresh.run(status=1, replicates=5000, batch_size=5000).splitlines()[-1]
    assert not fresh.jobs()
