"""Standard errors at a maximum of the likelihood, from the outer product of the persons' scores."""

import numpy as np

from enumix.families.model import Model, State
from enumix.numerics.arrays import Array
from enumix.sampling.labels import aligned
from enumix.sampling.seeds import Purpose, generator

STEP = 0.02  # of the way from the maximum to a draw
DRAWS_PER_PARAMETER, LEAST_DRAWS = 3, 100


def standard_errors(model: Model, theta: Array, seed: int) -> Array:
    """(classes, parameters) in the user's units; NaN if the data leave some direction undetermined.

    Scores are differences along the lines from the maximum `theta` to a few Gibbs draws. Every point on such a line is
    a valid `theta`, and together the lines span the free parameters, so no family need spell out its constraints.
    """
    count = max(DRAWS_PER_PARAMETER * model.free_parameters, LEAST_DRAWS)
    draws = model.gibbs(generator(seed, Purpose.MAXIMUM), State(theta), 0, count, 2)[0]
    undetermined = np.full((model.classes, len(model.parameters)), np.nan)
    if not np.isfinite(draws).all():
        return undetermined
    lines = np.array([aligned(model, draw, theta) for draw in draws]) - theta
    # Two points on each line give a slope at the maximum that is exact for a parabola.
    nearby = np.concatenate([theta[None], theta + STEP * lines, theta + 2 * STEP * lines])

    def slopes(values: Array) -> Array:
        return (4 * values[1 : count + 1] - values[count + 1 :] - 3 * values[:1]) / (2 * STEP)

    information = np.zeros((count, count))
    for block in model.pointwise(nearby):
        scores = slopes(block.values.T.astype(np.float64))
        information += (scores * block.weights) @ scores.T
    sizes, directions = (part[..., -model.free_parameters :] for part in np.linalg.eigh(information))
    if not sizes[0] > 1e-6 * sizes[-1]:
        return undetermined
    changes = np.tensordot(directions / np.sqrt(sizes), slopes(model.report(nearby)), (0, 0))
    return np.sqrt((changes**2).sum(axis=0))
