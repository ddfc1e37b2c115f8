"""How the class probabilities change with each predictor."""

from typing import Any

import numpy as np

from enumix.families.display import Curves, band, spaced
from enumix.numerics.arrays import Array

POINTS = 40
SHOWN_RANGE = 0.01, 0.99  # of a numeric predictor's values


def probability_curves(model: Any, theta: Array) -> list[Curves]:
    """For each predictor, a line per class over its values or categories, with the others held at their means."""
    data, membership = model.data, model.membership_model
    design, categories = data.person_design(model.analysis.predictors), dict(data.variables)
    means, draws = np.average(design.matrix, axis=0, weights=data.counts), model.own(spaced(theta), membership)
    curves = []
    for name in dict.fromkeys(term.variable for term in design.terms):
        own = [column for column, term in enumerate(design.terms) if term.variable == name]
        ticks, values = categories[name], np.unique(design.matrix[:, own[0]])
        if ticks:
            x: Array = np.arange(len(ticks))
            settings = np.array([[design.terms[column].category == tick for column in own] for tick in ticks])
        elif len(values) == 2:
            x, settings, ticks = np.arange(2), values[:, None], tuple(f"{value:g}" for value in values)
        else:
            low, high = np.quantile(design.matrix[:, own[0]], SHOWN_RANGE)
            x = np.linspace(low, high, POINTS)
            settings = x[:, None]
        rows = np.tile(means, (len(x), 1))
        rows[:, own] = settings
        probabilities = np.swapaxes(membership.probabilities(draws, rows), -1, -2)
        curves.append(Curves(x, *band(probabilities), name, "Probability of the class", ticks, (0.0, 1.0)))
    return curves
