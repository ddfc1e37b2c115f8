"""What a family provides: one class that binds an analysis to a data set and a number of classes.

Parameters travel as `theta`, an array (..., classes, columns) in the model's own working units. Column 0 is the
class's share, and a parameter that classes share is repeated for each, so permuting the class axis relabels a draw
and a mean over draws is again a valid `theta`. `report` turns it into named parameters in the user's units.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from enumix.data.sets import Data
from enumix.errors import FitError
from enumix.families.analysis import Analysis
from enumix.mixture.part import Flag, Parameter, Simulated
from enumix.numerics.arrays import Array
from enumix.posterior.blocks import Block

CONFLICT = 4.5  # SDs between what the priors expect of the data and what the data show
FAILURES = (FitError, ArithmeticError, np.linalg.LinAlgError)  # how a model's methods may break down on one data set


class State(NamedTuple):
    """Where a Gibbs chain stands."""

    theta: Array  # (classes, columns)
    latent: Any = None  # what else each part's sweep conditions on; None at a fresh start
    acceptance: dict[str, float] = {}  # of the Metropolis steps that led here


class Model(ABC):
    """An analysis, a data set and a number of classes."""

    data: Data
    analysis: Analysis
    classes: int
    records: tuple[Parameter, ...]  # what each of `report`'s columns is
    parameters: tuple[str, ...]  # the names of `report`'s columns, `share` first
    shared: frozenset[str]  # the parameters that do not differ between classes
    priors: dict[str, Any]  # the resolved priors in plain numbers, valid as a `priors` block
    exchangeable: bool  # False when priors differ by class, which fixes the labels
    free_parameters: int
    has_maximum: bool  # whether `maximise` applies
    point: Array  # (ids,) each row's point in the marginal log-likelihood
    weights: Array  # (points,) the persons that each such point stands for

    @abstractmethod
    def with_data(self, data: Data) -> Self:
        """The same priors and working units on other persons, so that the same `theta` applies."""

    @abstractmethod
    def report(self, theta: Array) -> Array:
        """(..., classes, parameters) in the user's units."""

    @abstractmethod
    def working(self, values: Array) -> Array:
        """The inverse of `report`."""

    @abstractmethod
    def profile(self, theta: Array) -> Array:
        """(..., classes, features): what tells classes apart, whatever the user's units. The mean curve, say.

        It serves to relabel draws and to match classes, and its share-weighted sum ignores labels.
        """

    @abstractmethod
    def start(self, rng: np.random.Generator) -> Array:
        """A dispersed starting `theta`."""

    @abstractmethod
    def gibbs(self, rng: np.random.Generator, state: State, warmup: int, draws: int, thin: int) -> tuple[Array, State]:
        """Run one chain: `draws` kept `theta`, and the state from which it can go on."""

    @abstractmethod
    def pointwise(self, theta: Array, rng: np.random.Generator | None = None) -> Iterator[Block]:
        """The marginal log-likelihood at relabelled draws (draws, classes, columns); with `rng`, the conditional too.

        Each likelihood's blocks come in the order of its points. The two may alternate.
        """

    @abstractmethod
    def membership(self, theta: Array) -> Array:
        """(points, classes): class probabilities, averaged over the draws (draws, classes, columns)."""

    @abstractmethod
    def maximise(self, theta: Array, *, polish: bool) -> tuple[Array, float]:
        """Climb from `theta` by EM: a short run or, with `polish`, to the top. Gives the point and its log-likelihood.

        A run that degenerates gives minus infinity.
        """

    @abstractmethod
    def simulate(self, theta: Array, rng: np.random.Generator) -> Simulated:
        """New outcomes from one `theta`, for these persons, with their own times and gaps."""

    @abstractmethod
    def draw_prior(self, rng: np.random.Generator, draws: int) -> Array:
        """(draws, classes, columns) from the prior. Raises InputError if it is improper."""

    @abstractmethod
    def discrepancies(self, data: Data, theta: Array) -> dict[str, float]:
        """Named statistics of `data` at one `theta`, for posterior predictive checks. Large means misfit.

        Names that begin with `residual` test the residuals' distribution.
        """

    def with_values(self, theta: Array, stated: dict[str, float | list[float]]) -> Array:
        """One `theta` with some reported parameters set, to a number or one per class: a user's starting values."""
        values = self.report(theta)
        for name, value in stated.items():
            values[:, self.parameters.index(name)] = value
        values[:, 0] /= values[:, 0].sum()
        return self.working(values)

    def completed(self, theta: Array) -> Array:
        """A mean of `theta`s, with any columns that are nonlinear functions of others computed afresh."""
        return theta

    def impossible(self, theta: Array) -> str | None:
        """Why some of these draws (draws, classes, columns) are no parameters of the model, if they are not."""
        return None

    def flags(self, theta: Array) -> list[Flag]:
        """The family's own doubts about the draws (draws, classes, columns), such as a near-singular covariance."""
        return []

    def prior_conflict(self) -> str:
        """A caution if the priors all but rule out these data, as priors in other units would; otherwise empty."""
        return ""

    def unidentified(self) -> str | None:
        """Why data of this shape cannot identify this many classes, if they cannot."""
        return None

    def downweighted(self, theta: Array) -> dict[str, Array] | None:
        """Columns of a table of what a robust fit down-weights, `id` first; None for a fit that is not robust."""
        return None
