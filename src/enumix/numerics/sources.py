"""Digests of source code, so that nothing computed by older code is ever reused."""

import hashlib
import re
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^\s*from (enumix[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def _path(module: str) -> Path | None:
    base = _ROOT.joinpath(*module.split("."))
    return next((path for path in (base.with_suffix(".py"), base / "__init__.py") if path.is_file()), None)


@cache
def _read(module: str) -> tuple[str, frozenset[str]]:
    """A module's text and the package's modules that it imports, at any depth of its code."""
    path = _path(module)
    if path is None:
        raise ModuleNotFoundError(module)
    text = path.read_text(encoding="utf-8")
    imported = set()
    for parent, names in _IMPORT.findall(text):
        imported.add(parent)
        if (found := _path(parent)) and found.name == "__init__.py":
            imported.update(child for name in re.findall(r"\w+", names) if _path(child := f"{parent}.{name}"))
    return text, frozenset(imported - {"enumix"})


def reached(*modules: str, leaving_out: frozenset[str] = frozenset()) -> set[str]:
    """These modules and all that they reach by `from enumix... import`, but not through those left out."""
    found: set[str] = set()
    waiting = list(modules)
    while waiting:
        if (module := waiting.pop()) not in found and module not in leaving_out:
            found.add(module)
            waiting.extend(_read(module)[1])
    return found


@cache
def source_digest(*modules: str, leaving_out: frozenset[str] = frozenset()) -> str:
    """A hash of all the source that these modules reach. Nothing is imported."""
    texts = (_read(module)[0] for module in sorted(reached(*modules, leaving_out=leaving_out)))
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:16]
