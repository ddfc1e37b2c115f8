"""Latent profile analysis: a mixture of normal indicators, and of any categorical items beside them."""

import numpy as np

from enumix.data.design import Design, Term
from enumix.data.sets import Data, Profiles
from enumix.errors import InputError, listing
from enumix.families.lca import conflict
from enumix.families.lca.model import items_part
from enumix.families.model import CONFLICT, Model
from enumix.families.profiles.spec import MAX_CORRELATED, MAX_INDICATORS, ProfileAnalysis, ProfilePriors
from enumix.mixture.part import Flag, Part
from enumix.numerics.arrays import Array
from enumix.numerics.lanes import WIDTH
from enumix.parts.categorical.base import ItemPart
from enumix.parts.gaussian.part import Gaussian
from enumix.posterior.thinning import evenly
from enumix.priors.blocks import DIFFUSE_VARIANCE, Normal

NEAR_FLOOR = 1.25  # times the floor, below which a variance has collapsed
CHECKED_DRAWS, COLLAPSED_DRAWS = 200, 0.4  # how many draws to look at, and the share of them that must show it
TIED_SHARE, TIED_PERSONS = 0.8, 5  # a class with so many of its members on one value has collapsed
MEAN_BIAS = 0.05  # SDs by which an indicator's overall mean may be off, beyond chance


class ProfileModel(Model):
    data: Profiles
    analysis: ProfileAnalysis

    def __init__(self, data: Profiles, analysis: ProfileAnalysis, classes: int) -> None:
        priors = analysis.priors.for_classes(classes)
        _check(data, analysis, priors)
        super().__init__(data, analysis, classes, lambda points: _parts(points, analysis, priors, classes))

    @property
    def gaussian(self) -> Gaussian:
        assert isinstance(self.parts[1], Gaussian)
        return self.parts[1]

    @property
    def part(self) -> ItemPart:
        """That of the items, where the data have some."""
        assert isinstance(self.parts[2], ItemPart)
        return self.parts[2]

    def flags(self, theta: Array) -> list[Flag]:
        collapsed = self._collapsed(theta) if self.classes > 1 else np.zeros((1, 0))
        if not collapsed.any():
            return super().flags(theta)
        names = [name for name, anywhere in zip(self.data.indicators, collapsed.any(axis=0), strict=True) if anywhere]
        numbers = np.flatnonzero(collapsed.any(axis=1)) + 1
        message = (
            f"{'Class' if len(numbers) == 1 else 'Classes'} {listing(numbers.tolist())} "
            f"{'has' if len(numbers) == 1 else 'have'} collapsed on tied values of {listing(names)}, which fits a pile "
            "of equal scores and is no evidence of a class. Let the classes share their variances, or name an "
            "indicator with few values in `items`."
        )
        return [Flag("collapsed_class", message), *super().flags(theta)]

    def _collapsed(self, theta: Array) -> Array:
        """(classes, indicators): where a variance rests on its floor, or nearly all of a class have one value."""
        part, theta = self.gaussian, evenly(theta, CHECKED_DRAWS)
        draws, peopled = self.own(theta, part), theta[..., :1] * self.data.persons >= TIED_PERSONS
        low = part.layout.variances(draws) < NEAR_FLOOR * part.units.floor
        low = peopled & (low | (part.unexplained(draws) < part.unexplained_floor))
        rates = low.mean(axis=0)  # chains may have collapsed in different places
        collapsed = (rates > rates.max() / 2) & (low.any(axis=(1, 2)).mean() > COLLAPSED_DRAWS)
        if part.own and part.units.floor.any():
            membership = self.membership(theta[-WIDTH:])
            for j, column in enumerate(self.data.scores.T):
                seen = ~np.isnan(column)
                value = np.unique(column[seen], return_inverse=True)[1]
                for g, weights in enumerate(membership[seen].T):
                    most = np.bincount(value, weights, 1).max()
                    collapsed[g, j] |= most > max(TIED_SHARE * weights.sum(), TIED_PERSONS)
        return collapsed

    def prior_conflict(self) -> str:
        """Each indicator's overall mean under the priors, against that in the data, which is 0 in working units."""
        means, counts = self.gaussian.prior.means, self.analysis.priors.share_counts(self.classes)
        shares, total = counts / counts.sum(), counts.sum() + 1
        expected = shares @ means.mean
        between = shares @ (means.mean - expected) ** 2
        variance = between + (shares * (counts + 1)) @ np.linalg.diagonal(means.covariance)
        missing = np.isnan(self.data.scores).mean(axis=0)
        error = 1 / np.maximum((1 - missing) * self.data.persons, 1) + (MEAN_BIAS + missing / 2) ** 2
        far = np.flatnonzero(np.abs(expected) > CONFLICT * np.sqrt(variance / total + error))
        if not len(far):
            return conflict.prior_conflict(self, self.part) if self.data.items else ""
        centre, scale = self.gaussian.units[:2]
        found = listing(
            f"{self.data.indicators[j]} on {centre[j] + scale[j] * expected[j]:z.4g} (the data have {centre[j]:z.4g})"
            for j in far
        )
        return (
            f"The priors on the means conflict with the data. They centre {found}. Check the priors' units and "
            "the order of the indicators first: such a conflict distorts the variances and the number of classes too."
        )

    def unidentified(self) -> str | None:
        observations = self.data.observations
        if self.classes == 1 or self.free_parameters < observations or not self.exchangeable:
            return None
        return (
            f"{self.classes} classes have {self.free_parameters} free parameters, but there are {observations} values"
        )


