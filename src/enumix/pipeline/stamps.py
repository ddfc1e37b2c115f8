"""Keeps the summaries current, though their names are fixed and cannot hold a digest.

Each summary job also writes an empty file whose name does hold one. When what it summarises changes, so does that name,
and Snakemake finds an output missing.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from enumix.pipeline.launch import PACKAGE


def package_digest(*leaving_out: str) -> str:
    """Names the package's code and templates, except for the top-level folders given."""
    found = hashlib.sha256()
    for path in sorted(path for suffix in ("py", "html", "css") for path in PACKAGE.rglob(f"*.{suffix}")):
        if path.relative_to(PACKAGE).parts[0] not in leaving_out:
            found.update(path.read_bytes())
    return found.hexdigest()


@contextmanager
def stamping(stamp: Path) -> Iterator[None]:
    """Void the stage's earlier stamps before its outputs change, and write this one once they are whole."""
    stamp.parent.mkdir(parents=True, exist_ok=True)
    for earlier in stamp.parent.glob(f"{stamp.name.split('-')[0]}-*"):
        earlier.unlink()
    yield
    stamp.touch()
