"""What sampling gives."""

from dataclasses import dataclass
from typing import NamedTuple

from enumix.numerics.arrays import Array

JUDGED_DRAWS = 250


class Rival(NamedTuple):
    """A mode in which some chain settled, and which fits worse than the one kept."""

    excess_deviance: float  # its mean deviance above the kept mode's
    shares: tuple[float, ...]  # largest first
    chains: int  # how many chains settled there, over all attempts


@dataclass(frozen=True)
class Fit:
    """Posterior draws, and how they were reached. The diagnostics here are of quantities that ignore class labels."""

    theta: Array  # (chains, draws, classes, columns), relabelled
    seed: int
    converged: bool
    restarts: int
    rhat: float  # the largest
    ess: float  # the smallest
    deviance: Array  # (chains, judged draws) the marginal deviance at `thinned(theta)`
    warmup: int  # sweeps dropped from each chain in the attempt kept
    thin: int  # sweeps per kept draw in that attempt
    psr: float | None = None  # the largest, where the stopping rule was used
    rivals: tuple[Rival, ...] = ()
    divergences: int = 0
    membership: Array | None = None  # (points, classes) at `thinned(theta)`; not saved

    @property
    def draws(self) -> Array:
        """(all draws, classes, columns), chain after chain."""
        return pooled(self.theta)


def pooled(theta: Array) -> Array:
    """Join the first two axes."""
    return theta.reshape(-1, *theta.shape[2:])


def thinned(theta: Array, draws: int = JUDGED_DRAWS) -> Array:
    """At most `draws` evenly spaced draws of each chain, for quantities that cost a pass over the data."""
    return theta[:, :: -(-theta.shape[1] // draws)]


def variable_name(parameter: str) -> str:
    """A parameter's name in PyMC and in ArviZ, where a slash would open a group."""
    return parameter.replace("%", "%25").replace("/", "%2F")
