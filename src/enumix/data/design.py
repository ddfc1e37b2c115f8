"""Predictors and covariates as the columns of a regression."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from enumix.errors import InputError, listing, suggestion
from enumix.numerics.arrays import Array

COLLINEAR = 1e-6  # the share of a column's spread below which nothing is left of it, given the others


class Variable(NamedTuple):
    """A column beside the outcome, items or indicators."""

    name: str
    categories: tuple[str, ...] = ()  # the reference first; none for a number


class Term(NamedTuple):
    """A number, or the indicator of one category."""

    variable: str
    category: str | None = None

    @property
    def name(self) -> str:
        """`age`, or `sex=male`."""
        return self.variable if self.category is None else f"{self.variable}={self.category}"


class Design(NamedTuple):
    """Variables in the data's units, with a 0/1 column for each category but the reference. It has no intercept."""

    matrix: Array  # (rows, terms)
    terms: tuple[Term, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(term.name for term in self.terms)

    def check(self, beside: "Design | None" = None) -> None:
        """Refuse a term that is constant, or that follows from those before it and those `beside` it, such as time."""
        given = len(beside.terms) if beside else 0
        names = (*(beside.names if beside else ()), *self.names)
        columns = np.column_stack([beside.matrix, self.matrix]) if beside else self.matrix
        basis, kept = np.empty((len(columns), 0)), list[str]()
        for k, (name, column) in enumerate(zip(names, columns.T, strict=True)):
            if np.ptp(column) == 0:
                if k < given:
                    continue
                raise InputError(f"`{name}` is constant among the persons used, so it explains nothing; leave it out")
            standard = (column - column.mean()) / column.std()
            weights = np.linalg.lstsq(basis, standard)[0]
            if (standard - basis @ weights).std() > COLLINEAR:
                basis, kept = np.column_stack([basis, standard]), [*kept, name]
            elif k >= given:
                others = [f"`{other}`" for other, weight in zip(kept, weights, strict=True) if abs(weight) > 1e-4]
                raise InputError(
                    f"`{name}` is collinear with {listing(others)}, so their effects cannot be told apart; "
                    "leave one of them out"
                )


def places(names: Sequence[str], variables: Sequence[Variable]) -> list[int]:
    """Where the named variables stand."""
    known = [variable.name for variable in variables]
    for name in names:
        if name not in known:
            hint = suggestion(name, known) if known else "they have no predictors or covariates"
            raise InputError(f"the data have no variable `{name}`; {hint}")
    return [known.index(name) for name in names]


def dummy_coded(names: Sequence[str], variables: Sequence[Variable], values: Array) -> Design:
    """The design of the named variables. `values` is (rows, variables), and a missing one stays NaN."""
    columns, terms = [np.empty((len(values), 0))], []
    for k in places(names, variables):
        (name, categories), column = variables[k], values[:, k, None]
        if categories:
            columns.append(np.where(np.isnan(column), np.nan, column == np.arange(1, len(categories))))
            terms += [Term(name, category) for category in categories[1:]]
        else:
            columns.append(column)
            terms.append(Term(name))
    return Design(np.hstack(columns), tuple(terms))
