import subprocess
import sys
from functools import partial

import pytest

from enumix.report.rendering import rendering
from enumix.report.style import new_figure


def line(slope):
    figure = new_figure(1, 1)
    figure.subplots().plot([0, slope])
    return figure


def test_the_number_of_cores_changes_no_byte():
    figures = [partial(line, slope) for slope in (1, 2, 3)]
    with rendering(figures, ["png", "pdf"], cores=1) as alone, rendering(figures, ["png", "pdf"], cores=2) as forked:
        images = list(alone)
        assert list(forked) == images
    assert len({image["png"] for image in images}) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_the_forked_processes_end_with_a_parent_that_is_killed():
    script = """
import os, time
from enumix.report.rendering import rendering
with rendering([lambda: time.sleep(90)] * 2, ["png"], cores=2):
    os.kill(os.getpid(), 9)
"""
    # The pipe closes only once every process that inherited it has ended.
    assert subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, timeout=60).returncode == -9
