"""Standard errors at a maximum of the likelihood, from its Hessian: differences of the exact gradient."""

import numpy as np

from enumix.families.model import Model
from enumix.numerics.arrays import Array

STEP = 2e-3  # in free coordinates, which are scaled so that one person's information is near 1
FLAT = 1e-3  # the information below which the data say nothing about a direction


def standard_errors(model: Model, theta: Array) -> Array:
    """(classes, parameters) in the user's units, by the delta method.

    A parameter gets NaN if the data leave it undetermined, or if it is on its bound, such as a probability of 0.
    """
    climber = model.climber(theta)
    centre, hessian, slopes = climber.position(), [], []
    for shift in STEP * np.eye(len(centre)):
        (higher, above), (lower, below) = (
            (climber.move_to(centre + sign * shift)[1], model.report(climber.theta)) for sign in (1, -1)
        )
        hessian.append((higher - lower) / (2 * STEP))
        slopes.append((above - below).ravel() / (2 * STEP))
    information, slope = -(np.array(hessian) + np.array(hessian).T) / 2, np.array(slopes)
    if not np.isfinite(information).all():
        return np.full(above.shape, np.nan)
    sizes, directions = np.linalg.eigh(information)
    known, along = sizes > max(FLAT, 1e-6 * sizes[-1]), directions.T @ slope
    errors = np.linalg.norm(along[known] / np.sqrt(sizes[known, None]), axis=0)
    undetermined = np.linalg.norm(along[~known], axis=0) > 0.02 * np.linalg.norm(along, axis=0)
    return np.where(undetermined, np.nan, errors).reshape(above.shape)
