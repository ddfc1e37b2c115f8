"""Informative priors: written against a study's true population, or from an earlier fit's draws.

Each family's `informed` module supplies its own parameters' priors, through `truth_priors` and `posterior_priors`.
Both give plain `priors` blocks, so nothing downstream knows where the numbers came from.
"""

from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from enumix.errors import InputError
from enumix.families import FAMILIES, family_of
from enumix.families.population import SHARE_ROUNDING, Population
from enumix.families.priors import DIFFUSE_COUNT, OTHER_FORM, overridden
from enumix.numerics.arrays import Array
from enumix.priors.tables import rounded
from enumix.settings import Settings

if TYPE_CHECKING:
    from enumix.families.model import Model

KINDS: dict[str, dict[str, float]] = {
    "diffuse": {},
    "weak": {"worth": 4, "sample_size": 20},
    "informative": {"worth": 40, "sample_size": 200},
    "inaccurate": {"worth": 40, "sample_size": 200, "shift": 3},
}


class FromTruth(Settings):
    """`priors.from_truth` in a study: a kind of prior, and any departures from it."""

    kind: Literal["diffuse", "weak", "informative", "inaccurate"] = "informative"
    worth: PositiveFloat = Field(1, description="A class's locations are known as well as from this many persons.")
    variance: PositiveFloat | list[PositiveFloat] | None = Field(
        None, description="In place of `worth`: the variance of growth means or thresholds, or one per term or item."
    )
    shift: float = Field(0, description="The priors' centres lie this many prior standard deviations above the truth.")
    sample_size: PositiveFloat = Field(1, description="The sum of the Dirichlet counts of the shares.")
    shares: list[PositiveFloat] | None = Field(None, description="The Dirichlet's centre, in place of a shifted truth.")

    @model_validator(mode="before")
    @classmethod
    def _fill_from_kind(cls, values: Any) -> Any:
        values = {"kind": values} if isinstance(values, str) else values
        if not isinstance(values, dict):
            return values
        if "worth" in values and values.get("variance") is not None:
            raise ValueError("give `worth` or `variance`, not both")
        return KINDS.get(str(values.get("kind", "informative")), {}) | values

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.kind == "diffuse" and self.model_fields_set != {"kind"}:
            raise ValueError("diffuse priors do not look at the truth, so they take no other key")
        if self.shares is not None and abs(sum(self.shares) - 1) > SHARE_ROUNDING:
            raise ValueError(f"shares must sum to 1, but these sum to {sum(self.shares):g}")
        return self

    def variances(self, unit: Array) -> Array:
        """Prior variances, given those of one person's estimates, (..., locations)."""
        if self.variance is None:
            return unit / self.worth
        if isinstance(self.variance, list) and len(self.variance) != unit.shape[-1]:
            raise InputError(f"priors.from_truth.variance needs a number or {unit.shape[-1]}, not {len(self.variance)}")
        return np.full(unit.shape, self.variance, dtype=float)

    def counts(self, true_shares: Array) -> Array:
        """The Dirichlet counts of the true classes. A shift moves the smallest share."""
        if self.shares is not None:
            if len(self.shares) != len(true_shares):
                raise InputError(f"priors.from_truth.shares needs one per true class, {len(true_shares)}")
            return self.sample_size * np.array(self.shares)
        return self.shifted(true_shares, int(np.argmin(true_shares)), self.sample_size)

    def shifted(self, parts: Array, moving: int, total: float) -> Array:
        """Dirichlet counts that sum to `total`, centred on `parts` but for one, shifted at the cost of the others."""
        if len(parts) == 1:
            return total * parts
        part = parts[moving]
        moved = part + self.shift * np.sqrt(part * (1 - part) / (total + 1))
        if not 0 < moved < 1:
            raise InputError(f"priors.from_truth.shift moves a probability of {part:.2f} to {moved:.2f}: lessen it")
        return total * np.where(np.arange(len(parts)) == moving, moved, parts * (1 - moved) / (1 - part))