def _parts(data: Data, analysis: ProfileAnalysis, priors: ProfilePriors, classes: int) -> list[Part]:
    assert isinstance(data, Profiles)
    kind: type[Gaussian] = Gaussian
    if analysis.transform:
        from enumix.parts.gaussian.transformed import TransformedGaussian

        kind = TransformedGaussian
    own, asked = "covariance" in analysis.class_specific, priors
    if priors.preset == "diffuse":  # a class's own variances keep the default, as a flat prior would be improper
        flat = not (own or priors.variance or priors.covariance)
        vague = {"means": priors.means or Normal(variance=DIFFUSE_VARIANCE)} | ({"covariance": "flat"} if flat else {})
        asked = priors.model_copy(update=vague)
    gaussian = kind(data, classes, asked, correlated=analysis.correlated and len(data.indicators) > 1, own=own)
    return [gaussian, items_part(data, priors, classes)] if data.items else [gaussian]


def _check(data: Profiles, analysis: ProfileAnalysis, priors: ProfilePriors) -> None:
    size, most = len(data.indicators), MAX_CORRELATED if analysis.correlated else MAX_INDICATORS
    if size > most:
        kind = "correlated indicators" if analysis.correlated else "indicators"
        raise InputError(f"at most {most} {kind} can be fitted, not {size}: combine some into scales")
    if not data.items and (priors.probabilities or priors.thresholds):
        raise InputError("priors.probabilities and priors.thresholds are for --items, and there are none")
    for name, column in zip(data.indicators, data.scores.T, strict=True):
        if not np.fmin.reduce(column) < np.fmax.reduce(column):
            raise InputError(f"`{name}` does not vary among the persons used; leave it out of --indicators")
    if analysis.correlated:
        if data.persons < size + 2:
            raise InputError(f"{size} correlated indicators need at least {size + 2} persons, not {data.persons}")
        _check_not_collinear(data)


def _check_not_collinear(data: Profiles) -> None:
    """A total beside its parts has no variance given them, so the likelihood has no bound."""
    complete = data.scores[~np.isnan(data.scores).any(axis=1)][:2000]
    if len(complete) > 2 * len(data.indicators) + 10 and (varying := np.ptp(complete, axis=0) > 0).any():
        terms = tuple(Term(name) for name, varies in zip(data.indicators, varying, strict=True) if varies)
        try:
            Design(complete[:, varying], terms).check()
        except InputError as error:
            found = str(error).partition(", so ")[0]
            raise InputError(f"{found}, so correlated indicators cannot be fitted; leave one of them out") from None


MODEL = ProfileModel
