"""Latent class analysis: a mixture of categorical items."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from enumix.data.sets import Data, Responses
from enumix.families.lca import conflict
from enumix.families.lca.identification import free_parameters, identified_parameters, possible_patterns
from enumix.families.lca.pairs import dependent_items
from enumix.families.lca.priors import resolve
from enumix.families.lca.spec import ItemPriors, LcaAnalysis
from enumix.families.lca.trait import trait_part
from enumix.families.model import Model
from enumix.mixture.part import Flag
from enumix.numerics.arrays import Array
from enumix.parts.categorical.base import ItemPart
from enumix.parts.categorical.part import Categorical


def items_part(data: Data, priors: ItemPriors, classes: int, dependent: Iterable[Sequence[str]] = ()) -> Categorical:
    """The part for the items of any data set that has some."""
    assert isinstance(data, Responses)
    items = dependent_items(data.items, data.categories, dependent)
    return Categorical(data, items, resolve(priors, items, classes))


def _parts(analysis: LcaAnalysis, classes: int, data: Data) -> list[ItemPart]:
    if analysis.trait:
        return [trait_part(data, analysis.priors, classes)]
    return [items_part(data, analysis.priors, classes, analysis.dependent)]


class LcaModel(Model):
    data: Responses
    analysis: LcaAnalysis

    def __init__(self, data: Responses, analysis: LcaAnalysis, classes: int) -> None:
        super().__init__(data, analysis, classes, partial(_parts, analysis, classes))

    @property
    def part(self) -> ItemPart:
        assert isinstance(self.parts[1], ItemPart)
        return self.parts[1]

    @property
    def _own_parameters(self) -> int:
        """Those of the shares and the items."""
        return free_parameters(self.part.items, self.classes, self.analysis.trait)

    def starts(self, rng: np.random.Generator, count: int) -> Array:
        return np.concatenate([self.membership_model.starts(rng, count), self.part.starts(rng, count)], axis=-1)

    def flags(self, theta: Array) -> list[Flag]:
        """Predictors of class may identify what the items alone do not, but only as far as their logit is right."""
        answers = self.part.data.answers
        rank = identified_parameters(self.part.items, self.classes, self.analysis.trait, answers)
        if rank >= self._own_parameters:
            return super().flags(theta)
        which = "These items" if (answers >= 0).all() else "The items that persons answered together"
        chooser = "the priors" if self.analysis.sampler else "the starting values"
        message = f"{which} determine only {rank} of the {self._own_parameters} parameters of {self.classes} classes. "
        if self.analysis.predictors:
            message += "The rest hang on the predictors' effects, and on those being as the model states."
            return [Flag("identified_by_predictors", message), *super().flags(theta)]
        message += f"Different solutions fit equally well, and only {chooser} choose among them."
        return [Flag("not_identified", message), *super().flags(theta)]

    def prior_conflict(self) -> str:
        return conflict.prior_conflict(self, self.part)

    def unidentified(self) -> str | None:
        """Priors that tell the classes apart make up for too few patterns. Such a fit is only flagged."""
        patterns = possible_patterns(self.part.items)
        if self._own_parameters < patterns or not self.exchangeable:
            return None
        model = f"{self.classes} class{'es' * (self.classes > 1)}{' and a trait' * self.analysis.trait}"
        return (
            f"{model} have {self._own_parameters} free parameters, but the {patterns} possible "
            f"response patterns can determine at most {patterns - 1}"
        )


MODEL = LcaModel
