"""Check a design before collecting data: how often would it find the right number of classes?

The truth is a finished fit or a population file. The command writes an ordinary study over sample sizes and runs it.

  enumix plan results/my_fit --sizes 100,200,400,800 --out plan
  enumix plan population.yaml --sizes 200,400 --waves 4,6 --dropout 0,0.1 --out plan
"""

import argparse
import textwrap
from collections.abc import Callable
from pathlib import Path

from enumix.errors import InputError

OUTPUTS = ("plan.csv", "plan.png", "plan.pdf")
HEADER = "# Written by `enumix plan`, which overwrites it. To change the study, copy it and run `enumix study`.\n"


def _several[Value](kind: Callable[[str], Value], example: str) -> Callable[[str], list[Value]]:
    def parse(text: str) -> list[Value]:
        parts = [part.strip() for part in text.split(",")]
        try:
            if any(len(part) == 3 and part.startswith("0") and part.isdigit() for part in parts):  # as in 1,000
                raise ValueError
            return [kind(part) for part in parts]
        except ValueError:
            raise argparse.ArgumentTypeError(f"`{text}` is not a list such as {example}") from None

    return parse


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, help="the folder that `enumix fit` wrote, or a YAML file with a population")
    add("--sizes", type=_several(int, "200,1000"), default="100,200,400,800", help="default: %(default)s")
    add("--waves", type=_several(int, "4,6"), default=(), help="numbers of waves, spread over the same span of time")
    add("--dropout", type=_several(float, "0,0.1"), default=(), help="chances of leaving before each later wave")
    add("--rate", type=float, default=0.8, help="the wanted chance of the right number (default: %(default)s)")
    add("--criterion", default="recommended", help="what chooses it: a marginal criterion (default: %(default)s)")
    add("--classes", help="the numbers of classes to try, such as 1-4 (default: up to one more than the truth)")
    add("--true-classes", type=int, metavar="G", help="the fit's solution to take as true (default: the recommended)")
    add("--analysis", type=Path, metavar="FILE", help="an analysis file, in place of the fit's or the right model")
    add("--replicates", type=int, default=100, metavar="N", help="data sets per condition (default: %(default)s)")
    add("--seed", type=int, default=1, help="default: %(default)s")
    add("--cores", default="all", help="default: %(default)s")
    add("--out", type=Path, default=Path("plan"), metavar="DIR", help="default: %(default)s")


def run(options: argparse.Namespace) -> None:
    from enumix.api.inputs import analysis_block, class_counts, core_count
    from enumix.api.result import load
    from enumix.data.writing import write_csv
    from enumix.pipeline.direct import run_directly
    from enumix.report.rendering import save
    from enumix.report.study.plan import plan_figure, plan_summary, verdicts
    from enumix.report.study.results import Results
    from enumix.report.study.terminal import as_text
    from enumix.settings import to_yaml
    from enumix.study import planning

    if not 0 < options.rate <= 1:
        raise InputError(f"--rate must be above 0 and at most 1, such as 0.8, not {options.rate:g}")
    cores = core_count(options.cores)
    if options.source.is_dir():
        basis = planning.from_fit(load(options.source).enumeration, options.true_classes)
    elif options.true_classes is not None:
        raise InputError("--true-classes picks a fit's solution; a population has as many classes as shares")
    else:
        basis = planning.from_file(options.source)
    if options.analysis:
        basis = basis._replace(analysis=dict(analysis_block(options.analysis)[0]))
    classes = class_counts(options.classes) if options.classes else ()
    question = planning.Question(
        options.sizes, options.waves, options.dropout, classes, options.criterion, options.replicates, options.seed
    )
    values = planning.study_values(basis, question)
    path = options.out / "study.yaml"
    study = planning.checked_study(values, path.stem)
    if path.exists() and not path.read_bytes().startswith(HEADER.encode()):
        raise InputError(f"{path} is not from an earlier plan, and would be lost: choose another --out")
    if not path.exists() and (others := [name for name in OUTPUTS if (options.out / name).exists()]):
        raise InputError(f"{options.out / others[0]} is not from an earlier plan: choose another --out")
    options.out.mkdir(parents=True, exist_ok=True)
    path.write_text(HEADER + to_yaml(values), encoding="utf-8", newline="\n")

    first = study.conditions[0]
    print(textwrap.fill(f"In {first.name}: {first.population and first.population.describe()}", 100), flush=True)
    results = Results(study, run_directly(path, options.out, cores).folder)
    table = planning.plan_table(study, results.correct, results.recovery, options.criterion)
    write_csv(options.out / "plan.csv", table)
    save(plan_figure(table, options.criterion, options.rate, results.left_out), options.out, "plan")
    print(f"\n{as_text(plan_summary(table, options.criterion, results.left_out))}\n")
    for verdict in verdicts(table, options.rate):
        print(textwrap.fill(verdict, 100, subsequent_indent="  "))
    print(f"\nThe figure is {options.out / 'plan.png'}, and the assumed population is in {path}.")
