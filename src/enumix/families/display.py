"""What a family provides to a report: its wording, and the tables behind its plots."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from enumix.data.sets import Data, Panel, Profiles
from enumix.errors import InputError, listing
from enumix.families import family_of, offering
from enumix.families.model import Model
from enumix.numerics.arrays import Array
from enumix.posterior.summaries import INTERVAL
from enumix.posterior.thinning import evenly, exactly

BAND_DRAWS = 1000
PRIOR_DRAWS = 4000
REPLICATES = 100
CHECKED_ROWS = 2000
DENSITY_POINTS = 120
PERCENTILES = np.array([1, 5, 10, 25, 50, 75, 90, 95, 99])


class Label(NamedTuple):
    """How a table names a parameter."""

    text: str
    section: str
    decimals: int | None = None  # None: as many as the estimate's precision warrants


class Curves(NamedTuple):
    """Lines over one axis, each with a 95% band."""

    x: Array  # (points,)
    centre: Array  # (lines, points)
    lower: Array
    upper: Array
    x_name: str
    y_name: str
    ticks: tuple[str, ...] = ()  # the points' names, where x is no quantity
    limits: tuple[float, float] | None = None


class Trajectories(NamedTuple):
    """Each class's mean curve, and some of its members."""

    means: Curves
    members: list[list[Array]]  # by class and person: (observations, 2) time and outcome


class Answers(NamedTuple):
    """Each class's distribution over each item's categories."""

    items: tuple[str, ...]
    categories: tuple[tuple[str, ...], ...]
    probabilities: Array  # (classes, items, most categories), padded with zeros
    unordered: tuple[str, ...] = ()  # the items whose categories have no order


class Comparison(NamedTuple):
    """Summaries of the data, as lines, against the same summaries of data simulated from the fit."""

    simulated: Curves
    names: tuple[str, ...]  # of the lines


class Density(NamedTuple):
    """One parameter's distributions on a common grid."""

    x: Array  # (points,)
    posterior: Array  # (classes, points)
    prior: Array | None  # likewise; None where the prior is improper


class Display[M: Model](ABC):
    """One model, described."""

    # By key of the `priors` block: what the prior is on, and its distribution.
    prior_names: ClassVar[dict[str, tuple[str, str]]] = {
        "shares": ("class shares", "Dirichlet"),
        "logits": ("predictors' logits", "normal"),
    }
    profile_title: ClassVar[str]
    remedies: ClassVar[dict[str, str]]  # by discrepancy

    def __init__(self, model: M) -> None:
        self.model = model

    @abstractmethod
    def title(self) -> str:
        """The kind of analysis and what was analysed."""

    @abstractmethod
    def data_in_words(self) -> str:
        """What was measured, when, and what is missing."""

    @abstractmethod
    def model_in_words(self) -> str:
        """The model, whatever the number of classes."""

    @abstractmethod
    def left_to_author(self) -> list[str]:
        """What reporting guidelines ask for that only the author knows."""

    @abstractmethod
    def own_labels(self) -> dict[str, Label]:
        """The family's parameters that are worth a row of a table, in order."""

    @abstractmethod
    def curves(self, theta: Array) -> Curves:
        """One line per class, from draws (draws, classes, columns)."""

    @abstractmethod
    def portrait(self, theta: Array, assigned: Array) -> Curves | Trajectories | Answers:
        """The fullest picture of the classes. `assigned` is each id's most likely class, from 0."""

    @abstractmethod
    def comparison(self, theta: Array, rng: np.random.Generator) -> Comparison:
        """A predictive check that can be judged by eye."""

    @abstractmethod
    def portrait_note(self, sampled: bool) -> str:
        """How to read the portrait. It has intervals if the fit was `sampled`."""

    @abstractmethod
    def comparison_note(self) -> str:
        """How to read the comparison."""

    @cached_property
    def labels(self) -> dict[str, Label]:
        return ({"share": Label("Share", "", 3)} if self.model.classes > 1 else {}) | self.own_labels()

    def remedy(self, discrepancy: str, theta: Array) -> str:
        """What it means that a predictive check failed, and what to try."""
        return self.remedies.get(discrepancy, f"A predictive check fails: {discrepancy}.")

    def priors_in_words(self) -> dict[str, str]:
        """Each prior by what it is on."""
        named = {self.prior_names[key]: prior for key, prior in self.model.priors.items() if key in self.prior_names}
        return {subject: _distribution(name, prior) for (subject, name), prior in named.items() if prior is not None}

    def priors_origin(self) -> str:
        """What a reader should know of where the priors' numbers come from."""
        return ""

    def replicates(self, theta: Array, rng: np.random.Generator) -> tuple[Any, Iterator[Any]]:
        """The data, or a sample of its rows if they are many, and data simulated for the same persons."""
        model, rows = self.model, len(self.model.data.ids)
        if rows > CHECKED_ROWS:
            model = model.with_data(model.data.select(rng.permutation(rows) < CHECKED_ROWS))
        return model.data, (model.simulate(draw, rng).data for draw in exactly(theta, REPLICATES))

    def sample_note(self) -> str:
        return f" The check uses {CHECKED_ROWS:,} ids, drawn at random." * (len(self.model.data.ids) > CHECKED_ROWS)

    def prior_values(self, rng: np.random.Generator) -> Array | None:
        """(draws, classes, parameters) from the prior, in the user's units; None if it is improper."""
        try:
            with np.errstate(all="ignore"):  # a diffuse prior's draws may overflow
                return self.model.report(self.model.draw_prior(rng, PRIOR_DRAWS))
        except InputError:
            return None

    def densities(self, theta: Array, parameters: list[str], rng: np.random.Generator) -> list[Density]:
        """Prior and posterior over the range where the posterior lies."""
        posterior, prior = self.model.report(spaced(theta, 4 * BAND_DRAWS)), self.prior_values(rng)
        densities = []
        for column in map(self.model.parameters.index, parameters):
            values = posterior[..., column]
            ends = np.quantile(values, [0.005, 0.995], axis=0)
            low, high = ends.min(), ends.max()
            margin = (high - low) / 5 or 1.0
            if prior is None:
                low, high = max(low - margin, values.min()), min(high + margin, values.max())
            else:  # stay inside the parameter's range
                low = max(low - margin, np.nanmin(prior[..., column], initial=values.min()))
                high = min(high + margin, np.nanmax(prior[..., column], initial=values.max()))
            edges = np.linspace(low, high if high > low else low + margin, DENSITY_POINTS + 1)
            before = None if prior is None else _smoothed(prior[..., column], edges)
            densities.append(Density((edges[1:] + edges[:-1]) / 2, _smoothed(values, edges), before))
        return densities


