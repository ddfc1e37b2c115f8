"""The marginal and conditional log-likelihood of each person, at any draws."""

import math
from collections.abc import Iterator

import numpy as np

from enumix.errors import FitError
from enumix.families.growth.kernels.draws import new_classes
from enumix.families.growth.kernels.laplace import new_grid
from enumix.families.growth.kernels.pointwise import Request, Results, fill_results
from enumix.families.growth.layout import LAPLACE, NORMAL, STUDENT_T, Layout
from enumix.families.growth.persons import Persons
from enumix.numerics.arrays import Array
from enumix.numerics.lanes import WIDTH
from enumix.numerics.variates import new_stream
from enumix.posterior.blocks import Block, spans

FINENESS = tuple(1.5**level for level in range(9))  # quadrature nodes per unit, relative to the coarsest rule
CHECKED_PERSONS = 32  # of each kind: spread evenly, and worst fitted
RMS_ERROR, LARGEST_ERROR, TOTAL_ERROR = 1e-3, 1e-2, 0.1  # in a person's log-likelihood, and in their sum


class Likelihood:
    """At the draws `theta` (draws, classes, columns). `log_scale` is the log of the outcome's working unit."""

    def __init__(self, persons: Persons, layout: Layout, log_scale: float, theta: Array) -> None:
        self.persons, self.layout, self.log_scale = persons, layout, log_scale
        self.theta = np.ascontiguousarray(theta, dtype=np.float64)
        self.occasions = np.diff(persons.first)
        self.fineness = FINENESS[0]
        if layout.residuals == STUDENT_T or (layout.residuals == LAPLACE and layout.q > 1):
            self._refine()

    def evaluate(self, who: Array, theta: Array, *, membership: bool = False, stream: Array | None = None) -> Results:
        """For the persons `who`, rising. Gives `membership` or the marginal; with a stream, the conditional too."""
        layout, (draws, classes, _) = self.layout, theta.shape
        marginal, conditional = (0 if membership else len(who)), (0 if stream is None else len(who))
        results = Results(
            np.empty((marginal, draws), np.float32),
            np.empty((conditional, draws), np.float32),
            np.zeros((len(who) - marginal, classes)),
            np.zeros((conditional, layout.p + layout.slots)),
        )
        order = np.argsort(self.persons.pattern[who], kind="stable")
        request = Request(who, order, theta, self.log_scale, np.zeros(1, np.uint64) if stream is None else stream)
        room = new_classes(classes, self.persons.features.shape[1], layout)
        fineness = self.fineness if layout.residuals == STUDENT_T else None
        grid = new_grid(self.fineness, self.occasions[who].max(), layout.q) if layout.residuals == LAPLACE else None
        fill_results(self.persons, request, layout, room, fineness, grid, results)
        return results

    def _refine(self) -> None:
        """Take the coarsest quadrature that a finer one confirms, on a sample of persons and draws."""
        everyone = np.arange(len(self.occasions))
        theta = self.theta[np.linspace(0, len(self.theta) - 1, WIDTH).astype(int)]
        fit = self.evaluate(everyone, theta).marginal.mean(axis=1) / self.occasions
        typical = everyone[:: -(-len(everyone) // CHECKED_PERSONS)]
        unusual = np.argsort(fit)[:CHECKED_PERSONS], np.argsort(self.occasions)[[0, -1]]
        who = np.unique(np.concatenate([typical, *unusual]))
        coarse = self.evaluate(who, theta).marginal
        for finer in FINENESS[1:]:
            current, self.fineness = self.fineness, finer
            fine = self.evaluate(who, theta).marginal
            rounding = 2 * np.spacing(np.abs(fine))
            error = coarse - fine - np.clip(coarse - fine, -rounding, rounding)
            usual = error[np.isin(who, typical)]
            if (
                np.sqrt(np.mean(usual**2)) <= RMS_ERROR
                and np.abs(error).max() <= LARGEST_ERROR
                and abs(usual.mean()) <= max(TOTAL_ERROR / len(everyone), 2e-5)
            ):
                self.fineness = current
                return
            coarse = fine
        if not np.abs(error).max() <= LARGEST_ERROR:
            raise FitError("the quadrature of the marginal likelihood does not settle, even at its finest")

    def membership(self) -> Array:
        everyone = np.arange(len(self.occasions))
        return self.evaluate(everyone, self.theta, membership=True).membership / len(self.theta)

    def blocks(self, rng: np.random.Generator | None) -> Iterator[Block]:
        mean = self.theta.mean(axis=0, keepdims=True)
        for span in spans(len(self.occasions), len(self.theta)):
            who, weights = np.arange(span.start, span.stop), np.ones(span.stop - span.start, np.int64)
            results = self.evaluate(who, self.theta, stream=None if rng is None else new_stream(rng))
            yield Block("marginal", results.marginal, weights, self.evaluate(who, mean).marginal[:, 0].astype(float))
            if rng is not None:
                plug_in = self._conditional_plug_in(span, results.own / len(self.theta))
                yield Block("conditional", results.conditional, weights, plug_in)

    def residuals(self, span: slice, own: Array) -> tuple[Array, Array]:
        """Each observation's standardised residual and its variance, at each person's mean curve and variances."""
        persons, p = self.persons, self.layout.p
        rows = slice(persons.first[span.start], persons.first[span.stop])
        person = np.repeat(np.arange(len(own)), self.occasions[span])
        variance = own[person, p + persons.slot[rows]]
        residual = persons.outcome[rows] - np.einsum("np,np->n", persons.design[rows], own[person, :p])
        return residual / np.sqrt(variance), variance

    def _conditional_plug_in(self, span: slice, own: Array) -> Array:
        """Each person's posterior means of their curve and of their class's variance need no labels."""
        residual, variance = self.residuals(span, own)
        occasions, first = self.occasions[span], self.persons.first[span] - self.persons.first[span.start]
        scales = np.add.reduceat(-0.5 * np.log(2 * math.pi * variance) - self.log_scale, first)
        if self.layout.residuals == LAPLACE:
            return scales + np.add.reduceat(0.5 * math.log(math.pi) - math.sqrt(2) * np.abs(residual), first)
        misfit = np.add.reduceat(residual**2, first)
        if self.layout.residuals == NORMAL:
            return scales - misfit / 2
        df = self.theta[:, 0, self.layout.df].mean()
        half = (df + occasions) / 2
        gammas = np.vectorize(math.lgamma)(half) - math.lgamma(df / 2)
        return scales + gammas - occasions / 2 * math.log(df / 2) - half * np.log1p(misfit / df)
