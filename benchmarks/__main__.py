"""Run the benchmarks, from the repository's root. With no names, all parts run."""

import argparse
import ast
import platform
import subprocess
import sys
from pathlib import Path

from benchmarks.measure import ROOT

HELPERS = ("measure", "replication")  # they time nothing of their own


def summary(path: Path) -> str:
    """The first line of a module's docstring, read without importing its peers."""
    return ast.get_docstring(ast.parse(path.read_text(encoding="utf-8"))).splitlines()[0]


PARTS = {path.stem: summary(path) for path in sorted(ROOT.glob("benchmarks/[a-z]*.py")) if path.stem not in HELPERS}

parser = argparse.ArgumentParser(
    prog="python -m benchmarks",
    description=__doc__,
    epilog="\n".join(f"  {name:<12}{text}" for name, text in PARTS.items()),
    formatter_class=argparse.RawDescriptionHelpFormatter,
)
parser.add_argument("parts", nargs="*", choices=list(PARTS), metavar="PART")
names = parser.parse_args().parts or list(PARTS)
print(platform.platform(), f"Python {platform.python_version()}")
failed = []
for name in names:
    print(f"\n== {name}: {PARTS[name]}", flush=True)
    if subprocess.call([sys.executable, "-u", "-m", f"benchmarks.{name}"], cwd=ROOT):
        failed.append(name)
sys.exit(f"These parts failed: {', '.join(failed)}" if failed else 0)
