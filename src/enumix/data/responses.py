"""Answers to items and scores on indicators, from a table of persons or of patterns with their counts."""

import math
import re
from collections import Counter

import numpy as np
import pandas as pd

from enumix.data.categories import Item, read_item, refuse_coded
from enumix.data.codes import numeric
from enumix.data.indicators import check_scores, read_scores
from enumix.data.limits import within
from enumix.data.names import as_fitted, folded, locate, position
from enumix.data.numbers import decimal_mark, numbers, parse
from enumix.data.persons import PersonRows, read_persons, repeats
from enumix.data.raw import RawTable
from enumix.data.sets import Profiles, Responses
from enumix.data.source import Source
from enumix.data.variables import complete, read_variables, settled
from enumix.errors import InputError, listing
from enumix.numerics.arrays import Array

FEW_FRACTIONS = 6
LONGEST_SCALE = 15  # 0 to 10, and a few codes for no answer
COUNT_NAMES = re.compile(r"_?(freq\w*|counts?|n|obs|observed|cases|anzahl|häufigkeit)_?")


def read_responses(
    table: RawTable, source: Source, like: Responses | None
) -> tuple[Responses, PersonRows, Source, int]:
    """The responses, their rows' owners, the source, and how many answers were missing."""
    listed, scored = locate(source.items, table.header), locate(source.indicators, table.header)
    positions = listed + scored
    within("items", len(listed))
    within("indicators", len(scored))
    counted = source.count is not None and (source.count != "none" or "none" in table.header)
    persons = read_persons(table, source, positions + locate([str(source.count)] if counted else None, table.header))
    mark = decimal_mark(persons.columns[len(listed) :], table, source)
    counts = _counts(persons.columns[-1], mark, table) if counted else np.ones(len(persons.rows), dtype=np.int64)
    present = counts > 0
    items = [
        read_item(column[present], table, source, new=like is not None) for column in persons.columns[: len(listed)]
    ]
    if like is not None:
        items = _as_fitted(items, like, persons.rows[present], table)
    elif items:
        _check(items, persons.rows[present], table, source)
        _note_orders(items, table, source)
        _note_odd_categories(items, persons.rows[present], table, source)
    answers = np.full((len(counts), len(items)), -1, dtype=np.int16)
    for k, item in enumerate(items):
        answers[present, k] = item.answers
    indicators, scores = read_scores(persons, len(listed), len(scored), mark, table, source, like)
    others = read_variables(table, source, persons, like, taken=positions)
    if source.count is None and like is None and not scored:
        _refuse_counts(answers, items, positions, persons, mark, table, source)

    absent = np.hstack([answers < 0, np.isnan(scores)])
    answered = present & ~absent.all(axis=1)
    if not answered.any():
        raise InputError("every answer is missing")
    if source.duplicates == "mean":
        raise InputError("answers have no mean; give --duplicates first, last or keep")
    reason = "no value on any indicator" if scored else "no answer to any item"
    persons.drop(persons.having(present) & ~persons.having(answered), reason)
    keep = complete(others, answered[:, None], persons, table)[:, 0]
    cases = pd.DataFrame(np.hstack([answers, scores])[keep] if scored else answers[keep])
    keep[keep] = repeats(
        cases.assign(person=persons.person[keep], row=persons.rows[keep]), ["person"], persons, table, source
    )
    left_out = present & ~persons.having(keep)[persons.person]
    if counted:
        persons.uncounted = int(counts[left_out].sum() - persons.having(left_out).sum())
        table.notes.append(f"Each {table.unit} stands for as many persons as `{persons.columns[-1].name}` says.")
    data = Responses(
        persons.ids[persons.person[keep]],
        answers[keep],
        counts[keep],
        like.items if like else tuple(item.name for item in items),
        tuple(item.categories for item in items),
        persons.id_name,
        like.unordered if like else tuple(item.name for item in items if not item.ordered),
        **settled(others, np.flatnonzero(keep), 0, source, table, fitted=like is not None),
    )
    if scored:
        data = Profiles(**vars(data), indicators=indicators, scores=scores[keep])
        if like is None:
            check_scores(indicators, data.scores)
    return data, persons, source, int(counts[keep | left_out] @ absent[keep | left_out].sum(axis=1))


def _counts(column: pd.Series, mark: str, table: RawTable) -> Array:
    values = numbers(column, mark, [], table)
    wrong = ~(values >= 0) | (values % 1 != 0)
    if wrong.any():
        raise InputError(
            f"column `{column.name}` must count persons, but is empty, negative or not whole in "
            f"{table.rows(column.index[wrong])}; sampling weights cannot be used"
        )
    if not values.any():
        raise InputError(f"every count in `{column.name}` is 0")
    within("persons counted", values.sum())
    return values.astype(np.int64)


def _as_fitted(items: list[Item], like: Responses, rows: Array, table: RawTable) -> list[Item]:
    """New persons' items in the fit's order and categories."""
    ordered = [items[k] for k in as_fitted([item.name for item in items], like.items, "items")]
    return [item.among(known, rows, table) for item, known in zip(ordered, like.categories, strict=True)]


