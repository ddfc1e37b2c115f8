"""Where chains have settled, told from the marginal likelihood alone so that labels play no part."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from enumix.errors import FitError
from enumix.families.model import Model, State
from enumix.numerics.arrays import Array
from enumix.sampling.fit import Rival

LEAST_DISTANCE = 16.0  # squared, in posterior standard deviations
SCOUT_WARMUP, SCOUT_DRAWS, SCOUT_THIN = 70, 16, 5


class ChainEnd(NamedTuple):
    """The second half of one chain."""

    deviance: float  # its mean
    pointwise: Array  # (points,) the mean log-likelihood
    spread: float  # the summed variance of the persons' log-likelihoods: about the number of parameters
    theta: Array  # (draws, classes, columns)


class Survey(NamedTuple):
    """What one pass over the data tells of a chain."""

    deviance: Array  # (draws,)
    membership: Array  # (points, classes) the class probabilities, averaged over the draws
    end: ChainEnd


def survey(model: Model, theta: Array) -> Survey:
    """Of one chain's draws (draws, classes, columns)."""
    half, deviance, spread, means, membership = len(theta) // 2, np.zeros(len(theta)), 0.0, [], []
    for block, chances in model.likelihood(theta).marginal_with_membership():
        membership.append(chances)
        deviance -= 2 * np.einsum("p,pd->d", block.weights.astype(np.float64), block.values)
        means.append(block.values[:, half:].mean(axis=1))
        spread += float(block.weights @ block.values[:, half:].var(axis=1))
    if not np.isfinite(deviance).all():
        raise FitError("the likelihood is not finite at some draws")
    end = ChainEnd(float(deviance[half:].mean()), np.concatenate(means), spread, theta[half:].copy())
    return Survey(deviance, np.concatenate(membership), end)


def apart(model: Model, one: ChainEnd, other: ChainEnd) -> bool:
    """Whether two chains are in different modes.

    The summed squared difference of the persons' log-likelihoods is, to first order, the squared distance between the
    chains in posterior standard deviations. It sees modes that fit equally well, and ignores directions that the data
    do not identify. Two single draws from one mode lie about twice the spread apart; two chains' means, far less.
    """
    distance = model.weights @ (one.pointwise - other.pointwise) ** 2
    return bool(distance > max(LEAST_DISTANCE, one.spread + other.spread))


def best(ends: Iterable[ChainEnd]) -> ChainEnd:
    return min(ends, key=lambda end: end.deviance)


def rivals(model: Model, kept: Sequence[ChainEnd], seen: Iterable[ChainEnd]) -> tuple[Rival, ...]:
    """The modes among `seen` other than that of the best chain kept, best first."""
    if model.classes == 1:
        return ()
    groups = [[best(kept)]]
    for end in sorted(seen, key=lambda end: end.deviance):
        home = next((group for group in groups if not apart(model, group[0], end)), None)
        if home is None:
            groups.append([end])
        else:
            home.append(end)
    return tuple(
        Rival(
            group[0].deviance - groups[0][0].deviance,
            tuple(np.sort(group[0].theta[..., 0], axis=1).mean(axis=0)[::-1].tolist()),
            len(group),
        )
        for group in groups[1:]
    )


def scout(model: Model, rng: np.random.Generator, runs: int) -> Array:
    """A starting `theta`: the end of the best of several short runs from dispersed starts."""
    ends = [model.gibbs(rng, State(model.start(rng)), SCOUT_WARMUP, SCOUT_DRAWS, SCOUT_THIN)[0] for _ in range(runs)]
    totals = sum(block.weights @ block.values for block in model.pointwise(np.concatenate(ends)))
    return ends[np.nan_to_num(np.reshape(totals, (runs, -1)).mean(axis=1), nan=-np.inf).argmax()][-1]


def settle(model: Model, rng: np.random.Generator, start: Array) -> ChainEnd:
    """Where a chain from `start` is after a run that is long enough to compare with others."""
    return survey(model, model.gibbs(rng, State(start), 0, 8 * SCOUT_DRAWS, SCOUT_THIN)[0]).end
