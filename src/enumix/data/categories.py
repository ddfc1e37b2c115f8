"""One item's categories: which there are, how they are spelled, and their order."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Self

import numpy as np
import pandas as pd

from enumix.data.codes import CATEGORY_CODES, EMPTY, declared, numeric, suspect_categories
from enumix.data.limits import MAX_CATEGORIES
from enumix.data.names import folded
from enumix.data.numbers import parse, refuse_codes, text_among_numbers
from enumix.data.raw import RawTable, as_text, text_of
from enumix.data.scales import in_order
from enumix.data.source import Source
from enumix.errors import InputError, listing
from enumix.numerics.arrays import Array

LETTERED = re.compile(r"(.* )?([a-z]|[ivx]+)")  # such as `type c` or `stage iii`


@dataclass(frozen=True)
class Item:
    name: str
    answers: Array  # (rows,) index into `categories`; -1 is missing
    categories: tuple[str, ...]
    codes: Array | None = None  # the categories as numbers, if they are numbers
    ordered: bool = True

    def among(self, known: tuple[str, ...], rows: Array, table: RawTable) -> Self:
        """The same answers, as positions among a fitted item's categories."""
        places = {folded(category): k for k, category in enumerate(known)}
        if self.codes is not None and not places.keys() & map(folded, self.categories):  # fitted without these labels
            places = {
                folded(category): places[code]
                for category, code in zip(self.categories, map(text_of, self.codes), strict=True)
                if code in places
            }
        for k, category in enumerate(self.categories):
            if folded(category) not in places:
                raise InputError(
                    f"column `{self.name}` holds `{category}` in {table.rows(rows[self.answers == k])}, but the fit "
                    f"knows only {listing(known)}; give --recode or --missing"
                )
        mapping = np.array([*(places[folded(category)] for category in self.categories), -1])
        return replace(self, answers=mapping[self.answers], categories=known, codes=None)


def read_item(column: pd.Series, table: RawTable, source: Source, *, new: bool) -> Item:
    """`new` persons' answers are checked later, against the fitted categories."""
    name = str(column.name)
    index, distinct = pd.factorize(as_text(column))
    if len(distinct) > 4 * MAX_CATEGORIES:
        raise _too_many(name, len(distinct))
    recoding = {folded(old): new.strip() for old, new in source.recode.items()}
    spellings = pd.Series([recoding.get(folded(text), text) for text in distinct], dtype="str")
    codes, real = table.missing_codes(name, source.missing), set(map(folded, declared(source.not_missing, name)))
    labels = table.labels.get(name, {})
    # `1,3` is more likely two ticked boxes than a decimal, so it stays as typed.
    commas = spellings[spellings.str.contains(",", regex=False)]
    mark = source.decimal or ("," if len(commas) and commas.str.fullmatch(r"-?\d+,0{1,2}").all() else ".")
    values, text = parse(spellings, mark, codes)
    none = (spellings.str.lower() == "none").to_numpy() & ("none" not in map(folded, codes))
    text |= none
    text |= spellings.map(folded).isin(real).to_numpy() & np.isnan(values)
    sizes = np.bincount(index, minlength=len(distinct))
    # Words among numbers are unlikely to be answers if they are few, or if `none` stands beside 0.
    strays = sizes[text].sum() < 0.1 * sizes[~np.isnan(values)].sum() or (none.any() and 0 in values)
    if not text.any():
        categories = np.unique(values[~np.isnan(values)])
        answers = np.where(np.isnan(values), -1, np.searchsorted(categories, values))[index]
        named = tuple(labels.get(code, text_of(code)) for code in categories.tolist())
        names = named if len(set(named)) == len(named) else tuple(map(text_of, categories))
        item = Item(name, answers, names, categories)
    elif strays and not (new or source.categories or real):
        cells = as_text(column)[text[index]].rename(name)
        raise text_among_numbers(cells, table, "; if it is an answer, list the answers in order with --categories")
    else:
        empty = {*EMPTY, *map(folded, codes), *map(text_of, numeric(codes))} - real
        if sizes[~np.isnan(values)].sum():  # Among numbers, `-` and `.a` are missing too.
            empty |= set(map(folded, spellings[np.isnan(values) & ~text]))
        item = _worded(name, index, spellings.tolist(), empty, table, source)
        if not new:
            _refuse_slips(item, column.index.to_numpy(), table, source)
    if len(item.categories) > MAX_CATEGORIES:
        raise _too_many(name, len(item.categories))
    table.count_missing_words(as_text(column[item.answers < 0]))
    return item


