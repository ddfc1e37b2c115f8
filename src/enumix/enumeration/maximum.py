"""The search for the maximum of the likelihood: many short climbs, of which the best few are taken to the top."""

from collections.abc import Iterable

import numpy as np

from enumix.enumeration.results import Maximum
from enumix.errors import FitError
from enumix.families.model import Model
from enumix.numerics.arrays import Array
from enumix.sampling.seeds import Purpose, generator
from enumix.sampling.workers import SERIAL, Workers

SAME = 0.01  # log-likelihoods this close belong to one summit
FINISHED_SHARE = 0.1  # of the dispersed starts
POSTERIOR_STARTS = 10
GROUP = 10  # starts per task


def find_maximum(
    model: Model, seed: int, starts: int, draws: Array | None = None, workers: Workers = SERIAL
) -> Maximum:
    """From dispersed starts and from some of the posterior's `draws`. Classes come largest first.

    Raises FitError if every climb degenerates.
    """
    starts = min(starts, 2) if model.classes == 1 else starts
    given = [] if draws is None else list(draws[:: -(-len(draws) // POSTERIOR_STARTS)])

    def dispersed(first: int) -> list[tuple[Array, float]]:
        rng = generator(seed, Purpose.MAXIMUM, first)
        return [model.maximise(model.start(rng), polish=False) for _ in range(min(GROUP, starts - first))]

    climbs = [climb for group in workers.map(dispersed, range(0, starts, GROUP)) for climb in group]
    near_posterior = workers.map(lambda theta: model.maximise(theta, polish=False), given)
    summits = _distinct(climbs + near_posterior)

    wanted = max(1, round(FINISHED_SHARE * starts))
    tops: list[tuple[Array, float, int]] = []
    while summits and not tops:  # a climb can still degenerate near its top
        chosen, summits = summits[:wanted], summits[wanted:]
        finished = workers.map(lambda summit: (*model.maximise(summit[0], polish=True), summit[2]), chosen)
        tops = [top for top in finished if np.isfinite(top[1])]
    if not tops:
        raise FitError("every climb to a maximum of the likelihood ended in a class without variance or members")
    theta, log_likelihood, _ = max(tops, key=lambda top: top[1])
    replicated = sum(count for _, value, count in tops if value > log_likelihood - SAME)
    return Maximum(
        theta[np.argsort(-theta[:, 0], kind="stable")], float(log_likelihood), starts + len(given), replicated
    )


def _distinct(climbs: Iterable[tuple[Array, float]]) -> list[tuple[Array, float, int]]:
    """Highest first, each with how many climbs ended at its height. Degenerate ones are left out."""
    summits: list[tuple[Array, float, int]] = []
    for theta, value in sorted((climb for climb in climbs if np.isfinite(climb[1])), key=lambda climb: -climb[1]):
        if summits and summits[-1][1] - value < SAME:
            summits[-1] = (*summits[-1][:2], summits[-1][2] + 1)
        else:
            summits.append((theta, value, 1))
    return summits
