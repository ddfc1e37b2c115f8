"""The tables that describe one solution."""

from collections.abc import Iterator
from itertools import groupby
from math import ceil, nan

import numpy as np
import pandas as pd

from enumix.enumeration.checks import REJECTED_BELOW
from enumix.errors import listing
from enumix.report.fit.view import View
from enumix.report.table import Column, Strong, Table, numbers
from enumix.report.text import counted, decimals_for, interval, number, odds, p_value, percent, sentence_case, shorten

CLASSES_PER_TABLE, MAXIMA_PER_TABLE = 4, 6
DOWNWEIGHTED_ROWS = 15
TELLING_ROWS = 6
MAXIMUM_NOTE = (
    "Maximum-likelihood estimates, with standard errors from the Hessian of the log-likelihood. An estimate on "
    "its bound has none, and nor has any where the data leave the model undetermined."
)


def classes_table(view: View) -> Table:
    """The classes at a glance: their sizes, and the estimates that best tell them apart."""
    shown, every = view.telling(TELLING_ROWS), view.telling(len(view.labels))
    rows = [
        ["Share", *map(percent, view.shares)],
        ["Persons most likely in it", *(f"{size:,.0f}" for size in view.classification.assigned)],
    ] * (view.classes > 1)
    for name in shown:
        values = view.estimates.estimate[:, view.column[name]]
        decimals = view.decimals(name) if view.labels[name].decimals is None else 2
        rows.append([shorten(view.labels[name].text, 40), *numbers(values, decimals)])
    title = f"The {view.classes} classes" if view.classes > 1 else "The one class"
    if shown:
        title += f": {listing(dict.fromkeys(view.labels[name].section.lower() for name in shown))}"
    if len(every) > len(shown):
        title += f" (the {len(shown)} of {len(every)} {'that differ most' if view.classes > 1 else 'that come first'})"
    headings = [name.replace(" ", "\xa0") for name in view.names] if view.classes > 1 else ["Estimate"]
    return Table(title, [Column("", numeric=False), *map(Column, headings)], rows)


def estimates_tables(view: View) -> Iterator[Table]:
    """Parameters down and classes across, in as many tables as a page's width calls for; then what they share."""
    title = f"Estimates of the {view.classes}-class model"
    shared = [name for name in view.labels if name in view.model.shared and view.classes > 1]
    own = [name for name in view.labels if name not in shared]
    parts = ceil(view.classes / (CLASSES_PER_TABLE if view.solution.fit else MAXIMA_PER_TABLE))
    for part in np.array_split(np.arange(view.classes), parts):
        which = f": classes {listing(part + 1)}" * (parts > 1)
        yield _estimates(
            view, title + which, own, {index: view.names[index] * (view.classes > 1) for index in part.tolist()}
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
            row, decimals = [view.labels[name].text], view.decimals(name)
            for at in ((index, view.column[name]) for index in classes):
                row += [number(estimates.estimate[at], decimals), number(estimates.sd[at], decimals)]
                row += [interval(estimates.lower[at], estimates.upper[at], decimals)] * sampled
            rows.append(row)
    note = f"Posterior {view.model.analysis.estimate}s, standard deviations and central 95% credible intervals."
    return Table(title, [Column("Parameter", False), *columns], rows, note if sampled else MAXIMUM_NOTE)


def predictors_table(view: View) -> Table | None:
    """Each predictor's effect on the odds of each class against the first."""
    if not view.logits:
        return None
    estimates, sampled, rows = view.estimates, view.solution.fit is not None, []
    for index in range(1, view.classes):
        rows.append([f"{view.names[index]} against {view.names[0]}"])
        for term, column in view.logits.items():
            logit, sd = estimates.estimate[index, column], estimates.sd[index, column]
            lower, upper = estimates.lower[index, column], estimates.upper[index, column]
            (ratio, ends), decimals = odds(logit, lower, upper), max(2, decimals_for(sd))
            ratio = Strong(ratio) if lower > 0 or upper < 0 else ratio
            rows.append([term, number(logit, decimals), number(sd, decimals), ratio, ends])
    headings = "Logit", "SD" if sampled else "SE", "Odds ratio", "95% interval"
    note = (
        "Each odds ratio is for one unit of a number, or for a category against the reference category, with the other "
        "predictors held fixed. It is bold where its interval excludes 1."
    )
    return Table("Predictors of class", [Column("Predictor", False), *map(Column, headings)], rows, note)


def priors_table(view: View) -> Table | None:
    if view.solution.fit is None:
        return None
    rows = [[sentence_case(subject), words] for subject, words in view.priors.items()]
    columns = [Column("Parameters", numeric=False), Column("Prior", numeric=False)]
    return Table(f"Priors of the {view.classes}-class model", columns, rows, view.display.priors_origin())


def classification_table(view: View) -> Table | None:
    if view.classes == 1:
        return None
    table, group = view.classification, "Mean probability of class"
    columns = {
        Column("Most likely class", numeric=False): view.names,
        Column("Persons"): [f"{size:,.0f}" for size in table.assigned],
    }
    for index, means in enumerate(table.table.T):
        cells = [number(mean if size else nan) for mean, size in zip(means, table.assigned, strict=True)]
        columns[Column(view.given_names[index] if view.given_names else str(index + 1), group=group)] = [
            *cells[:index],
            Strong(cells[index]),
            *cells[index + 1 :],
        ]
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
        verdict = Strong("misfit") if check.rejected else "passes"
        rows.append(
            [check.name.replace("_", " ").capitalize(), *means, p_value(check.p_value, 2, least=least), verdict]
        )
    columns = [Column("Discrepancy", False), Column("Data"), Column("Simulated"), Column("p"), Column("Verdict", False)]
    note = (
        "Larger is worse. p is how often data simulated from the fit are at least as discrepant as the real data, and "
        f"below {REJECTED_BELOW} it counts as a misfit. Where several summaries are checked together, p allows for "
        "that, and so it is often near 1."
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
        Column("Observations"): numbers(shown["id"].map(frame["id"].value_counts()), 0),
        **{
            Column(name.capitalize(), group=furthest): [f"{value:.6g}" for value in shown[name]]
            for name in ("time", "outcome")
        },
        Column("Residual, in SDs", group=furthest): numbers(shown["residual"], 1),
        Column("Weight", group=furthest): numbers(shown["weight"], 2),
    }
    note = (
        f"The usual weight is 1. The fit gives far less to {counted(len(frame), 'observation')} of "
        f"{counted(len(persons), 'person')}."
    )
    if len(persons) > len(shown):
        note += f" These are the {len(shown)} most extreme; downweighted.csv has them all."
    return Table.of_columns("Persons whom the robust fit down-weights", columns, note)
