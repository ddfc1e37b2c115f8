"""The models that the search compared, in a table and in words."""

from math import inf, isfinite

from enumix.enumeration.results import Search, Tried
from enumix.report.table import Column, Strong, Table
from enumix.report.text import ABSENT, counted, number, sentence_case
from enumix.search.screen import ALIKE

MOST_MODELS = 12
CONDITIONAL = "Intervals, tests and sensitivity analyses are conditional on the model that was chosen."
MEASURES = {
    "density": "Scored by a density",
    "probability": "Scored by the probability of each value",
    "censored": "Scored by a density, and by a probability at the bound",
}


def models_table(search: Search) -> Table | None:
    """The models by the counts. Each measure has its own block, and its own best, since no two can be ranked."""
    models = _by_model(search)
    if len(models) < 2:
        return None
    own_measure = next(iter(models[search.model].values())).measure
    ranked = sorted(models, key=lambda name: (name != search.model, _best(models[name])))
    shown = [name for place, name in enumerate(ranked) if place < MOST_MODELS or name == search.stated_model]
    counts, rows = sorted({row.classes for row in search.rows}), list[list[str]]()
    measures, highlight = dict.fromkeys((own_measure, *(row.measure for row in search.rows))), None
    for measure in measures:
        block = [name for name in shown if next(iter(models[name].values())).measure == measure]
        tried = [row for row in search.rows if row.measure == measure and isfinite(row.value)]
        best = min((row.value for row in [row for row in tried if row.eligible] or tried), default=inf)
        if len(measures) > 1 and block:
            rows.append([MEASURES.get(measure, measure) + ": not comparable with the rows above" * bool(rows)])
        for name in block:
            highlight = len(rows) if name == search.model else highlight
            rows.append([sentence_case(name), *(_cell(models[name].get(count), best) for count in counts)])
    note = (
        "Each cell is a model's priced deviance less the best one's in its block. That is the deviance at the maximum, "
        "plus 2 for each parameter and a margin for each class and each added feature. Smaller is better, and the "
        "recommended solution is bold. A value in parentheses could not be chosen, because of what was stated, a tiny "
        "class, or classes that differ in spread alone. A dash was not tried, or has no maximum."
    )
    if len(models) > len(shown):
        note += f" These are the best {len(shown)} of {len(models)} models; models.csv has them all."
    columns = [Column("Model within classes", False), *(Column(str(count), group="Classes") for count in counts)]
    return Table("The models compared", columns, rows, note, highlight)


def _by_model(search: Search) -> dict[str, dict[int, Tried]]:
    models: dict[str, dict[int, Tried]] = {}
    for row in search.rows:
        models.setdefault(row.model, {})[row.classes] = row
    return models


def _best(rows: dict[int, Tried]) -> float:
    return min(row.value for row in rows.values())


def _cell(row: Tried | None, best: float) -> str:
    if row is None or not isfinite(row.value):
        return ABSENT
    text = number(row.value - best, 1)
    return Strong(text) if row.chosen else text if row.eligible else f"({text})"


def search_in_words(search: Search) -> str:
    """For a method section."""
    others = len(_by_model(search)) - 1
    if not others:
        return ""
    features = dict.fromkeys(
        part for row in search.rows if row.model != search.stated_model for part in row.model.split(", ")
    )
    measures = {row.model: row.measure for row in search.rows}
    verdict = f"It chose the model that is described above ({search.model})."
    if search.model == search.stated_model:
        verdict = "It kept the model that we had specified."
    elif measures.get(search.model) != measures.get(search.stated_model):
        verdict += (
            " The model that we had specified could not be ranked with it, and was set aside because it takes the "
            "outcome for continuous, although many scores share one value."
        )
    return (
        "Because a wrong distribution within classes can pass for extra classes (Bauer & Curran, 2003), we first "
        f"compared the model that we had specified with {counted(others, 'rival')} by maximum likelihood, at each "
        f"number of classes. The rivals had one or more of these features: {'; '.join(features)}. The criterion was "
        "AIC plus a margin for each class and each added feature, among the models that score the data on one measure. "
        f"{verdict} {CONDITIONAL}"
    )


def nearest_rival_in_words(search: Search) -> str:
    """For a results section: the other model with fewer classes that came nearest, if it came near."""
    for own in (row for row in search.rows if row.chosen):
        peers = [row for row in search.rows if row.eligible and row.measure == own.measure and row.model != own.model]
        near = [row for row in peers if row.classes < own.classes and row.value < own.value + ALIKE]
        if near:
            rival = min(near, key=lambda row: row.value)
            return f"Another model ({rival.model}) fitted about as well with {counted(rival.classes, 'class')}."
    return ""
