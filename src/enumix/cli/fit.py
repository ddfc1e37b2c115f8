"""Fit each number of classes to one data file, and say how many the data support.

  enumix fit FILE --id id --time time --outcome y --classes 1-4 --out DIR        a long file
  enumix fit FILE --outcome y1,y2,y3,y4 --times 0,1,2,3 --classes 1-4 --out DIR  a wide file
  enumix fit FILE --items u1,u2,u3,u4 --classes 1-4 --out DIR                    latent class analysis

A list of columns may be a range, such as y1-y4.
"""

import argparse
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from enumix.data.source import Source
from enumix.errors import listing

REPEATABLE = ("missing", "not_missing", "recode")
LISTS = ("knots", "random_effects", "class_specific", "time_specific")

# Flags for the keys of an analysis file that are most often wanted, with their help.
ANALYSIS_FLAGS = {
    "degree": "Polynomial growth, 0 to 3. Default: 1.",
    "knots": "The times at which a piecewise linear curve bends.",
    "random_effects": "The terms that vary in a class, or `none`. Default: intercept,slope.",
    "class_specific": "Any of covariance,residual_variance. Default: classes share both.",
    "time_specific": "residual_variance, to give each wave its own.",
    "residuals": "normal (the default), student_t or laplace.",
    "priors": "The preset: default, paper or diffuse.",
    "engine": "gibbs (the default) or pymc.",
    "chains": "How many chains to run.",
    "warmup": "Sweeps dropped from the start of each chain.",
    "draws": "Draws kept from each chain.",
    "thin": "Sweeps for each kept draw.",
    "starts": "Random starts of the search for the maximum likelihood.",
    "bootstrap": "Data sets to simulate for each test of a count against the next; 100 is usual.",
}
SWITCHES = {
    "ml_only": ("sampler", "none", "Fit by maximum likelihood alone."),
    "no_ml": ("maximum_likelihood", False, "Skip the search for the maximum likelihood."),
    "no_robust": ("robust_fallback", False, "Do not try Student t residuals when a check rejects normal ones."),
}


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE (--outcome ... | --items ...) [flags]"
    parser.add_argument("file", type=Path, metavar="FILE", help=Source.model_fields["file"].description)
    parser.add_argument("--classes", default="1-4", help="The counts to fit, such as 2, 1-4 or 1,2,5. Default: 1-4.")
    parser.add_argument("--out", type=Path, metavar="DIR", help="The output folder. Default: the file's name + _fit.")
    parser.add_argument("--seed", type=int, default=0, help="The same seed gives the same result. Default: 0.")
    parser.add_argument("--cores", help="How many to use. Default: all.")
    parser.add_argument("--sensitivity", action="store_true", help="Also refit under a standard set of other priors.")
    source_arguments(parser)
    group = parser.add_argument_group("the analysis (a flag goes before the same key in the file)")
    group.add_argument("--analysis", type=Path, metavar="FILE.yaml", help="A file that holds an analysis block.")
    for name, text in ANALYSIS_FLAGS.items():
        group.add_argument(_flag(name), help=text)
    for name, (_, _, text) in SWITCHES.items():
        group.add_argument(_flag(name), action="store_true", help=text)


def source_arguments(parser: argparse.ArgumentParser) -> None:
    """A flag for each key of `Source` but its file."""
    group = parser.add_argument_group("reading the data")
    for name, field in list(Source.model_fields.items())[1:]:
        text = (field.description or "").replace("%", "%%")
        group.add_argument(_flag(name), action="append" if name in REPEATABLE else "store", help=text)


def source_options(options: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(options, name) for name in list(Source.model_fields)[1:]}
    return {name: ",".join(value) if name in REPEATABLE else value for name, value in given.items() if value}


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _analysis_options(options: argparse.Namespace) -> dict[str, Any]:
    values = {name: value for name in ANALYSIS_FLAGS if (value := getattr(options, name)) is not None}
    for name in values.keys() & LISTS:
        values[name] = [part.strip() for part in values[name].split(",") if part.strip() not in ("", "none")]
    return values | {key: value for name, (key, value, _) in SWITCHES.items() if getattr(options, name)}


def run(options: argparse.Namespace) -> int:
    from enumix.api import fitting, inputs, outputs, printing
    from enumix.api.archive import posterior_name
    from enumix.api.folder import check_folder
    from enumix.api.progress import ProgressBar

    counts, cores = inputs.class_counts(options.classes), inputs.core_count(options.cores)
    folder = (options.out or Path(f"{options.file.stem}_fit")).expanduser()
    given = [path for path in (options.file, options.analysis) if path]
    check_folder(folder, [*outputs.ALWAYS, *map(posterior_name, counts)], given)
    prepared = inputs.prepare(options.file, options.analysis, **source_options(options), **_analysis_options(options))
    print(printing.account(prepared.accounting), end="\n\n", flush=True)

    with ProgressBar() as bar, outputs.loading_writers(cores):
        result = fitting.fit_prepared(prepared, counts, options.seed, cores, bar, sensitivity=options.sensitivity)
    result = replace(result, command=shlex.join(["enumix", *options.typed]))
    print(printing.findings(result), end="\n\n", flush=True)

    with ProgressBar() as bar:
        bar(0, 1, "Writing the report")
        outputs.write_outputs(result, folder, cores, given)
    if guarded := outputs.guarded_ids(result):
        note = (
            f"Ids that a spreadsheet would run as a formula ({listing(guarded, 3)}) begin with an apostrophe in the "
            "CSV files. membership.parquet has them as typed."
        )
        print(printing.paragraph(note))
    print(f"The report is {folder / 'report.html'}, with the tables beside it.")
    if result.recommended is None:
        print("enumix: no class count could be fitted; the table gives the reasons", file=sys.stderr)
        return 1
    return 0
