"""The relations as a paper's tables."""

from collections.abc import Sequence

import numpy as np

from enumix.data.design import Variable
from enumix.errors import listing
from enumix.relations.analysis import Relations
from enumix.relations.effects import Effect, WaldTest, Z
from enumix.report.table import Column, Table
from enumix.report.text import decimals_for, interval, number, odds, p_value

TEST = [Column(heading, group="Classes differ") for heading in ("Wald", "df", "p")]
LARGEST_WALD = 1000
UNCERTAINTY = "Standard errors, intervals and tests include the uncertainty in the classes."


def predictors_table(found: Relations, names: Sequence[str], variables: Sequence[Variable]) -> Table:
    effects = [relation.corrected for relation in found.of("predictor")]
    columns = [Column(heading, group=name) for name in names[1:] for heading in ("Odds ratio", "95% interval")]
    rows = []
    for effect in effects:
        lower, upper = effect.interval
        for k, term in enumerate(effect.terms):
            cells = [odds(effect.raw[k, g], lower[k, g], upper[k, g]) for g in range(1, len(names))]
            rows.append([term, *(text for pair in cells for text in pair), *_test(effect.test(), shown=k == 0)])
    references = [
        f"{categories[0]} for {name}" for name, categories in variables if categories and name in found.roles.predictors
    ]
    note = (
        f"Two-step odds ratios, with 95% intervals, of each class against {names[0]}, for one unit of a number, "
        f"with the other predictors held constant (n = {effects[0].persons:,}). "
    )
    if references:
        note += f"The reference is {listing(references, 100)}. "
    return Table(
        "Odds ratios for the predictors of class",
        [Column("Predictor", numeric=False), *columns, *TEST],
        rows,
        note + UNCERTAINTY,
    )


def distal_table(found: Relations, names: Sequence[str]) -> Table:
    rows = []
    for effect, _, _ in found.of("distal"):
        for k, term in enumerate(effect.terms):
            persons = f"{effect.persons:,}" * (k == 0)
            rows.append([term, persons, *by_class(effect, k), *_test(effect.test(), shown=k == 0)])
    adjusted = f", adjusted linearly to the mean of {listing(found.roles.adjust, 100)}" * bool(found.roles.adjust)
    note = f"BCH estimates of each class's mean or proportion, with 95% intervals{adjusted}. {UNCERTAINTY}"
    columns = [Column("Outcome", numeric=False), Column("n"), *_class_columns(names), *TEST]
    return Table("Distal outcomes by class", columns, rows, note)


def differences_table(found: Relations, names: Sequence[str], role: str) -> Table:
    rows = []
    for effect, _, _ in found.of(role):
        for term, later, earlier, gap, se, p, p_holm in effect.differences():
            limits, decimals = (gap - Z * se, gap + Z * se), decimals_for(se)
            if effect.kind == "proportion":
                gap, limits, decimals = _within_one(gap), (_within_one(limits[0]), _within_one(limits[1])), 3
            cells = odds(gap, *limits) if role == "predictor" else (number(gap, decimals), interval(*limits, decimals))
            pair = f"{names[later]} against {names[earlier]}"
            rows.append([term, pair, *cells, p_value(p), p_value(p_holm)])
    what, measure = ("Predictor", "Odds ratio") if role == "predictor" else ("Outcome", "Difference")
    columns = [Column(what, numeric=False), Column("Classes", numeric=False)]
    columns += map(Column, (measure, "95% interval", "p", "p (Holm)"))
    title = f"{'Predictors' if role == 'predictor' else 'Distal outcomes'}: each pair of classes"
    return Table(title, columns, rows, "Holm's p allows for the other pairs of the same row's variable.")


def assumption_table(found: Relations, names: Sequence[str]) -> Table:
    rows = []
    for effect, _, check in found.of("distal"):
        for k, term in enumerate(effect.terms) if check else ():
            assert check is not None
            correlation = number(check.correlation) * (k == 0)
            rows.append([term, correlation, *_test(check.test, shown=k == 0), *by_class(check.allowing, k)])
    within = [Column(heading, group="Dependence within classes") for heading in ("R", "Wald", "df", "p")]
    note = (
        "BCH assumes that, within a class, an outcome is unrelated to the data that the classes were fitted to. R is "
        "its multiple correlation with them within classes, and a small p rejects the assumption. The estimates here "
        "allow for a linear dependence that is the same in every class."
    )
    return Table(
        "A check of BCH's assumption", [Column("Outcome", numeric=False), *within, *_class_columns(names)], rows, note
    )


def classification_table(found: Relations, names: Sequence[str]) -> Table:
    columns = [Column("True class", numeric=False), Column("Persons")]
    columns += [Column(name, group="Most likely class") for name in names]
    rows = [
        [name, f"{size:,.0f}", *map(number, chances)]
        for name, size, chances in zip(names, found.sizes, found.classification, strict=True)
    ]
    note = f"The chance of each assignment, at the {found.basis}. The entropy is {found.entropy:.2f}."
    return Table("The errors of classification", columns, rows, note)


def compact(table: Table) -> Table:
    """For a terminal: a class's estimate and interval in one cell, under its name, and of a test only p."""
    limits = [column.heading == "95% interval" for column in (*table.columns, Column(""))]
    kept = [k for k in range(len(table.columns)) if not limits[k] and table.columns[k] not in TEST[:2]]
    columns = [Column(table.columns[k].group) if limits[k + 1] else table.columns[k] for k in kept]
    rows = [[" ".join(row[k : k + 1 + limits[k + 1]]) for k in kept] for row in table.rows]
    return Table(table.title, columns, rows, table.note)


def _class_columns(names: Sequence[str]) -> list[Column]:
    return [Column(heading, group=name) for name in names for heading in ("Estimate", "95% interval")]


def by_class(effect: Effect, k: int) -> list[str]:
    """Each class's estimate and then its interval."""
    decimals = decimals_for(float(np.median(effect.se[k])))
    decimals = min(decimals, 3) if effect.kind == "proportion" else decimals
    cells = zip(effect.estimate[k], *(limit[k] for limit in effect.interval), strict=True)
    return [text for value, low, high in cells for text in (number(value, decimals), interval(low, high, decimals))]


def _within_one(difference: float) -> float:
    return min(max(difference, -1.0), 1.0)


def wald(test: WaldTest, *, sign: bool = False) -> str:
    """A proportion of 0 or 1 has next to no error, and then the statistic's size means nothing."""
    return f"> {LARGEST_WALD}" if test.statistic > LARGEST_WALD else "= " * sign + number(test.statistic, 1)


def _test(test: WaldTest, *, shown: bool) -> list[str]:
    return [wald(test), str(test.df), p_value(test.p_value)] if shown else [""] * 3
