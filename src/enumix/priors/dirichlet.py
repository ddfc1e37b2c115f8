"""The Dirichlet distribution in compiled code, and the proportions that are its counterpart in a climb."""

import math

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.functions import maximum
from enumix.numerics.jit import step
from enumix.numerics.lanes import where

LEAST = 1e-200  # stands in for a drawn probability of 0, so that its logarithm is finite
BOUNDARY = 1e-12  # a probability whose estimate is 0 stops here, from where EM can still raise it


@step
def draw_dirichlet(rng: np.random.Generator, shapes: Array, result: Array) -> None:
    """Normalised gamma variates. Below a shape a of 1 they are Gamma(a + 1) U^(1/a), in logs lest all underflow."""
    highest, total = -math.inf, 0.0
    for part in range(len(shapes)):
        result[part] = -rng.standard_exponential() / shapes[part] if shapes[part] < 1.0 else 0.0
        highest = max(highest, result[part])
    for part in range(len(shapes)):
        factor = math.exp(result[part] - highest) if result[part] < highest else 1.0
        result[part] = factor * rng.standard_gamma(shapes[part] + (shapes[part] < 1.0))
        total += result[part]
    for part in range(len(shapes)):
        result[part] = max(result[part] / total, LEAST)


@step
def set_proportions(counts: Array, result: Array) -> None:
    """Equal ones where there is nothing to count. The two may be one array, of scalars or of lanes."""
    total = 0.0
    for part in range(len(counts)):
        total += counts[part]
    for part in range(len(counts)):
        result[part] = where(total > 0.0, maximum(counts[part] / total, BOUNDARY), 1.0 / len(counts))


@step
def mend_proportions(leapt: Array, safe: Array) -> None:
    """None falls below a tenth of where EM had it: one that leapt to 0 by mistake would be slow to return."""
    for part in range(len(leapt)):
        leapt[part] = maximum(leapt[part], 0.1 * safe[part])
    set_proportions(leapt, leapt)


@step
def set_softmax(logs: Array, result: Array) -> None:
    highest, total = -math.inf, 0.0
    for part in range(len(logs)):
        highest = max(highest, logs[part])
    for part in range(len(logs)):
        result[part] = math.exp(logs[part] - highest) + LEAST
        total += result[part]
    for part in range(len(logs)):
        result[part] /= total
