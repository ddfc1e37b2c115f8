"""Run a study with Snakemake, in any folder.

Options that are not listed here go to Snakemake, after the study's name:

  enumix study paper --config replicates=20
  enumix study my_study.yaml --profile slurm --default-resources slurm_account=abc slurm_partition=short
"""

import argparse
import os
import sys
from pathlib import Path

from enumix.errors import InputError


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", help="a study file, or the name of one that ships with enumix")
    parser.add_argument("--cores", help="a number, or `all`, which is the default on one machine")
    parser.add_argument("--out", metavar="DIR", help="results go in DIR/<the study's name> (default: results)")
    parser.add_argument("--replicates", type=int, metavar="N", help="in place of the study's own number")
    parser.set_defaults(unknown=[])


def run(options: argparse.Namespace) -> None:
    from enumix.pipeline.launch import find_study, snakemake_command

    if sys.platform == "win32":
        _run_without_snakemake(options)
        return
    elsewhere = any(flag.split("=")[0] in ("--profile", "--executor", "-e") for flag in options.unknown)
    cores = options.cores or (None if elsewhere else "all")
    config = {"study": find_study(options.study), "results": options.out, "replicates": options.replicates}
    command = snakemake_command(config, [*(["--cores", cores] if cores else []), *options.unknown])
    os.execv(command[0], command)  # Snakemake takes this process's place, so signals reach it.


def _run_without_snakemake(options: argparse.Namespace) -> None:
    from enumix.api.inputs import core_count
    from enumix.pipeline.checks import conclusion
    from enumix.pipeline.direct import run_directly
    from enumix.pipeline.launch import NEEDS_WSL, find_study

    if options.unknown:
        raise InputError(NEEDS_WSL)
    cores = core_count(options.cores or "all")
    plan = run_directly(find_study(options.study), Path(options.out or "results"), cores, options.replicates)
    print(conclusion(plan), end="")
