"""The part for items with a trait, from an analysis block."""

from enumix.data.sets import Data, Responses
from enumix.errors import InputError, listing
from enumix.families.lca.priors import class_table
from enumix.families.lca.spec import TRAIT_THRESHOLDS, LcaPriors, Loadings, check_priors
from enumix.parts.categorical.items import Items
from enumix.parts.trait.part import Trait
from enumix.parts.trait.prior import TraitPrior

MAX_ITEMS = 150  # the product of their probabilities stays an ordinary number
FURTHEST_MEAN, WIDEST_THRESHOLDS = 30.0, 400.0  # beyond these the odds could overflow, and no data need them


def trait_part(data: Data, priors: LcaPriors, classes: int) -> Trait:
    assert isinstance(data, Responses)
    items = Items(data.items, data.categories)
    if not 3 <= len(items.names) <= MAX_ITEMS:
        raise InputError(f"`trait: true` needs from 3 to {MAX_ITEMS} items, not {len(items.names)}")
    if unordered := [
        name for name, size in zip(items.names, items.sizes, strict=True) if size > 2 and name in data.unordered
    ]:
        raise InputError(
            f"`trait: true` needs ordered categories, and those of {listing(unordered)} are words in no known order: "
            "code them as numbers"
        )
    if constant := [name for name, size in zip(items.names, items.sizes, strict=True) if size < 2]:
        raise InputError(f"`trait: true` needs answers that differ, and all gave the same to {listing(constant)}")
    return Trait(data, items, _resolve(priors.for_classes(classes), list(items.names), classes))


def _resolve(priors: LcaPriors, names: list[str], classes: int) -> TraitPrior:
    check_priors(priors, classes)
    thresholds, loadings = priors.thresholds or TRAIT_THRESHOLDS, priors.loadings or Loadings()
    prior = TraitPrior(
        class_table("thresholds.mean", thresholds.mean, names, classes, "items"),
        class_table("thresholds.variance", thresholds.variance, names, classes, "items"),
        class_table("loadings.mean", loadings.mean, names, 1, "items"),
        class_table("loadings.variance", loadings.variance, names, 1, "items"),
    )
    if abs(prior.threshold_mean).max() > FURTHEST_MEAN or prior.threshold_variance.max() > WIDEST_THRESHOLDS:
        raise InputError(
            f"priors.thresholds: with a trait, a mean can be at most {FURTHEST_MEAN:g} in size, "
            f"and a variance at most {WIDEST_THRESHOLDS:g}"
        )
    return prior
