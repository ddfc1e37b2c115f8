"""The small panels and moderate priors that growth's validation cases are made of."""

from dataclasses import replace
from typing import Any

import numpy as np

from enumix.data.design import Variable
from enumix.data.sets import Panel
from enumix.families.case import Case

BOTH = ["covariance", "residual_variance"]
PER_OCCASION = ["residual_variance"]


def panel(persons: int, waves: int = 4, irregular: int = 0) -> Panel:
    """Everyone shares the times 1, 2, ..., but for the first `irregular` persons, who have their own and miss waves.

    The outcomes serve only to set working units that differ from the user's.
    """
    rng = np.random.default_rng(0)
    own = np.arange(persons)[:, None] < irregular
    seen = ~own | (np.arange(waves) <= np.arange(persons)[:, None] % waves)
    times = np.arange(1, waves + 1) + own * rng.uniform(-0.4, 0.4, (persons, waves))
    person, occasion = np.nonzero(seen)
    return Panel(np.arange(1, persons + 1).astype(str), person, occasion, times[seen], rng.normal(3, 2, len(person)))


def case(name: str, description: str, data: Panel, classes: int = 2, **options: Any) -> Case:
    """`options` are the analysis, and its `priors` go on top of moderate ones for a straight line."""
    priors = {
        "shares": {"concentration": 2},
        "means": {"mean": 0.5, "variance": 0.3},
        "covariance": {"df": 6, "scale": [[1.5, 0.3], [0.3, 0.6]]},
        "residual_variance": {"shape": 4, "scale": 1.5},
    } | options.pop("priors", {})
    if options.get("random_effects") == []:
        del priors["covariance"]
    return Case(name, description, data, options | {"priors": priors}, classes)


def with_variables(data: Panel) -> Panel:
    """With `group` and `age`, which are fixed for a person, and `stress`, which changes."""
    rng = np.random.default_rng(1)
    values = data.person % 2, rng.normal(2, 1, data.persons)[data.person], rng.normal(1, 1, data.observations)
    variables = Variable("group", ("a", "b")), Variable("age"), Variable("stress")
    return replace(data, variables=variables, values=np.column_stack(values))