def _check(items: list[Item], rows: Array, table: RawTable, source: Source) -> None:
    """Refuse items that say nothing, forgotten missing-value codes, and a row of headings among the answers."""
    _refuse_scores(items, source)
    refuse_coded(items, rows, table, source)
    for item in items:
        if len(item.categories) < 2:
            state = f"constant: every answer is `{item.categories[0]}`" if item.categories else "empty"
            raise InputError(
                f"column `{item.name}` is {state}, so it cannot tell classes apart; leave it out of --items"
            )
    for row in (0, -1) if len(rows) >= 30 and len(items) > 1 and not source.count else ():
        if all(item.answers[row] >= 0 and (item.answers == item.answers[row]).sum() == 1 for item in items):
            raise InputError(
                f"no other {table.unit} has any answer of {table.rows([rows[row]])}; delete it if it is not data"
            )


def _refuse_scores(items: list[Item], source: Source) -> None:
    """Means and sums of scales, fitted as many unordered categories, would lose their order and their classes."""
    means, sums = [], []
    for item in items:
        values = np.array(numeric([category.replace(",", ".") for category in item.categories]))
        if len(values) < len(item.categories) or position(item.name, source.categorical) is not None:
            continue
        if len(values) > FEW_FRACTIONS and (values % 1).any():
            means.append(item)
        elif len(values) > LONGEST_SCALE:
            sums.append(item)
    if scores := means + (sums if 2 * len(sums + means) > len(items) else []):
        names = [item.name for item in scores]
        raise InputError(
            f"{listing(f'`{name}`' for name in names)} {'look' if names[1:] else 'looks'} like scores, not categories: "
            f"`{names[0]}` has {len(scores[0].categories)} values ({listing(scores[0].categories, 4)}); give "
            f"--indicators {','.join(names)} for latent profiles or, if they are categories, list them in --categorical"
        )


def _note_orders(items: list[Item], table: RawTable, source: Source) -> None:
    """Say how words were ordered, unless the user has done that."""
    if not all(item.ordered for item in items):
        table.notes.append("Text answers that follow no known scale are in alphabetical order; see --categories.")
    scales = (
        item.categories for item in items if item.ordered and item.codes is None and item.name not in table.orders
    )
    for scale in () if source.categories else dict.fromkeys(scales):
        if len(scale) > 2 or list(scale) != sorted(scale, key=folded):
            table.notes.append(f"Text answers were put in the order {listing((f'`{step}`' for step in scale), 11)}.")


def _note_odd_categories(items: list[Item], rows: Array, table: RawTable, source: Source) -> None:
    """Point out categories that were listed but order nothing, and answers that only a few items have."""
    worded = {folded(category) for item in items if item.codes is None for category in item.categories}
    if idle := [f"`{category}`" for category in source.categories or () if folded(category) not in worded]:
        table.notes.append(f"--categories orders text answers, and no item has {listing(idle)} among those.")
    usual, sharing = Counter(frozenset(map(folded, item.categories)) for item in items).most_common(1)[0]
    for item in items if sharing > len(items) / 2 else ():
        extra = [k for k, category in enumerate(item.categories) if folded(category) not in usual]
        if extra and len(item.categories) - len(extra) == len(usual):
            table.notes.append(
                f"`{item.name}` has answers that most items lack, each fitted as a category of its own: "
                f"{listing(f'`{item.categories[k]}`' for k in extra)} "
                f"({table.rows(rows[np.isin(item.answers, extra)], 5)}). --recode or --missing would change that."
            )


def _refuse_counts(
    answers: Array,
    items: list[Item],
    positions: list[int],
    persons: PersonRows,
    mark: str,
    table: RawTable,
    source: Source,
) -> None:
    """A table of patterns, fitted as if each were one person, would give a wrong answer without any sign of it."""
    distinct = not pd.DataFrame(answers).duplicated().any()
    exhaustive = distinct and len(answers) ** 2 > 20 * math.prod(len(item.categories) for item in items)
    used = {"", *map(folded, (persons.id_name, *source.variables))}
    for k, name in enumerate(table.header):
        called_so = COUNT_NAMES.fullmatch(folded(name)) and (distinct or not persons.named)
        if k not in positions and folded(name) not in used and (called_so or exhaustive):
            values, text = parse(table.fetch([k])[0], mark, [])
            if not text.any() and _could_count(values[~np.isnan(values)]):
                raise InputError(
                    f"column `{name}` looks like counts of persons with each pattern of answers; "
                    f"give --count {name}, or --count none if each {table.unit} is one person"
                )


def _could_count(values: Array) -> bool:
    """Whole numbers from 0, some above 1, that do not merely number the rows."""
    numbering = len(values) > 2 and (np.diff(values) == 1).all()
    return bool((values > 1).any() and (values >= 0).all() and not (values % 1).any() and not numbering)
