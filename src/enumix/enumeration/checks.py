"""Posterior predictive checks."""

import numpy as np

from enumix.enumeration.results import Check
from enumix.families.model import Model
from enumix.numerics.arrays import Array
from enumix.sampling.seeds import Purpose, generator
from enumix.sampling.workers import SERIAL, Workers

DRAWS = 100
REJECTED_BELOW = 0.02


def predictive_checks(model: Model, theta: Array, seed: int, workers: Workers = SERIAL) -> tuple[Check, ...]:
    """Set each of the family's discrepancies beside that of data simulated at the same draw of `theta`."""
    chosen = theta[np.linspace(0, len(theta) - 1, DRAWS).astype(int)]

    def compare(numbers: Array) -> list[tuple[dict[str, float], dict[str, float]]]:
        rng = generator(seed, Purpose.CHECK, int(numbers[0]))
        return [
            (model.discrepancies(model.data, draw), model.discrepancies(model.simulate(draw, rng).data, draw))
            for draw in chosen[numbers]
        ]

    pairs = [pair for group in workers.map(compare, np.arange(DRAWS).reshape(4, -1)) for pair in group]
    checks = []
    for name in pairs[0][0]:
        observed, replicated = np.array([(real[name], simulated[name]) for real, simulated in pairs]).T
        p_value = float(np.mean(~(replicated < observed)))
        checks.append(Check(name, observed, replicated, p_value, p_value < REJECTED_BELOW))
    return tuple(checks)
