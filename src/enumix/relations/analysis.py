"""From one fitted solution and other variables of its persons to their relations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from enumix.data.design import Design, Variable, dummy_coded, places
from enumix.enumeration.results import Solution
from enumix.errors import InputError
from enumix.numerics.arrays import Array
from enumix.posterior.summaries import entropy
from enumix.relations import curves
from enumix.relations.bch import BCH, classification_matrix
from enumix.relations.classes import Estimator, FittedClasses, covariance
from enumix.relations.dependence import DependenceRegression, summaries
from enumix.relations.effects import Effect, Kind, WaldTest, wald
from enumix.relations.two_step import TwoStep


class Roles(NamedTuple):
    predictors: Sequence[str] = ()
    distal: Sequence[str] = ()
    adjust: Sequence[str] = ()  # what the distal outcomes are adjusted for


class DependenceCheck(NamedTuple):
    """Whether a distal outcome is related to the fitted observations within classes."""

    test: WaldTest
    correlation: float  # the multiple correlation within classes
    allowing: Effect  # the estimates that allow for a linear dependence


class Relation(NamedTuple):
    corrected: Effect
    naive: Effect  # by the most likely class
    check: DependenceCheck | None = None


@dataclass(frozen=True)
class Relations:
    roles: Roles
    relations: tuple[Relation, ...]
    curves: tuple[curves.ProbabilityCurves, ...]
    separated: bool
    basis: str  # the parameters at which the classes were held
    entropy: float
    classification: Array  # (true class, assigned class)
    sizes: Array  # (classes,) expected persons
    converged: bool

    def of(self, role: str) -> list[Relation]:
        return [relation for relation in self.relations if relation.corrected.role == role]


class _Distal(NamedTuple):
    name: str
    kind: Kind
    terms: tuple[str, ...]
    corrected: BCH
    naive: BCH
    dependence: DependenceRegression


def relate(
    solution: Solution, variables: Sequence[Variable], values: Array, roles: Roles, order: Array | None = None
) -> Relations:
    """`values` is (ids, variables), with NaN where one is missing. `order` renumbers the classes."""
    if solution.classes == 1:
        raise InputError("with one class there are no classes to compare; choose another solution with --classes")
    fitted = FittedClasses(solution, order)
    classes, counts = fitted.classes, fitted.counts
    design, adjusting = (dummy_coded(names, variables, values) for names in (roles.predictors, roles.adjust))
    observed = summaries(fitted.model.data)
    distal = [_distal(variables[k], values[:, k], adjusting, observed, fitted) for k in places(roles.distal, variables)]
    logit = TwoStep(_complete(design).matrix, classes, counts) if roles.predictors else None
    estimators: list[Estimator] = [each for outcome in distal for each in (outcome.corrected, outcome.dependence)]
    estimators += [logit] if logit else []
    covariances = dict(zip(estimators, fitted.covariances(estimators), strict=True))

    relations, drawn = [], []
    if logit:
        naive = TwoStep(design.matrix, classes.as_certain(), counts)
        spread = covariances[logit] + logit.separated * logit.posterior_covariance
        sizes = (counts * logit.used) @ classes.membership
        whole = Effect("intercept", "logit", ("intercept", *design.names), logit.estimate, spread, sizes)
        uncorrected = replace(whole, raw=naive.estimate, covariance=naive.posterior_covariance)
        for name, k in zip(roles.predictors, places(roles.predictors, variables), strict=True):
            rows = [row for row, term in enumerate(design.terms, 1) if term.variable == name]
            relations.append(Relation(_of_terms(whole, name, rows), _of_terms(uncorrected, name, rows)))
            drawn.append(_curves(variables[k], values[logit.used, k], rows, logit.centre, whole))
    relations += [_relation(outcome, covariances, counts) for outcome in distal]
    return Relations(
        roles,
        tuple(relations),
        tuple(drawn),
        bool(logit and logit.separated),
        fitted.basis,
        entropy(classes.membership, counts),
        classification_matrix(classes.membership, classes.as_certain().membership, counts),
        counts @ classes.membership,
        solution.converged,
    )


def _complete(design: Design, among: Array | bool = True) -> Design:
    """The design, once its terms are known to vary apart among the persons who have them all."""
    used = ~np.isnan(design.matrix).any(axis=1) & among
    if used.sum() < len(design.terms) + 2:
        raise InputError(f"only {used.sum()} of the fitted persons have a value of every variable that is needed")
    Design(design.matrix[used], design.terms).check()
    return design


def _distal(variable: Variable, values: Array, adjusting: Design, observed: Array, fitted: FittedClasses) -> _Distal:
    """Two categories give the proportion in the second, and more give the proportion in each."""
    name, categories = variable
    classes, counts, seen = fitted.classes, fitted.counts, ~np.isnan(values)
    if categories:
        shown = np.arange(len(categories) == 2, len(categories))
        outcomes = np.where(seen[:, None], values[:, None] == shown, np.nan)
        terms = tuple(f"{name}={categories[k]}" for k in shown)
    else:
        outcomes, terms = values[:, None], (name,)
    kind: Kind = "proportion" if np.isin(outcomes[seen], (0, 1)).all() else "mean"
    try:
        matrix = _complete(adjusting, seen).matrix
        corrected, naive = (BCH(outcomes, matrix, each, counts) for each in (classes, classes.as_certain()))
    except InputError as error:
        raise InputError(f"for the distal outcome `{name}`, {error}") from None
    return _Distal(name, kind, terms, corrected, naive, DependenceRegression(corrected, observed, classes, counts))


def _relation(outcome: _Distal, covariances: dict[Estimator, Array], counts: Array) -> Relation:
    name, kind, terms, bch, naive, dependence = outcome
    corrected = Effect(name, kind, terms, bch.estimate, covariances[bch], bch.sizes)
    uncorrected = Effect(name, kind, terms, naive.estimate, covariance(naive, counts), naive.sizes)
    means, slopes = np.split(np.arange(dependence.estimate.size).reshape(len(terms), -1), [len(bch.sizes)], axis=1)
    flat, spread = dependence.estimate.ravel(), covariances[dependence]
    allowing = replace(corrected, raw=flat[means], covariance=spread[np.ix_(means.ravel(), means.ravel())])
    test = wald(flat[slopes.ravel()], spread[np.ix_(slopes.ravel(), slopes.ravel())])
    return Relation(
        corrected, uncorrected, DependenceCheck(test, dependence.correlation, allowing) if test.df else None
    )


def _of_terms(effect: Effect, variable: str, rows: list[int]) -> Effect:
    flat = np.arange(effect.raw.size).reshape(effect.raw.shape)[rows].ravel()
    terms = tuple(effect.terms[row] for row in rows)
    return Effect(variable, effect.kind, terms, effect.raw[rows], effect.covariance[np.ix_(flat, flat)], effect.sizes)


def _curves(
    variable: Variable, values: Array, rows: list[int], centre: Array, whole: Effect
) -> curves.ProbabilityCurves:
    grid = curves.grid_for(variable, values)
    design = np.tile(np.append(1.0, centre), (len(grid), 1))
    design[:, rows] = dummy_coded([variable.name], [variable], grid[:, None]).matrix
    return curves.ProbabilityCurves(variable, grid, *curves.probabilities(design, whole.raw, whole.covariance))
