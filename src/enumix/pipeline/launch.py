"""Find the workflow's files, in a checkout or in an installed package, and start Snakemake on them."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from enumix.errors import InputError, suggestion

PACKAGE = Path(__file__).parents[1]
_INSTALLED = Path(__file__).parent / "files"
WORKFLOW = _INSTALLED if _INSTALLED.is_dir() else PACKAGE.parents[1]
SNAKEFILE = str(WORKFLOW / "Snakefile")  # for a user's `module` statement
NEEDS_WSL = "Snakemake needs WSL on Windows; without it, `enumix study` takes only --cores, --out and --replicates"


def find_study(name: str) -> Path:
    """A study file by its path, or by its name in config/studies: the working folder's first, then the package's."""
    folders = (Path("config/studies"), WORKFLOW / "config" / "studies")
    for path in (Path(name).expanduser(), *(folder / f"{name}.yaml" for folder in folders)):
        if path.is_file():
            return path
    if Path(name).suffix or os.sep in name:
        raise InputError(f"{name}: there is no such study file")
    known = sorted({path.stem for folder in folders for path in folder.glob("*.yaml")})
    raise InputError(f"there is no study `{name}`; {suggestion(name, known)}")


def snakemake_command(config: dict[str, Any], flags: Sequence[str] = ()) -> list[str]:
    """The command that runs the workflow with these settings, and with Snakemake's own `flags`."""
    flags = [part for flag in flags for part in (flag.split("=", 1) if flag.startswith("--config=") else [flag])]
    settings = [f"{key}={value}" for key, value in config.items() if value is not None]
    if "--profile" in flags[:-1]:
        index = flags.index("--profile") + 1
        if not Path(flags[index]).exists() and (shipped := WORKFLOW / "profiles" / Path(flags[index]).name).is_dir():
            flags[index] = str(shipped)
    index = next((index for index, flag in enumerate(flags) if flag in ("--config", "-C")), len(flags))
    flags[index : index + 1] = ["--config", *settings]  # Snakemake heeds only one `--config`.
    own = ["--snakefile", SNAKEFILE, "--workflow-profile", str(WORKFLOW / "profiles" / "default")]
    return [sys.executable, "-m", "snakemake", *own, *flags]
