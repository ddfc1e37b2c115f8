"""The tables of one data set's report."""

from collections.abc import Callable, Iterator
from itertools import groupby
from math import isnan, nan

import numpy as np
import pandas as pd

from enumix.enumeration import frames
from enumix.enumeration.checks import REJECTED_BELOW
from enumix.enumeration.recommendation import DOUBTFUL
from enumix.enumeration.results import Enumeration, Solution
from enumix.errors import listing
from enumix.posterior.criteria import labels, selecting
from enumix.report.fit.view import View
from enumix.report.table import Column, Strong, Table
from enumix.report.text import ABSENT, counted, decimals_for, interval, number, percent

CLASSES_PER_TABLE, MAXIMA_PER_TABLE = 4, 6
DOWNWEIGHTED_ROWS = 25
TESTS = {"bootstrap_lrt": "Likelihood ratio", "bootstrap_loo": "Marginal LOO"}
CLASSES = Column("Classes")
MAXIMUM_NOTE = (
    "Maximum-likelihood estimates, with standard errors from the outer product of the persons' scores. An estimate on "
    "its bound has none, and nor has any where the data leave the model undetermined."
)


def enumeration_table(enumeration: Enumeration, title: str = "Class enumeration") -> Table:
    """A row per class count."""
    solutions = enumeration.solutions
    frame, advice = frames.enumeration_table(solutions), enumeration.recommendation
    names = sorted((name for name in selecting() if name in frame), key=lambda name: name == "loo", reverse=True)
    columns = {CLASSES: _cells(frame["classes"], 0), Column("Parameters"): _cells(frame["parameters"], 0)}
    notes = ["Smaller is better, and each column's best is bold."]
    for name in names:
        columns[Column(labels()[name], group="Marginal criteria")] = _cells(frame[name], 1, best=True)
        if name == "loo":
            columns[Column("\N{GREEK CAPITAL LETTER DELTA}LOO (SE)", group="Marginal criteria")] = [
                _with_error(*pair) for pair in zip(frame["loo_difference"], frame["loo_difference_se"], strict=True)
            ]
            notes.append(
                "\N{GREEK CAPITAL LETTER DELTA}LOO is the distance from the best count, with its standard error."
            )
    columns[Column("Entropy")] = _cells(frame["entropy"], 2)
    columns[Column("Smallest class")] = [percent(share, int(share < 0.095)) for share in frame["smallest_share"]]
    columns[Column("Verdict", numeric=False)] = [_verdict(solution) for solution in solutions.values()]
    notes.append("Entropy is 1 when every person's class is certain.")
    for count, solution in solutions.items():
        if solution.failure:
            notes.append(f"{counted(count, 'class')} failed: {solution.failure.rstrip('.')}.")
    chosen = list(solutions).index(advice.classes) if advice.classes else None
    return Table.of_columns(title, columns, " ".join(notes), chosen)


def _with_error(value: float, se: float) -> str:
    decimals = int(se < 20)
    return f"{number(value, decimals)} ({number(se, decimals)})" if se > 0 else number(value, 0)


def _verdict(solution: Solution) -> str:
    """Convergence, and the doubts about the classes themselves. The page lists the other flags."""
    kinds = {flag.kind for flag in solution.flags} & (DOUBTFUL | {"unstable_classes"}) - {"unconverged"}
    return "failed" if solution.failure else "; ".join([solution.verdict, *sorted(map(_in_words, kinds))])


def _in_words(name: str) -> str:
    return name.replace("_", " ")


def conditional_table(enumeration: Enumeration) -> Table | None:
    frame = frames.conditional_table(enumeration.solutions)
    if frame.empty:
        return None
    columns = {Column(labels()[name]): _cells(frame[name], 1) for name in labels() if name in frame}
    return Table.of_columns(
        "Conditional criteria", {CLASSES: _cells(frame["classes"], 0)} | columns, frames.WHY_NOT_CONDITIONAL
    )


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


def fits_table(views: list[View]) -> Table:
    """How each count was reached, and its class sizes."""
    sampled: dict[Column, Callable[..., str]] = {
        Column("R-hat", group="Sampling"): lambda fit: number(fit.rhat, 3),
        Column("Effective draws", group="Sampling"): lambda fit: number(fit.ess, 0),
        Column("Restarts", group="Sampling"): lambda fit: str(fit.restarts),
    }
    climbed: dict[Column, Callable[..., str]] = {
        Column("Log-likelihood", group="Maximum likelihood"): lambda peak: number(peak.log_likelihood, 3),
        Column("Starts", group="Maximum likelihood"): lambda peak: str(peak.starts),
        Column("Times found", group="Maximum likelihood"): lambda peak: str(peak.replicated),
    }
    columns = {CLASSES: [str(view.classes) for view in views]}
    fits, peaks = [view.solution.fit for view in views], [view.solution.maximum for view in views]
    for cells, sources in ((sampled, fits), (climbed, peaks)):
        if any(sources):
            columns |= {column: [cell(each) if each else ABSENT for each in sources] for column, cell in cells.items()}
    columns[Column("Persons by most likely class", numeric=False)] = [
        " / ".join(f"{size:,.0f}" for size in view.classification.assigned) for view in views
    ]
    note = (
        "R-hat is the largest, and effective draws the fewest, over quantities that ignore the classes' labels, "
        "such as the deviance."
    )
    return Table.of_columns("Estimation and class sizes", columns, note * any(fits))