def refuse_coded(items: list[Item], rows: Array, table: RawTable, source: Source) -> None:
    """Stop at categories that look like forgotten missing-value codes, among numbers or among words."""
    listed = numeric(source.categories or [])
    numbers = {
        item.name: np.array([(numeric([category]) or [np.nan])[0] for category in item.categories])
        if item.codes is None
        else item.codes
        for item in items
    }
    everywhere = np.concatenate(list(numbers.values()))
    suspected = {}
    for item in items:
        own = np.sort(numbers[item.name][~np.isnan(numbers[item.name])])
        among_words = item.codes is None and np.isin(own, CATEGORY_CODES).all()
        found = own.tolist() if among_words else suspect_categories(own, everywhere)
        suspected[item.name] = [code for code in found if item.codes is not None or code not in listed]
    values = {item.name: np.r_[numbers[item.name], np.nan][item.answers] for item in items}
    refuse_codes(suspected, values, rows, table, source, measured=False)


def _too_many(name: str, count: int) -> InputError:
    return InputError(
        f"column `{name}` has {count:,} different values, and an item may have {MAX_CATEGORIES}; "
        "--items is for categorical answers, so group the values, or name a continuous column in --indicators"
    )


def _worded(name: str, index: Array, spellings: list[str], empty: set[str], table: RawTable, source: Source) -> Item:
    """Answers that differ only in case or spacing are one category, under their most common spelling."""
    forms: dict[str, list[str]] = defaultdict(list)
    for k in np.argsort(-np.bincount(index), kind="stable"):
        if folded(spellings[k]) not in empty and spellings[k] not in forms[folded(spellings[k])]:
            forms[folded(spellings[k])].append(spellings[k])
    for usual, *others in forms.values():
        if others:
            table.notes.append(f"In `{name}`, {listing(f'`{other}`' for other in others)} was merged with `{usual}`.")
    order = list(dict.fromkeys(map(folded, source.categories or table.orders.get(name, []))))
    unlisted = sorted(set(forms) - set(order), key=lambda key: (not numeric([key]), numeric([key]), key))
    scale = None if set(order) & set(forms) else in_order(unlisted)
    keys = scale or [key for key in order if key in forms] + unlisted
    ordered = len(keys) < 3 or not unlisted or scale is not None
    mapping = np.array([keys.index(key) if key in forms else -1 for key in map(folded, spellings)])
    return Item(name, mapping[index], tuple(forms[key][0] for key in keys), ordered=ordered)


def _refuse_slips(item: Item, rows: Array, table: RawTable, source: Source) -> None:
    """A rare answer that is one slip of the hand away from a common one, or its first letter, is not a category."""
    sizes = np.bincount(item.answers[item.answers >= 0], minlength=len(item.categories))
    if len(item.categories) > 2 and in_order(item.categories):
        return
    intended = set(map(folded, source.categories or table.orders.get(item.name, [])))
    for k, rare in enumerate(item.categories[:MAX_CATEGORIES]):
        for common in (other for other, size in zip(item.categories, sizes, strict=True) if size >= 5 * sizes[k]):
            if folded(rare) not in intended and _is_slip(folded(rare), folded(common)):
                raise InputError(
                    f"column `{item.name}` has both `{common}` and `{rare}` ({table.rows(rows[item.answers == k])}); "
                    f"give --recode '{rare}={common}' if they are one answer, or list both in --categories if not"
                )


def _is_slip(rare: str, common: str) -> bool:
    numbered = any(character.isdigit() for character in rare + common) or all(map(LETTERED.fullmatch, (rare, common)))
    if len(common) < 2 or numbered:
        return False
    shared = sum(block.size for block in SequenceMatcher(None, rare[:200], common[:200]).get_matching_blocks())
    return rare == common[0] or max(len(rare), len(common)) - shared <= 1
