"""Relate a saved fit's classes to predictors and distal outcomes, corrected for misclassification.

  enumix relate DIR FILE --id id --predictors sex,age --distal dementia,income --out DIR2

The classes stay as they were fitted. FILE may be the fitted file, or any other with the same ids.
"""

import argparse
from pathlib import Path

from enumix.cli.flags import add_source, source_values
from enumix.data.source import READING, Source


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s DIR FILE [--predictors ...] [--distal ...] [options]"
    parser.add_argument("fit", type=Path, metavar="DIR", help="The folder that `enumix fit` wrote.")
    parser.add_argument("file", type=Path, metavar="FILE", help="The table that holds the other variables.")
    parser.add_argument("--predictors", help="The variables that predict the class.")
    parser.add_argument("--distal", help="The outcomes whose mean or proportion is wanted in each class.")
    parser.add_argument("--adjust", help="The variables that the distal outcomes are adjusted for.")
    parser.add_argument("--classes", type=int, help="Which solution to use. Default: the one that is written up.")
    parser.add_argument("--class-names", help="Names for the tables and figures, such as Stable,Rising.")
    parser.add_argument("--out", type=Path, metavar="DIR", help="The output folder. Default: the fit's + _relations.")
    add_source(parser, but=frozenset(Source.model_fields) - set(READING))
    parser.set_defaults(**dict.fromkeys(Source.model_fields.keys() - {"file", *READING}))


def run(options: argparse.Namespace) -> None:
    from enumix.api.printing import whereabouts
    from enumix.api.relating import check_out, relate
    from enumix.api.result import load
    from enumix.report.relations.tables import compact
    from enumix.report.terminal import aligned, paragraph

    fit = options.fit.expanduser()
    folder = (options.out or fit.resolve().with_name(f"{fit.resolve().name}_relations")).expanduser()
    check_out(folder, [options.file])
    result = load(fit).choose(options.classes, names=options.class_names)
    roles = {role: getattr(options, role) for role in ("predictors", "distal", "adjust")}
    table = relate(result, options.file, roles, source_values(options))
    table.save(folder)  # before any printing, as a reader such as `head` may close the output
    report = table.report
    print("\n".join(map(paragraph, report.account)), end="\n\n")
    for shown in report.main_tables:
        print(aligned(compact(shown)), paragraph(shown.note), sep="\n", end="\n\n")
    for caution in report.cautions:
        print(paragraph(caution, "! "), end="\n\n")
    print(whereabouts(folder))
