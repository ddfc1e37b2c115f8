"""The tables that set the class counts side by side."""

from collections.abc import Callable, Iterable
from math import isnan, nan

from enumix.enumeration import frames
from enumix.enumeration.recommendation import DOUBTFUL
from enumix.enumeration.results import Enumeration, Solution
from enumix.posterior.criteria import label, labels, selecting
from enumix.report.fit.view import View
from enumix.report.table import Column, Table, numbers
from enumix.report.text import ABSENT, DELTA, counted, number, p_value, percent, with_error

CLASSES = Column("Classes")
OF_THE_MAXIMUM = ("aic", "bic", "sabic")
WITHOUT_A_MAXIMUM = ("dic", "waic")
TESTS = {"bootstrap_lrt": "Likelihood ratio", "bootstrap_loo": "Marginal LOO"}
P_VALUES = {
    "lmr_p": ("LMR p", "LMR is the Lo\N{EN DASH}Mendell\N{EN DASH}Rubin test (which rejects too often)"),
    "bootstrap_lrt_p": ("BLRT p", "BLRT is the bootstrap likelihood ratio test"),
}


def enumeration_table(
    enumeration: Enumeration, marked: int | None, title: str = "Class enumeration", *, brief: bool = False
) -> Table:
    """A row per class count, with what journals ask for. A `brief` verdict names only the gravest doubt."""
    solutions = enumeration.solutions
    frame = frames.enumeration_table(solutions).set_index("classes")
    columns = {CLASSES: numbers(frame.index, 0), Column("Parameters"): numbers(frame["parameters"], 0)}
    notes = ["Smaller criteria are better, and each column's best is bold."]
    if "min_deviance" in frame:
        columns[Column("Log-likelihood")] = numbers(-frame["min_deviance"] / 2, 2)
    for name in _main_criteria(frame.columns):
        columns[Column(label(name))] = numbers(frame[name], 1, best=True)
    if "loo" in frame:
        columns[Column(f"{DELTA}LOO (SE)")] = list(map(with_error, frame["loo_difference"], frame["loo_difference_se"]))
        notes.append(f"LOO is leave-one-person-out cross-validation, and {DELTA}LOO its distance from the best row.")
    tests = {name: words for name, words in P_VALUES.items() if name in frame and frame[name].notna().any()}
    for name, (heading, _) in tests.items():
        columns[Column(heading)] = [p_value(frame[name].get(count - 1, nan)) for count in solutions]
    if tests:
        notes.append(f"{', and '.join(meaning for _, meaning in tests.values())}, against one class fewer.")
    columns[Column("Entropy")] = numbers(frame["entropy"], 2)
    columns[Column("Smallest class")] = [percent(share, int(share < 0.095)) for share in frame["smallest_share"]]
    verdicts = [_verdicts(solution) for solution in solutions.values()]
    columns[Column("Verdict", numeric=False)] = [own[0] if brief else "; ".join(own) for own in verdicts]
    notes.append("Entropy is 1 when every person's class is certain.")
    notes += [
        f"{counted(count, 'class')} failed: {solution.failure.rstrip('.')}."
        for count, solution in solutions.items()
        if solution.failure
    ]
    return Table.of_columns(title, columns, " ".join(notes), list(solutions).index(marked) if marked else None)


def _main_criteria(present: Iterable[str]) -> list[str]:
    names = set(present)
    return [name for name in (*(OF_THE_MAXIMUM if "bic" in names else WITHOUT_A_MAXIMUM), "loo") if name in names]


def _verdicts(solution: Solution) -> list[str]:
    """What is wrong with a count, the gravest first, or else that it converged. The page lists the other flags."""
    if solution.failure:
        return ["failed"]
    kinds = {flag.kind for flag in solution.flags}
    implied = {"vanishing_class"} if "empty_class" in kinds else set()
    doubts = sorted(kinds & DOUBTFUL - {"unconverged"} - implied) or list(kinds & {"unstable_classes"})
    trouble = [] if solution.verdict.startswith("converged") else [solution.verdict]
    return [*trouble, *(kind.replace("_", " ") for kind in doubts)] or ["converged"]


