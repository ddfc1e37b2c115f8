"""Fit each number of classes to one data file, and say how many the data support.

  enumix fit FILE --id id --time time --outcome y --classes 1-4 --out DIR        a long file
  enumix fit FILE --outcome y1,y2,y3,y4 --times 0,1,2,3 --classes 1-4 --out DIR  a wide file
  enumix fit FILE --items u1,u2,u3,u4 --classes 1-4 --out DIR                    latent class analysis
  enumix fit FILE --indicators x1,x2,x3 --classes 1-4 --out DIR                  latent profile analysis

A list of columns may be a range, such as y1-y4.
"""

import argparse
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from enumix.cli.flags import add_keys, add_source, source_values
from enumix.data.source import Source
from enumix.errors import listing
from enumix.families import FAMILIES
from enumix.families.analysis import MaximumLikelihood, Sampler
from enumix.shorthands import INNER_KEYS, SWITCHES, flag

# Every key of an analysis block is a flag, except for these, which have shorthands.
BLOCKS = ("sampler", "maximum_likelihood", "priors", "robust_fallback")


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE (--outcome ... | --items ... | --indicators ...) [options]"
    parser.add_argument("file", type=Path, metavar="FILE", help=Source.model_fields["file"].description)
    parser.add_argument(
        "--classes",
        help="The numbers of classes, such as 2, 1-4 or 1,2,5. Default: 1-4, and up to 8 while the largest wins.",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="The output folder. Default: the file's name + _fit.")
    parser.add_argument("--seed", type=int, default=0, help="The same seed gives the same result. Default: 0.")
    parser.add_argument("--cores", help="How many to use. Default: all.")
    parser.add_argument("--sensitivity", action="store_true", help="Also refit under a standard set of other priors.")
    parser.add_argument("--plugins", default="", metavar="FILE.py", help="Your own criteria: files, joined by commas.")
    parser.add_argument("--no-progress", dest="progress", action="store_false", help="Show no progress bar.")
    add_source(parser, but=frozenset(_keys()))
    group = parser.add_argument_group("the analysis (an option overrides the same key in the file)")
    group.add_argument("--analysis", type=Path, metavar="FILE.yaml", help="A file that holds an analysis block.")
    add_keys(group, _keys())
    group.add_argument("--priors", help="The preset: default, diffuse or, except for profiles, paper.")
    defaults = Sampler.model_fields | MaximumLikelihood.model_fields
    for name, inner in INNER_KEYS.items():
        group.add_argument(flag(name), help=f"{inner.help} Default: {defaults[name].default}.")
    for name, switch in SWITCHES.items():
        group.add_argument(flag(name), action="store_true", help=switch.help)


def _keys() -> dict[str, dict[str, FieldInfo]]:
    """Each key of an analysis block, with its field in each family that has it."""
    keys: dict[str, dict[str, FieldInfo]] = {}
    for family in FAMILIES.values():
        for key, field in family.analysis.model_fields.items():
            if key not in BLOCKS:
                keys.setdefault(key, {})[family.name] = field
    return keys


def keywords(options: argparse.Namespace) -> dict[str, Any]:
    """The flags that were given, as keywords of `enumix.fit`."""
    names = (*_keys(), "priors", *INNER_KEYS)
    values = {name: value for name in names if (value := getattr(options, name)) is not None}
    switches = {key: value for name, (key, value, _) in SWITCHES.items() if getattr(options, name)}
    return source_values(options) | values | switches


def run(options: argparse.Namespace) -> int:
    from enumix import plugins
    from enumix.api import fitting, inputs, outputs, printing
    from enumix.api.folder import check_folder, check_kind, claimed
    from enumix.api.layout import ARCHIVE, possible_names
    from enumix.api.progress import showing
    from enumix.enumeration.run import MOST_UNASKED
    from enumix.report.terminal import paragraph

    counts = None if options.classes is None else inputs.class_counts(options.classes)
    cores = inputs.core_count(options.cores)
    folder = (options.out or Path(f"{options.file.stem}_fit")).expanduser()
    given = [path for path in (options.file, options.analysis) if path]
    check_kind(folder, ARCHIVE)
    check_folder(folder, possible_names(counts or range(1, MOST_UNASKED + 1)), given)
    plugins.load(filter(None, options.plugins.split(",")))
    prepared = inputs.prepare(options.file, options.analysis, **keywords(options))
    with claimed(folder):
        print(printing.account(prepared.accounting, as_flags=True), end="\n\n", flush=True)
        with showing(shown=options.progress) as bar, outputs.loading_writers(cores):
            result = fitting.fit_prepared(prepared, counts, options.seed, cores, bar, sensitivity=options.sensitivity)
        result = replace(result, command=shlex.join(["enumix", *options.typed]))
        try:
            print(printing.findings(result, as_flags=True), end="\n\n", flush=True)
        finally:  # A reader such as `head` may have closed the output, and the fit must be saved all the same.
            with showing(shown=options.progress) as bar:
                bar(0, 1, "Writing the report")
                outputs.write_outputs(result, folder, given)
    if guarded := outputs.guarded_ids(result):
        note = (
            f"Ids that a spreadsheet would run as a formula ({listing(guarded, 3)}) begin with an apostrophe in the "
            "CSV files. membership.parquet has them as typed."
        )
        print(paragraph(note))
    print(printing.whereabouts(folder))
    if result.recommended is None:
        print("enumix: no number of classes could be fitted; the table gives the reasons", file=sys.stderr)
        return 1
    return 0
