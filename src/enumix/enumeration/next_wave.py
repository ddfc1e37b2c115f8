"""Carry what one data set taught into the analysis of the next."""

from typing import Any

from enumix.enumeration.results import Enumeration
from enumix.errors import InputError
from enumix.families.informed import from_posterior


def next_analysis(enumeration: Enumeration, widen: float = 1.0) -> dict[str, Any]:
    """The same analysis block, with each converged class count's posterior as its priors, `widen` times as variable."""
    solutions = enumeration.solutions
    models = {
        count: solution.model
        for count, solution in solutions.items()
        if solution.model and solution.fit and solution.converged
    }
    if not models:
        raise InputError("this fit has no converged posterior draws to make priors from: fit again, with a sampler")
    block = next(iter(models.values())).analysis.plain()
    block.get("sampler", {}).pop("start", None)
    by_classes = {count: from_posterior(model, solutions[count].theta, widen) for count, model in models.items()}
    return block | {"priors": {"by_classes": by_classes}}
