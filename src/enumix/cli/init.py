"""Write a commented study file to start from, and beside it the JSON schema with which editors check it."""

import argparse
import shlex
from pathlib import Path

from enumix.errors import InputError
from enumix.pipeline.launch import WORKFLOW

TEMPLATES = WORKFLOW / "config" / "templates"
SCHEMA = "study.schema.json"


def arguments(parser: argparse.ArgumentParser) -> None:
    families = sorted(path.stem for path in TEMPLATES.glob("*.yaml"))
    parser.add_argument("file", nargs="?", type=Path, default=Path("study.yaml"), help="default: study.yaml")
    parser.add_argument("--family", choices=families, default="growth", help="default: growth")


def run(options: argparse.Namespace) -> None:
    from enumix.study.schema import schema_text

    path = options.file if options.file.suffix else options.file.with_suffix(".yaml")
    if path.exists():
        raise InputError(f"{path} exists already: name another file")
    path.parent.mkdir(parents=True, exist_ok=True)
    template = (TEMPLATES / f"{options.family}.yaml").read_text(encoding="utf-8")
    path.write_text(f"# yaml-language-server: $schema={SCHEMA}\n{template}", encoding="utf-8")
    path.with_name(SCHEMA).write_text(schema_text(), encoding="utf-8")
    print(f"Wrote {path}. Edit it, then run: enumix study {shlex.quote(str(path))}")
