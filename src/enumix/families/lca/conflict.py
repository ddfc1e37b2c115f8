"""Whether the priors on the items all but rule out the data."""

from typing import Any, cast

import numpy as np

from enumix.errors import listing
from enumix.families.model import CONFLICT, Model
from enumix.parts.categorical.base import ItemPart

CONFLICT_DRAWS = 200
RATE_BIAS = 0.05  # by which missing answers may move an answer's overall rate


def prior_conflict(model: Model, part: ItemPart) -> str:
    """Each answer's rate in the data, against its rate under priors that the user stated."""
    items = part.items
    stated = cast(Any, model.analysis).priors.for_classes(model.classes)
    if not (stated.probabilities or stated.thresholds):
        return ""
    prior = model.draw_prior(np.random.default_rng(0), CONFLICT_DRAWS)
    rates = np.einsum("sg,sgc->sc", prior[..., 0], items.probabilities(model.own(prior, part)))
    counts = part.answer_counts()
    answered = np.maximum(items.totals(counts), 1)
    spread = np.sqrt(rates.var(axis=0) + 0.25 / answered + RATE_BIAS**2)
    far = items.split(abs(rates.mean(axis=0) - counts / answered) > CONFLICT * spread)
    names = [name for name, cells in zip(items.names, far, strict=True) if cells.any()]
    if not names:
        return ""
    return (
        f"The priors on {listing(names)} conflict with how often each answer was given. Check the coding and the "
        "order of the categories, and the sign of any threshold, before anything else."
    )
