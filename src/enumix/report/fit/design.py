"""A panel's waves and its dropout, in a table and in words."""

from math import exp

import numpy as np

from enumix.data.sets import Panel
from enumix.enumeration import attrition
from enumix.errors import listing
from enumix.report.fit.view import View
from enumix.report.table import Column, Table, numbers
from enumix.report.text import counted, decimals_for, number

Z_95 = 1.96


def waves_table(data: Panel) -> Table | None:
    waves = attrition.waves(data)
    if not waves:
        return None
    persons, times, time_sds, earliest, latest, means, sds, last_seen = zip(*waves, strict=True)
    heading = "Visit" if attrition.visits_are_waves(data) else "Wave"
    columns = {Column(heading): numbers(range(1, len(waves) + 1), 0), Column("Persons"): numbers(persons, 0)}
    if any(time_sds):
        named = {"Mean": times, "SD": time_sds, "Earliest": earliest, "Latest": latest}
        decimals = decimals_for(max(time_sds))
        columns |= {Column(name, group=data.time_name): numbers(values, decimals) for name, values in named.items()}
    else:
        columns[Column("Time", group=data.time_name)] = [f"{time:.6g}" for time in times]
    for name, values in (("Mean", means), ("SD", sds)):
        columns[Column(name, group=data.outcome_name)] = numbers(values, decimals_for(max(sds)) + 1)
    columns[Column("Last seen here")] = numbers(last_seen, 0)
    note = "Persons share no occasions, so each one's visits are counted from their first."
    return Table.of_columns("The waves", columns, note * attrition.visits_are_waves(data))


def times_in_words(data: Panel) -> str:
    """How far the times spread within a wave."""
    waves = [wave for wave in attrition.waves(data) if wave.persons > 1]
    if not waves:
        return ""
    spreads = [wave.time_sd for wave in waves]
    if not any(spreads):
        return "Everyone at a wave had the same time."
    low, high = (number(spread, decimals_for(max(spreads))) for spread in (min(spreads), max(spreads)))
    unit = "among first visits, second visits and so on" if attrition.visits_are_waves(data) else "within a wave"
    return f"The SD of {data.time_name} {unit} was {low if low == high else f'{low} to {high}'}."


def dropout_in_words(view: View, data: Panel) -> str:
    """How many left early, what predicts that, and how the classes differ in it."""
    last = attrition.last_waves(data)
    left = last < last.max()
    if not left.any():
        return "Nobody dropped out."
    if attrition.visits_are_waves(data):
        values, shown = last + 1.0, "{:.1f} in {}"
        sentences = [f"Persons had {values.mean():.1f} visits on average"]
    else:
        values, shown = 100.0 * left, "{:.0f}% of {}"
        sentences = [f"In all, {counted(int(left.sum()), 'person')} ({values.mean():.0f}%) missed the last wave"]
    if view.classes > 1:
        membership = view.classification.membership[view.model.point]
        means = values @ membership / np.maximum(membership.sum(axis=0), 1e-9)
        sentences[0] += f": {listing(map(shown.format, means, view.names_in_prose), 20)}"
    effects = [
        f"{number(exp(each.log_odds))} (95% CI {number(exp(each.log_odds - Z_95 * each.se))} to "
        f"{number(exp(min(each.log_odds + Z_95 * each.se, 99)))}) {'per SD of' if each.standardised else 'for'} "
        f"{each.name}"
        for each in attrition.dropout_associations(data)
    ]
    if effects:
        sentences.append(
            "In discrete-time hazard models with one variable each, as measured at a wave, the odds ratio of not being "
            f"seen again was {listing(effects, 20)}"
        )
    return ". ".join(sentences) + "."