def further_criteria_table(enumeration: Enumeration) -> Table | None:
    """The marginal criteria that the enumeration table leaves out, plugins' among them."""
    values = [solution.marginal for solution in enumeration.solutions.values()]
    present = dict.fromkeys(name for own in values for name in own)
    shown = {*_main_criteria(present), "min_deviance"}
    names = [name for name in dict.fromkeys((*labels(), *present)) if name in present and name not in shown]
    columns = {
        Column(label(name)): numbers([own.get(name, nan) for own in values], 1, best=name in selecting())
        for name in names
    }
    note = "Smaller is better. All are computed on the marginal likelihood."
    counts = {CLASSES: numbers(enumeration.solutions, 0)}
    return Table.of_columns("Further criteria", counts | columns, note) if columns else None


def conditional_table(enumeration: Enumeration) -> Table | None:
    frame = frames.conditional_table(enumeration.solutions)
    if frame.empty:
        return None
    columns = {Column(label(name)): numbers(frame[name], 1) for name in frame.columns[1:]}
    counts = {CLASSES: numbers(frame["classes"], 0)}
    return Table.of_columns("Conditional criteria", counts | columns, frames.WHY_NOT_CONDITIONAL)


def tests_table(enumeration: Enumeration) -> Table | None:
    if not enumeration.tests:
        return None
    headings = [Column("Classes", False), Column("Statistic", False), Column("Gain"), Column("Data sets"), Column("p")]
    rows = [
        [
            f"{test.classes} against {test.classes + 1}",
            TESTS.get(test.name, test.name),
            number(test.gain, 1),
            f"{len(test.simulated):,}",
            number(test.p_value, 3),
            "could not be run"
            if isnan(test.p_value)
            else f"{counted(test.classes, 'class')}: {'too few' if test.rejected else 'not rejected'}",
        ]
        for test in enumeration.tests
    ]
    note = (
        "The gain from one more class, on the deviance scale, is set against the gains in data sets simulated from the "
        "smaller model. Verdicts are at the 5% level. Simulation stops once a verdict is settled, so p is approximate."
    )
    return Table("Calibrated (bootstrap) tests", [*headings, Column("Verdict", False)], rows, note)


def fits_table(views: list[View]) -> Table | None:
    """How each count was reached, and its class sizes."""
    if not views:
        return None
    sampled: dict[Column, Callable[[View], str]] = {
        Column("R-hat", group="Overall fit"): lambda view: number(view.record["rhat"], 3),
        Column("Effective draws", group="Overall fit"): lambda view: number(view.record["ess"], 0),
        Column("R-hat", group="Worst parameter"): lambda view: number(view.record["parameter_rhat"], 3),
        Column("Effective draws", group="Worst parameter"): lambda view: number(view.record["parameter_ess"], 0),
        Column("Restarts"): lambda view: str(view.record["restarts"]),
    }
    columns = {CLASSES: [str(view.classes) for view in views]}
    if any(view.solution.fit for view in views):
        columns |= {column: list(map(cell, views)) for column, cell in sampled.items()}
    peaks = [view.solution.maximum for view in views]
    if any(peaks):
        group = "Maximum likelihood"
        columns[Column("Starts", group=group)] = [str(peak.starts) if peak else ABSENT for peak in peaks]
        columns[Column("Times found", group=group)] = [str(peak.replicated) if peak else ABSENT for peak in peaks]
    columns[Column("Persons by most likely class", numeric=False)] = [
        " / ".join(f"{size:,.0f}" for size in view.classification.assigned) for view in views
    ]
    note = "The overall fit is judged on quantities that ignore the classes' labels, such as the deviance."
    return Table.of_columns("Estimation and class sizes", columns, note * any(view.solution.fit for view in views))
