"""How a study's conditions are laid out in panels: as its `figures` block says, or else so that they fit a page."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from enumix.report.study.naming import Naming
from enumix.study.design import Condition

MAX_ROWS, MAX_GROUPS, MAX_LEVELS, MAX_POINTS = 6, 4, 6, 25
MAX_STATED_PANELS = 96


class Group(NamedTuple):
    """A condition, or the average over the conditions with one level of a factor."""

    key: tuple[str, str, str]  # its scope, factor and name in the tables
    words: tuple[str, ...]  # what tells it from its neighbours
    place: float | None = None  # on the axis of a numeric factor, along which lines are drawn


class Facet(NamedTuple):
    """A panel for each likelihood."""

    title: str
    axis: str  # what the groups' words are
    groups: list[Group]


class Layout(NamedTuple):
    grid: list[list[Facet | None]]  # by row. None stands where conditions are excluded.
    averaged: bool = False  # whether the conditions were too many, and gave way to the averages of their levels

    @property
    def groups(self) -> list[Group]:
        return [group for row in self.grid for facet in row if facet for group in facet.groups]


def lay_out(conditions: list[Condition], naming: Naming, likelihoods: int) -> Layout:
    if not conditions:
        return Layout([])
    study, figures = naming.study, naming.study.figures
    stated = [*figures.rows, *figures.columns]
    free = [factor for factor, levels in study.factors.items() if len(levels) > 1 and factor not in stated]
    # Two levels make a line only as the last factor, so that a crossing of pairs keeps its bars.
    lines = [each for each in free if each in study.numeric and (len(study.factors[each]) > 2 or each == free[-1])]
    x = figures.x or (lines[-1] if lines else None)
    rest = [factor for factor in free if factor != x]
    if stated:
        grid = _grid(
            conditions, naming, [*figures.rows, *rest] if x else figures.rows, figures.columns, [x] if x else rest
        )
        grid = grid if len(grid) * len(grid[0]) <= MAX_STATED_PANELS else []
    elif x:
        facets = [row[0] for row in _grid(conditions, naming, rest, [], [x])]
        grid = pages(facets, 3 if likelihoods == 1 and x in study.numeric else 1)
        grid = grid if (len(facets) <= MAX_STATED_PANELS if figures.x else len(grid) <= MAX_ROWS) else []
    else:
        grid = _bar_rows(conditions, naming, free)
    return Layout(grid) if grid else Layout(_level_rows(naming), averaged=True)


def _grid(
    conditions: list[Condition], naming: Naming, rows: Sequence[str], columns: Sequence[str], across: Sequence[str]
) -> list[list[Facet | None]]:
    """A facet for each combination of the factors in `rows` and `columns`, with those in `across` along its axis."""
    facets: dict[tuple[tuple[str, ...], tuple[str, ...]], Facet] = {}
    for each in conditions:
        key = tuple(each.levels[factor] for factor in rows), tuple(each.levels[factor] for factor in columns)
        title = ", ".join(naming.with_factor(factor, each.levels[factor]) for factor in (*rows, *columns))
        facet = facets.setdefault(key, Facet(title, ", ".join(map(naming.factor, across)), []))
        levels = {factor: each.levels[factor] for factor in across}
        facet.groups.append(_group(naming, ("condition", "", each.name), levels))
    down, along = (list(dict.fromkeys(key[side] for key in facets)) for side in (0, 1))
    return [[facets.get((row, column)) for column in along] for row in down]


def _group(naming: Naming, key: tuple[str, str, str], levels: dict[str, str]) -> Group:
    if len(levels) == 1 and (factor := next(iter(levels))) in naming.study.numeric:
        return Group(key, (naming.on_axis(factor, levels[factor]),), naming.study.numeric[factor][levels[factor]])
    return Group(key, tuple(naming.level(*pair) for pair in levels.items()) or (naming.conditions[key[2]],))


def _bar_rows(conditions: list[Condition], naming: Naming, factors: list[str]) -> list[list[Facet | None]]:
    """Rows of a few conditions, split by as few of the leading factors as will do. Empty if they would not fit."""
    fitting: list[list[Facet | None]] = []
    for leading in range(max(len(factors), 1)):
        facets = [row[0] for row in _grid(conditions, naming, factors[:leading], [], factors[leading:]) if row[0]]
        rows = [facet._replace(groups=page) for facet in facets for page in pages(facet.groups, MAX_GROUPS)]
        if len(rows) <= MAX_ROWS:
            fitting = [[row] for row in rows]
            if len(rows) == len(facets):
                break
    return fitting


def _level_rows(naming: Naming) -> list[list[Facet | None]]:
    rows: list[list[Facet | None]] = []
    for factor, levels in naming.study.factors.items():
        most = MAX_POINTS if factor in naming.study.numeric else MAX_LEVELS
        picks = np.linspace(0, len(levels) - 1, min(len(levels), most)).round().astype(int)
        groups = [_group(naming, ("level", factor, levels[pick]), {factor: levels[pick]}) for pick in picks]
        some = f" ({len(picks)} of {len(levels)} levels)" if len(picks) < len(levels) else ""
        if len(levels) > 1:
            rows.append([Facet(f"by {naming.factor(factor)}{some}", "", groups)])
    return rows


def pages[Item](items: list[Item], most: int) -> list[list[Item]]:
    """As few pages as will do, about equally full."""
    size = math.ceil(len(items) / math.ceil(len(items) / most)) if items else 1
    return [items[first : first + size] for first in range(0, len(items), size)]