def estimates_tables(view: View) -> Iterator[Table]:
    """Parameters down and classes across, in as many tables as a page's width calls for; then what they share."""
    title = f"Estimates of the {view.classes}-class model"
    shared = [name for name in view.labels if name in view.model.shared and view.classes > 1]
    own = [name for name in view.labels if name not in shared]
    parts = -(-view.classes // (CLASSES_PER_TABLE if view.solution.fit else MAXIMA_PER_TABLE))
    for part in np.array_split(np.arange(view.classes), parts):
        which = f": classes {listing(part + 1)}" * (parts > 1)
        yield _estimates(
            view, title + which, own, {index: f"Class {index + 1}" * (view.classes > 1) for index in part.tolist()}
        )
    if shared:
        yield _estimates(view, f"{title}: equal across classes", shared, {0: ""})


def _estimates(view: View, title: str, names: list[str], classes: dict[int, str]) -> Table:
    estimates, sampled = view.estimates, view.solution.fit is not None
    headings = ["Estimate", "SD", "95% interval"] if sampled else ["Estimate", "SE"]
    columns = [Column(heading, group=group) for group in classes.values() for heading in headings]
    rows = []
    for section, members in groupby(names, lambda name: view.labels[name].section):
        rows += [[section]] * bool(section)
        for name in members:
            row, decimals = [view.labels[name].text], _decimals(view, name)
            for at in ((index, view.column[name]) for index in classes):
                row += [number(estimates.estimate[at], decimals), number(estimates.sd[at], decimals)]
                row += [interval(estimates.lower[at], estimates.upper[at], decimals)] * sampled
            rows.append(row)
    note = f"Posterior {view.model.analysis.estimate}s, standard deviations and central 95% credible intervals."
    return Table(title, [Column("Parameter", False), *columns], rows, note if sampled else MAXIMUM_NOTE)


def _decimals(view: View, name: str) -> int:
    if (decimals := view.labels[name].decimals) is not None:
        return decimals
    column = view.column[name]
    precision = np.fmin.reduce(view.estimates.sd[:, column])
    return decimals_for(precision if precision > 0 else np.abs(view.estimates.estimate[:, column]).max() / 100)


def classification_table(view: View) -> Table | None:
    if view.classes == 1:
        return None
    table, group = view.classification, "Mean probability of class"
    columns = {
        Column("Most likely class"): [str(index + 1) for index in range(view.classes)],
        Column("Persons"): [f"{size:,.0f}" for size in table.assigned],
    }
    for index, means in enumerate(table.table.T):
        cells = [number(mean if size else nan) for mean, size in zip(means, table.assigned, strict=True)]
        columns[Column(str(index + 1), group=group)] = [*cells[:index], Strong(cells[index]), *cells[index + 1 :]]
    note = (
        f"Entropy is {number(table.entropy)}. Where the bold values are below about 0.8, the most likely class is "
        "often not the true one, and later analyses should use the class probabilities."
    )
    return Table.of_columns("Classification", columns, note)


def checks_table(view: View) -> Table | None:
    rows = []
    for check in view.solution.checks:
        decimals, least = decimals_for(check.replicated.std()), 1 / len(check.replicated)
        means = [number(values.mean(), decimals) for values in (check.observed, check.replicated)]
        p_value = number(check.p_value) if check.p_value >= least else f"< {least:g}"
        verdict = Strong("misfit") if check.rejected else "passes"
        rows.append([_in_words(check.name).capitalize(), *means, p_value, verdict])
    columns = [Column("Discrepancy", False), Column("Data"), Column("Simulated"), Column("p"), Column("Verdict", False)]
    note = (
        "Larger is worse. p is how often data simulated from the fit are at least as discrepant as the real data, and "
        f"below {REJECTED_BELOW} it counts as a misfit."
    )
    return Table("Predictive checks", columns, rows, note) if rows else None


def downweighted_table(view: View) -> Table | None:
    """A row per person: of their observations that are down-weighted, the one furthest from their own curve."""
    found = view.model.downweighted(view.solution.theta)
    if found is None:
        return None
    frame = pd.DataFrame(found)
    persons = frame.sort_values("residual", key=abs, ascending=False, kind="stable").drop_duplicates("id")
    shown, furthest = persons.head(DOWNWEIGHTED_ROWS), "The furthest out"
    columns = {
        Column("Id", numeric=False): list(shown["id"]),
        Column("Observations"): _cells(shown["id"].map(frame["id"].value_counts()), 0),
        **{
            Column(name.capitalize(), group=furthest): [f"{value:.6g}" for value in shown[name]]
            for name in ("time", "outcome")
        },
        Column("Residual, in SDs", group=furthest): _cells(shown["residual"], 1),
        Column("Weight", group=furthest): _cells(shown["weight"], 2),
    }
    note = (
        f"The usual weight is 1. The fit gives far less to {counted(len(frame), 'observation')} of "
        f"{counted(len(persons), 'person')}."
    )
    if len(persons) > len(shown):
        note += f" These are the {len(shown)} most extreme; downweighted.csv has them all."
    return Table.of_columns("Persons whom the robust fit down-weights", columns, note)


def _cells(values: pd.Series, decimals: int, *, best: bool = False) -> list[str]:
    values = values.astype(float)
    marked = values.min() if best and values.count() > 1 else nan
    return [Strong(number(value, decimals)) if value == marked else number(value, decimals) for value in values]
