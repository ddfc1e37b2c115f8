"""In a study: the naive and corrected estimates for a population's predictors and distal outcomes, with the truth."""

import numpy as np

from enumix.enumeration.results import Solution
from enumix.errors import InputError
from enumix.families.external import logits
from enumix.families.model import FAILURES
from enumix.families.population import Population
from enumix.numerics.arrays import Array
from enumix.relations.analysis import Roles, relate


def estimate_rows(solution: Solution, order: Array, population: Population) -> dict[str, Array]:
    """Columns of a table of estimates. `order` has the fitted class that stands for each true one.

    It is empty where the classes cannot be related, and where predictors were fitted with them.
    """
    assert solution.model is not None
    data, roles = solution.model.data, Roles(list(population.predictors), list(population.distal))
    if solution.model.analysis.predictors:
        return {}
    names = [*roles.predictors, *roles.distal]
    variables = [variable for name in names for variable in data.variables if variable.name == name]
    try:
        found = relate(solution, variables, data.person_design(names).matrix, roles, order)
    except (InputError, *FAILURES):
        return {}
    truth = dict(zip(roles.predictors, logits(population.proportions, population.predictors).T[1:], strict=True))
    truth |= {name: np.array(each.means or each.probabilities) for name, each in population.distal.items()}
    rows = []
    for corrected, naive, check in found.relations:
        name, is_logit = corrected.variable, corrected.kind == "logit"
        methods = {"naive": naive, "two-step" if is_logit else "BCH": corrected}
        for method, effect in (methods | ({"allowing for dependence": check.allowing} if check else {})).items():
            numbers = np.vstack([effect.estimate, effect.estimate, effect.se, *effect.interval, truth[name]]).T
            parameter = f"{'logit~' * is_logit}{name} ({method})"
            rows += [(g + 1, parameter, *numbers[g]) for g in range(is_logit, solution.classes)]
    columns = ("class", "parameter", "estimate", "mean", "sd", "lower", "upper", "truth")
    return dict(zip(columns, map(np.array, zip(*rows, strict=True)), strict=True))