class Blend(NamedTuple):
    """What each fitted class is taken to be, in terms of the true classes."""

    weights: Array  # (classes, true classes), each row summing to 1
    extra: Array  # (classes,) true for a class beyond the true number, of which little is known

    def normal(self, recipe: FromTruth, truth: Array, unit: Array) -> dict[str, Any]:
        """Class-by-location tables of a normal prior, from true values and one person's variances of that shape."""
        mean, unit = self.weights @ truth, self.weights @ unit
        vague = unit + np.ptp(truth, axis=0) ** 2
        variance = np.where(self.extra[:, None], vague, recipe.variances(unit))
        shift = np.where(self.extra[:, None], 0.0, recipe.shift * np.sqrt(variance))
        return {"mean": rounded(mean + shift), "variance": rounded(variance)}


def blend(shares: Array, profiles: Array, classes: int) -> Blend:
    """With too few classes, the smallest joins its nearest until the number is right. Extra ones are the whole mix."""
    groups = list(np.diag(shares))
    while len(groups) > classes:
        smallest = groups.pop(int(np.argmin([group.sum() for group in groups])))
        gaps = [(group / group.sum() - smallest / smallest.sum()) @ profiles for group in groups]
        groups[int(np.argmin(np.linalg.norm(gaps, axis=1)))] += smallest
    weights = np.array(groups + [shares] * (classes - len(groups)))
    return Blend(weights / weights.sum(axis=1, keepdims=True), np.arange(classes) >= len(shares))


def with_plain_priors(
    analysis: dict[str, Any], population: Population | None, classes: Iterable[int]
) -> dict[str, Any]:
    """An unparsed analysis block, with its `priors.from_truth`, if any, turned into `by_classes` for these counts.

    What the block states beside `from_truth` stands: stated `shares`, say, leave only the other priors to the truth.
    The logits of any predictors, which take the shares' place, keep their own prior.
    """
    priors = analysis.get("priors")
    if population is None or not isinstance(priors, dict) or "from_truth" not in priors:
        return analysis
    stated = {key: value for key, value in priors.items() if key != "from_truth"}
    if priors["from_truth"] is None:
        return analysis | {"priors": stated}
    recipe = FromTruth.parse(priors["from_truth"], "priors.from_truth")
    family = FAMILIES[population.family]
    parsed = family.analysis.parse(analysis | {"priors": stated}, "analysis")
    informed, by_classes = family.module("informed"), dict(parsed.priors.by_classes)  # type: ignore[attr-defined]
    for count in classes:
        if recipe.kind == "diffuse":
            block = {"shares": {"concentration": DIFFUSE_COUNT}} | informed.diffuse_priors(population)
        else:
            fitted = blend(population.proportions, informed.profiles(population), count)
            counts = np.where(fitted.extra, 1.0, (fitted.weights > 0) @ recipe.counts(population.proportions))
            block = {"shares": {"concentration": rounded(counts)}}
            block |= informed.truth_priors(population, parsed, recipe, fitted)
        given = [key for key, value in chain(stated.items(), by_classes.get(count, {}).items()) if value is not None]
        displaced = {*given, *(OTHER_FORM.get(key) for key in given), *["shares"] * bool(parsed.predictors)}
        block = {key: value for key, value in block.items() if key not in displaced}
        by_classes[count] = overridden(block, by_classes.get(count, {}))
    return analysis | {"priors": stated | {"by_classes": by_classes}}


def from_posterior(model: "Model", theta: Array, widen: float) -> dict[str, Any]:
    """Priors with the means of relabelled draws (draws, classes, columns) and `widen` times their variances."""
    values = model.report(theta)
    block = family_of(model.analysis).module("informed").posterior_priors(model, values, widen)
    if model.classes == 1 or model.analysis.predictors:
        return block
    return {"shares": {"concentration": rounded(matching_dirichlet(values[..., 0], widen))}} | block


def matching_dirichlet(draws: Array, widen: float) -> Array:
    """Counts (..., parts) with the means of `draws` (draws, ..., parts) and `widen` times their summed variance.

    They sum to no less than a flat prior's do: any wider, and a Dirichlet piles up at 0 and 1.
    """
    mean = draws.mean(axis=0)
    spread = np.maximum(widen * draws.var(axis=0).sum(axis=-1, keepdims=True), 1e-12)
    total = (mean * (1 - mean)).sum(axis=-1, keepdims=True) / spread - 1
    return np.maximum(mean * np.maximum(total, mean.shape[-1]), 0.01)
