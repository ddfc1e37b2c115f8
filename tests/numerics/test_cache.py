import os
import subprocess
import sys

from enumix.numerics.sources import _read, source_digest

SCRIPT = """
import numpy as np
from enumix.posterior.relabelling import match
print(match(np.eye(3), np.eye(3)[[1, 2, 0]]))
"""


def start(cache):
    environment = os.environ | {"ENUMIX_CACHE": str(cache)}
    return subprocess.Popen(
        [sys.executable, "-c", SCRIPT], env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def test_jobs_that_start_together_compile_once_and_later_ones_not_at_all(tmp_path):
    together = [start(tmp_path) for _ in range(3)]
    answers, messages = zip(*(job.communicate() for job in together), strict=True)
    assert answers == ("[1 2 0]\n",) * 3
    assert sum("compiling" in message for message in messages) == 1
    assert start(tmp_path).communicate() == ("[1 2 0]\n", "")


def test_cut_files_are_compiled_again(tmp_path):
    start(tmp_path).communicate()
    for pattern in ("*/*.nbc", "*/*.nbi"):
        (file,) = tmp_path.glob(pattern)
        file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
        answer, message = start(tmp_path).communicate()
        assert answer == "[1 2 0]\n" and message.startswith("enumix: compiling")
    assert start(tmp_path).communicate() == ("[1 2 0]\n", "")


def test_a_cache_that_cannot_be_written_does_not_stop_the_work(tmp_path):
    (tmp_path / "file").touch()
    answer, message = start(tmp_path / "file" / "cache").communicate()
    assert answer == "[1 2 0]\n" and "cannot be kept" in message and "Traceback" not in message


def test_a_digest_covers_what_a_module_imports():
    assert "enumix.numerics.lanes" in _read("enumix.numerics.functions")[1]
    assert source_digest("enumix.numerics.functions") == source_digest(
        "enumix.numerics.functions", "enumix.numerics.lanes"
    )
    assert source_digest("enumix.numerics.functions") != source_digest("enumix.numerics.lanes")
