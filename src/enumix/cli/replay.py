"""Fit one cell of a study again, from its seed, and draw its trace plots.

enumix replay paper n300_low_unequal --replicate 17 --classes 3
"""

import argparse
from pathlib import Path

from enumix.errors import FitError, InputError


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", help="a study file, or the name of one that ships with enumix")
    parser.add_argument("condition", nargs="?", default="base", help="default: base, for a study without factors")
    parser.add_argument("--replicate", type=int, required=True, metavar="N", help="from 1")
    parser.add_argument("--classes", type=int, required=True, metavar="G")
    parser.add_argument("--out", type=Path, default=Path(), metavar="DIR", help="default: the working folder")


def run(options: argparse.Namespace) -> None:
    from enumix.enumeration.stages import with_criteria
    from enumix.pipeline.launch import find_study
    from enumix.report.fit.traces import trace_figure
    from enumix.report.rendering import save
    from enumix.study.cells import Series
    from enumix.study.design import load_study
    from enumix.study.stages import solve

    if options.replicate < 1:
        raise InputError("replicates count from 1")
    study = load_study(find_study(options.study), 1)
    condition = study.condition(options.condition)
    if condition.data:
        condition.data.replicates(options.replicate)  # refuses one beyond the last file
    if options.classes not in condition.classes:
        raise InputError(f"{condition.name} is fitted with {', '.join(map(str, condition.classes))} classes only")
    series = Series.of(condition, options.classes, study.seed)
    solutions, choice = solve(series, options.replicate, series.data_set(options.replicate).data)
    solution = solutions[series.counts.index(options.classes)]
    if choice:
        print(f"The search chose {choice['chosen_model']}, with {choice['chosen_classes']} classes.")
    if solution.model is None or solution.failure:
        raise FitError(f"the fit with seed {solution.seed} failed: {solution.failure}")
    record = solution.record()
    sampling = f"; restarts {record['restarts']}, R-hat {record['rhat']:.3f}" if solution.fit else ""
    print(f"Seed {solution.seed}: {solution.verdict}{sampling}")
    for row in (solution if choice else with_criteria(solution)).criteria:
        print(f"  {row.likelihood:<12}{row.criterion:<14}{row.value:12.3f}")
    if solution.fit:
        name = f"traces-{study.name}-{series.name}-{options.replicate}" + f"-{options.classes}" * bool(choice)
        save(trace_figure(solution), options.out, name)
        print(f"Trace plots: {options.out / name}.png")