class PlainDisplay(Display[Model]):
    """For a family without a display of its own: what can be said of any mixture, from its parameters' records."""

    profile_title = "Parameters"
    remedies: ClassVar[dict[str, str]] = {}

    def title(self) -> str:
        return f"A mixture model of the family “{family_of(self.model.analysis).name}”"

    def data_in_words(self) -> str:
        return f"The data were {self.model.data.observations:,} observations of {self.model.data.persons:,} persons."

    def model_in_words(self) -> str:
        return f"We fitted finite mixture models with the parameters {listing(self.own_labels(), 20)}."

    def left_to_author(self) -> list[str]:
        return ["The distribution of the observations within a class."]

    def own_labels(self) -> dict[str, Label]:
        return {each.name: Label(each.name, "Parameters") for each in self.model.records if each.part != "membership"}

    def curves(self, theta: Array) -> Curves:
        names = tuple(name for name in self.own_labels() if name not in self.model.shared)
        values = self.model.report(spaced(theta))[..., list(map(self.model.parameters.index, names))]
        return Curves(np.arange(len(names)), *band(values), "", "Estimate", names)

    def portrait(self, theta: Array, assigned: Array) -> Curves:
        return self.curves(theta)

    def comparison(self, theta: Array, rng: np.random.Generator) -> Comparison:
        data, replicates = self.replicates(theta, rng)
        values = np.array([[np.percentile(_observations(each), PERCENTILES)] for each in (data, *replicates)])
        return Comparison(Curves(PERCENTILES, values[0], *band(values[1:])[1:], "Percentile", "Value"), ("Data",))

    def portrait_note(self, sampled: bool) -> str:
        return "Each class's own parameters" + ", with 95% credible intervals" * sampled + "."

    def comparison_note(self) -> str:
        return "Percentiles of all observations. The band holds 95% of those of simulated data." + self.sample_note()


def _observations(data: Data) -> Array:
    if isinstance(data, Panel):
        return data.outcome
    if isinstance(data, Profiles):
        return data.scores[~np.isnan(data.scores)]
    return np.repeat(data.answers, data.counts[:, None].repeat(len(data.items)) * (data.answers >= 0).ravel())


def display_of(model: Model) -> Display[Any]:
    family = family_of(model.analysis)
    return family.module("display").DISPLAY(model) if family in offering("display") else PlainDisplay(model)


def spaced(draws: Array, most: int = BAND_DRAWS) -> Array:
    """Enough draws for a plot."""
    return evenly(draws, most)


def band(values: Array) -> tuple[Array, Array, Array]:
    """The mean and the 95% interval over the first axis."""
    lower, upper = np.quantile(values, INTERVAL, axis=0)
    return values.mean(axis=0), lower, upper


def _smoothed(values: Array, edges: Array) -> Array:
    """(classes, bins): a kernel density of each column of `values`, corrected for the mass lost at the grid's ends."""
    width, bins = edges[1] - edges[0], np.arange(len(edges) - 1)
    rows = []
    for column in values.T:
        inside = column[(column >= edges[0]) & (column <= edges[-1])]
        bandwidth = inside.std() * len(inside) ** -0.2 / width if len(inside) > 10 else len(bins)
        kernel = np.exp(-0.5 * (np.subtract.outer(bins, bins) / max(bandwidth, 0.5)) ** 2)
        rows.append(kernel @ np.histogram(inside, edges)[0] / kernel.sum(axis=1) / (len(column) * width))
    return np.array(rows)


def _distribution(name: str, prior: dict[str, Any] | str) -> str:
    if isinstance(prior, str):
        return f"{name} ({prior})"
    parts = (f"{key.replace('_', ' ')} {_numbers(value)}" for key, value in prior.items() if value is not None)
    return f"{name} with {listing(parts)}"


def _numbers(value: Any) -> str:
    """A number or a table of them, in short."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        parts = [f"{name}: {_numbers(part)}" for name, part in value.items()]
    elif isinstance(value, list):
        parts = [_numbers(part) for part in value]
    else:
        return f"{value:.0f}" if 1000 <= abs(value) < 1e7 else f"{value:z.3g}"
    text = parts[0] if len(set(parts)) == 1 else f"({', '.join(parts)})"
    return text if len(text) <= 90 else "as in the settings"
