"""Standard errors at a maximum of the likelihood, from the outer product of the persons' scores.

Scores are differences along the lines from the maximum to a few Gibbs draws. Every point on such a line is a valid
`theta`, and together the lines span the free parameters, so no family need spell out its constraints.
"""

import numpy as np

from enumix.families import family_of
from enumix.families.model import Model, State
from enumix.numerics.arrays import Array
from enumix.sampling.labels import aligned
from enumix.sampling.seeds import Purpose, generator

STEP = 0.02  # of the way from the maximum to a draw
DRAWS_PER_PARAMETER, LEAST_DRAWS = 3, 100
AT_ZERO = 1e-3  # of a parameter's mean over the draws


def standard_errors(model: Model, theta: Array, seed: int) -> Array:
    """(classes, parameters) in the user's units; all NaN if the data leave some direction undetermined.

    A parameter on its bound, such as a probability of 0, is held there. It gets NaN, and so does what follows from it.
    """
    undetermined = np.full((model.classes, len(model.parameters)), np.nan)
    lines = _lines(model, theta, seed)
    if lines is None:
        return undetermined
    nearby = np.concatenate([theta[None], theta + STEP * lines, theta + 2 * STEP * lines])
    information = np.zeros((len(lines), len(lines)))
    for block in model.pointwise(nearby):
        scores = _derivatives(block.values.T.astype(np.float64))[0]
        information += (scores * block.weights) @ scores.T

    held = lines[:, (lines > 0).all(axis=0) & (np.abs(theta) < AT_ZERO * lines.mean(axis=0))]
    along = np.eye(len(lines)) - held @ np.linalg.pinv(held)  # the mixtures of lines that move nothing held
    free = model.free_parameters - (len(lines) - round(along.trace()))
    sizes, directions = (part[..., -free:] for part in np.linalg.eigh(along @ information @ along))
    if not sizes[0] > 1e-6 * sizes[-1]:
        return undetermined
    slopes, bends = _derivatives(model.report(model.completed(nearby)))
    errors = np.linalg.norm(np.tensordot(directions / np.sqrt(sizes), slopes, (0, 0)), axis=0)
    reach = np.abs(slopes).mean(axis=0)
    return np.where((errors < 1e-6 * reach) | (np.abs(bends).mean(axis=0) > reach / 4), np.nan, errors)


def _lines(model: Model, theta: Array, seed: int) -> Array | None:
    """From `theta` to draws under the default priors, since the user's may be too tight to span the parameters."""
    analysis = model.analysis.with_default_priors()
    vague = family_of(analysis).model(model.data, analysis, model.classes)
    count = max(DRAWS_PER_PARAMETER * model.free_parameters, LEAST_DRAWS)
    draws = vague.gibbs(generator(seed, Purpose.MAXIMUM), State(theta), 0, count, 2)[0]
    if not np.isfinite(draws).all():
        return None
    lines = np.array([aligned(model, draw, theta) for draw in draws]) - theta
    lengths = np.linalg.norm(lines, axis=(1, 2), keepdims=True)
    return lines * np.minimum(1, np.median(lengths) / lengths)  # along a long line, nothing is near to a parabola


def _derivatives(values: Array) -> tuple[Array, Array]:
    """From values at the maximum and at two steps along each line: the slope there, and its change over one step."""
    first, second = np.split(values[1:] - values[:1], 2)
    return (4 * first - second) / (2 * STEP), (second - 2 * first) / STEP
