"""A data set as the columns of a table, to export. Nothing here needs pandas."""

import numpy as np

from enumix.data.sets import Data, Profiles, Responses
from enumix.numerics.arrays import Array


def to_columns(data: Data, *, wide: bool = False) -> dict[str, Array]:
    """A table that `read` takes back, ids first. A missing number is NaN and a missing answer is empty text.

    Responses have a row for each id. So has a `wide` panel, with an outcome column for each wave and, where times
    differ between persons, a time column for each too, as has a variable that changes within persons. Otherwise a
    panel has a row for each observation.
    """
    variables = {
        name: np.array(categories)[data.values[:, k].astype(int)] if categories else data.values[:, k]
        for k, (name, categories) in enumerate(data.variables)
    }
    if isinstance(data, Responses):
        scores = dict(zip(data.indicators, data.scores.T, strict=True)) if isinstance(data, Profiles) else {}
        answers = {
            item: np.array([*categories, ""])[data.answers[:, k]]
            for k, (item, categories) in enumerate(zip(data.items, data.categories, strict=True))
        }
        counts = {"count": data.counts} if (data.counts > 1).any() else {}
        return {data.id_name: data.ids, **scores, **answers, **variables, **counts}
    if not wide:
        measures = {data.time_name: data.time, data.outcome_name: data.outcome}
        return {data.id_name: data.ids[data.person], **measures, **variables}
    first = np.searchsorted(data.person, np.arange(data.persons))
    fixed = {name: values[first] for name, values in variables.items() if (values == values[first][data.person]).all()}
    spread = {data.outcome_name: data.outcome} | ({data.time_name: data.time} if data.wave_times() is None else {})
    spread |= {name: values for name, values in variables.items() if name not in fixed}
    columns = {data.id_name: data.ids}
    for name, values in spread.items():
        text = values.dtype.kind == "U"
        table = np.full(
            (data.occasion.max() + 1, data.persons), "" if text else np.nan, values.dtype if text else float
        )
        table[data.occasion, data.person] = values
        columns |= {f"{name}{wave + 1}": column for wave, column in enumerate(table)}
    return columns | fixed
