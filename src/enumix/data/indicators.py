"""The continuous indicators of a latent profile analysis."""

import numpy as np
import pandas as pd

from enumix.data.codes import suspect_numbers, suspects_among_new
from enumix.data.names import as_fitted
from enumix.data.numbers import numbers, refuse_codes
from enumix.data.persons import PersonRows
from enumix.data.raw import RawTable, text_of
from enumix.data.sets import Profiles, Responses
from enumix.data.source import Source
from enumix.errors import InputError
from enumix.numerics.arrays import Array

PAIRED = 10  # two columns that share fewer persons may lie on a line by chance


def read_scores(
    persons: PersonRows, first: int, count: int, mark: str, table: RawTable, source: Source, like: Responses | None
) -> tuple[tuple[str, ...], Array]:
    """The names and the (rows, indicators) scores of `count` columns from the `first`. NaN is missing."""
    columns = persons.columns[first : first + count]
    names = tuple(str(column.name) for column in columns)
    if isinstance(like, Profiles):
        columns, names = [columns[k] for k in as_fitted(names, like.indicators, "indicators")], like.indicators
    scores = np.empty((len(persons.rows), count))
    for k, column in enumerate(columns):
        scores[:, k] = numbers(column, mark, table.missing_codes(str(column.name), source.missing), table)
    fitted = list(like.scores.T) if isinstance(like, Profiles) else [None] * count
    suspected = {
        str(column.name): suspects_among_new(suspect_numbers, scores[:, k], fitted[k])
        for k, column in enumerate(columns)
    }
    refuse_codes(suspected, dict(zip(suspected, scores.T, strict=True)), persons.rows, table, source)
    return names, scores


def check_scores(names: tuple[str, ...], scores: Array) -> None:
    """Refuse an indicator that is empty, constant or two-valued, or that repeats another in any units."""
    for name, column in zip(names, scores.T, strict=True):
        distinct = np.unique(column[~np.isnan(column)])
        if len(distinct) < 2:
            state = f"constant: every value is {text_of(distinct[0])}" if len(distinct) else "empty"
            raise InputError(
                f"column `{name}` is {state}, so it cannot tell classes apart; leave it out of --indicators"
            )
        if len(distinct) == 2 and len(column) >= 2 * PAIRED:
            raise InputError(
                f"column `{name}` has only the values {text_of(distinct[0])} and {text_of(distinct[1])}, which no "
                "normal distribution describes; name it in --items, which can stand beside --indicators"
            )
    correlation = pd.DataFrame(scores).corr(min_periods=min(PAIRED, max(3, len(scores)))).to_numpy()
    for earlier, later in np.argwhere(np.triu(np.abs(correlation) > 1 - 1e-10, 1)):
        raise InputError(
            f"column `{names[later]}` duplicates `{names[earlier]}` (their correlation is "
            f"{correlation[earlier, later]:.0f}), which would invent classes; leave one of them out of --indicators"
        )
