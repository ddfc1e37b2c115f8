"""Posterior predictive checks."""

from collections.abc import Mapping

import numpy as np

from enumix.enumeration.results import Check
from enumix.families.model import Model
from enumix.numerics.arrays import Array
from enumix.posterior.thinning import exactly
from enumix.sampling.seeds import Purpose, generator
from enumix.sampling.workers import SERIAL, Workers

DRAWS = 100
REJECTED_BELOW = 0.02

type Discrepancies = Mapping[str, float | Array]


def predictive_checks(model: Model, theta: Array, seed: int, workers: Workers = SERIAL) -> tuple[Check, ...]:
    """Set each of the family's discrepancies beside that of data simulated at the same draw of `theta`."""
    chosen = exactly(theta, DRAWS)

    def compare(numbers: Array) -> list[tuple[Discrepancies, Discrepancies]]:
        rng = generator(seed, Purpose.CHECK, int(numbers[0]))
        return [
            (model.discrepancies(model.data, draw), model.discrepancies(model.simulate(draw, rng).data, draw))
            for draw in chosen[numbers]
        ]

    pairs = [pair for group in workers.map(compare, np.arange(DRAWS).reshape(4, -1)) for pair in group]
    checks, summaries = [], {}
    for name in pairs[0][0]:
        observed, replicated = (np.array([each[name] for each in side]) for side in zip(*pairs, strict=True))
        if observed.ndim == 1:
            checks.append(_check(name, observed, replicated, replicated))
        else:
            summaries[name] = _surprise(np.vstack([observed[:1], replicated]))
    # Each summary is held against a replicate's worst, so that together they reject a true model as seldom as one
    # check does (Westfall and Young 1993).
    for name, surprise in summaries.items():
        worst = np.max([each[1:] for each in summaries.values()], axis=0)
        checks.append(_check(name, np.full(DRAWS, surprise[0]), surprise[1:], worst))
    return tuple(checks)


def _check(name: str, observed: Array, replicated: Array, reference: Array) -> Check:
    p_value = float(np.mean(~(reference < observed)))
    return Check(name, observed, replicated, p_value, p_value < REJECTED_BELOW)


def _surprise(rows: Array) -> Array:
    """How far each row lies from the others, as a normal deviate: Hotelling's F, by Paulson's (1942) approximation."""
    centred = np.nan_to_num(rows - rows.mean(axis=0), posinf=0.0, neginf=0.0)
    varying = centred[:, centred.std(axis=0) > 1e-9 * np.abs(rows).max()]
    if not varying.size:
        return np.zeros(len(rows))
    axes, lengths, _ = np.linalg.svd(varying / varying.std(axis=0), full_matrices=False)
    axes = axes[:, lengths > 1e-6 * lengths[0]]
    leverage = ((axes**2).sum(axis=1) * len(rows) / (len(rows) - 1)).clip(max=1 - 1e-9)
    used, left = axes.shape[1], len(rows) - axes.shape[1] - 1
    root, a, b = np.cbrt(leverage / (1 - leverage) * left / used), 2 / (9 * used), 2 / (9 * left)
    return ((1 - b) * root - (1 - a)) / np.sqrt(a + b * root**2)
