"""What a part of a mixture provides. A mixture is a membership model times a list of parts.

Everything here sees only the part's own columns of `theta`, an array (..., classes, columns) in working units. A
parameter that classes share is repeated for each. So permuting the class axis relabels a draw, and a mean over draws
is again a valid `theta`. `records.py` describes the compiled side.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from enumix.data.sets import Data
from enumix.errors import InputError
from enumix.mixture.records import Climb
from enumix.numerics.arrays import Array

if TYPE_CHECKING:
    from enumix.mixture.graphs import Graph


class Parameter(NamedTuple):
    """One column of `report`. Code goes by `kind` and `index`; the name is for people."""

    name: str
    part: str
    kind: str  # such as share, logit, mean, variance, covariance, residual_variance, effect, probability, threshold
    # Which term, indicator, item and category, or occasion. It hides a tuple's method of the same name.
    index: tuple[int, ...] = ()  # type: ignore[assignment]
    shared: bool = False  # by the classes


class Flag(NamedTuple):
    """A reason to doubt a solution or to read it with care."""

    kind: str  # such as `singular_covariance`
    message: str
    ids: tuple[str, ...] = ()


class Simulated(NamedTuple):
    data: Data
    classes: Array  # (ids,) each row's true class, from 0
    latent: Any = None  # what a sweep conditions on, beside `theta`


class Part(ABC):
    """Bound to a number of classes and to data with one id for each point: a person, or identical persons."""

    data: Data
    classes: int
    columns: int  # of `theta`
    parameters: tuple[Parameter, ...]
    priors: dict[str, Any]  # its keys of a `priors` block, resolved into plain numbers
    free_parameters: int  # over all classes
    shared_coordinates: Array  # (coordinates,) which columns of `free` the classes share
    exchangeable = True  # False when priors differ by class, which fixes the labels
    simulates_crowds = False  # whether `simulate` takes rows that stand for many persons
    climbs_in_lanes = False  # whether it has a `lane_climber`
    em_cycles = 5000  # after which quasi-Newton steps take over; few where EM crawls
    tolerances = (1e-3, 1e-8)  # the gains in log-likelihood at which a short climb and a climb to the top stop
    fineness: tuple[float, ...] = (1.0,)  # the quadrature rules that `scorer` offers, coarsest first
    total_error = 0.1  # that a rule may have in the sum of the log-likelihoods, as judged from a sample of persons

    @abstractmethod
    def bind(self, data: Data) -> None:
        """Set `data` and all that follows from it. The working units and the priors stay."""

    def with_data(self, data: Data) -> Self:
        """The same on other persons. Each `cached_property` is taken to follow from the data."""
        other = copy.copy(self)
        for name in list(vars(other)):
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(other, name)
        other.bind(data)
        return other

    @property
    def places(self) -> Array:
        """(points,) where each point stands in the lanes. The parts of one mixture must agree on it."""
        return np.arange(len(self.data.ids))

    @property
    def sizes(self) -> Array:
        """(points,) how many observations each has, where that varies and matters to the quadrature."""
        return np.ones(len(self.data.ids))

    @property
    def scoring_patterns(self) -> Array:
        """(points,) equal where `add_point_density` of one point leaves a scorer ready for another's `conditional`."""
        return np.arange(len(self.data.ids))

    def visiting_order(self, points: Array) -> Array:
        """The permutation of these points in which a scorer handles them fastest."""
        return np.arange(len(points))

    def report(self, theta: Array) -> Array:
        """(..., classes, parameters) in the user's units."""
        return theta

    def working(self, values: Array) -> Array:
        """The inverse of `report`."""
        return values

    @abstractmethod
    def signature(self, theta: Array) -> Array:
        """(..., classes, features): what tells classes apart, on a scale of about 1 whatever the user's units."""

    @abstractmethod
    def start(self, rng: np.random.Generator) -> Array:
        """A dispersed starting `theta`."""

    @abstractmethod
    def free(self, theta: Array) -> Array:
        """(classes, coordinates): one `theta` without constraints, scaled so that a person's information is near 1."""

    @abstractmethod
    def sampler(self, theta: Array, latent: Any, rng: np.random.Generator) -> Any:
        """A record that moves `theta` in place. `latent` is None at a fresh start."""

    def latent(self, sampler: Any) -> Any:
        """What a chain needs beside `theta` to go on from where this record stands."""
        return None

    def acceptance(self, sampler: Any) -> dict[str, float]:
        """The share of proposals that each of this record's Metropolis steps took."""
        return {}

    @abstractmethod
    def climber(self, climb: Climb, *, polish: bool) -> Any:
        """A record for a climb from `climb.theta`. Without `polish`, it may use a coarser quadrature."""

    def lane_climber(self, theta: Array, safe: Array) -> Any:
        """A record for sixteen short climbs at once."""
        raise NotImplementedError

    @abstractmethod
    def scorer(self, theta: Array, visits: Array, fineness: float) -> Any:
        """A record for the likelihoods of the points `visits`, at the draws that the mixture loads into `theta`."""

    def plug_in(self, scorer: Any, visits: Array, theta: Array) -> Array | float:
        """(visits,) the conditional log-likelihood at each point's own posterior means, from the scorer's tallies."""
        return 0.0

    @abstractmethod
    def simulate(self, theta: Array, persons: Simulated, rng: np.random.Generator) -> Simulated:
        """`persons` with this part's observations drawn afresh, where they have them, and with its `latent`."""

    @abstractmethod
    def draw_prior(self, rng: np.random.Generator, draws: int) -> Array:
        """(draws, classes, columns). Raises InputError if the prior is improper."""

    def graph(self) -> "Graph":
        """This part in PyMC."""
        raise InputError("the PyMC engine does not have this model: use `engine: gibbs`")

    def for_early_warmup(self) -> Self | None:
        """A milder version of itself, for the first quarter of the warm-up, if a chain needs one."""
        return None

    def finish_draws(self, theta: Array) -> None:
        """Fill in, in place, the columns that the sampler leaves out."""
        return

    def complete(self, theta: Array) -> None:
        """Compute afresh, in place, the columns that are nonlinear functions of others, as after a mean or a climb."""
        return

    def with_values(self, theta: Array, values: Array, stated: Array) -> Array:
        """One `theta` from reported `values`, of which the user has set the columns in the mask `stated`."""
        return self.working(values)

    def degenerate(self, theta: Array, sizes: Array) -> bool:
        """Whether a climb has ended where the likelihood has no bound. `sizes` (classes,) counts persons."""
        return False

    def discrepancies(self, data: Data, shares: Array, theta: Array) -> Mapping[str, float | Array]:
        """Named statistics of any data on the same persons, at one `theta`. Large means misfit."""
        return {}

    def impossible(self, theta: Array) -> str | None:
        """Why some of these draws are no parameters of the model, if they are not."""
        return None

    def flags(self, theta: Array) -> list[Flag]:
        """The part's own doubts about the draws, such as a near-singular covariance."""
        return []
