"""The report in a real browser: its images decode, users' text is not markup, and nothing is fetched."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest
import reported

from enumix.report.fit import Report

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"]

# The report allows no scripts, so a page beside it looks in.
INSPECTOR = """<meta charset="utf-8"><pre id="found"></pre>
<script>
function inspect(frame) {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  document.getElementById("found").textContent = JSON.stringify({
    text: page.body.textContent,
    images: [...page.images].map(image => image.naturalWidth),
    foreign: all("script, i, :is(h1, p, li) b, img:not([src^='data:'])").length,
    broken: all("a").filter(link => !page.getElementById(link.hash.slice(1))).length,
    fetched: frame.contentWindow.performance.getEntriesByType("resource").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    answer: page.getElementById("answer").getBoundingClientRect().top,
  });
}
</script>
<iframe src="report.html" width="800" height="600" onload="inspect(this)"></iframe>"""


@pytest.mark.skipif(BROWSER is None, reason="needs Chromium or Chrome")
@pytest.mark.parametrize(
    ("fitted", "names"),
    [(reported.with_outliers, [reported.OUTCOME, reported.TIME, reported.OUTLIER]), (reported.binary, reported.ITEMS)],
)
def test_report_opens(fitted, names, tmp_path):
    report = Report(fitted())
    (tmp_path / "report.html").write_text(report.html(), encoding="utf-8")
    (tmp_path / "inspector.html").write_text(INSPECTOR)
    flags = ["--headless", "--no-first-run", "--allow-file-access-from-files", *(f"--disable-{part}" for part in QUIET)]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        BROWSER,
        *flags,
        f"--user-data-dir={tmp_path / 'profile'}",
        "--dump-dom",
        (tmp_path / "inspector.html").as_uri(),
    ]
    page = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=300).stdout
    found = json.loads(html.unescape(re.search(r'<pre id="found">(.*?)</pre>', page, re.DOTALL)[1]))

    assert all(name in found["text"] for name in names)
    assert len(found["images"]) == len(report.figure_names) == 6 + bool(report.enumeration.stated)
    assert min(found["images"]) > 0
    assert (found["foreign"], found["broken"], found["fetched"], found["overflow"]) == (0, 0, 0, 0)
    assert found["answer"] < 250
