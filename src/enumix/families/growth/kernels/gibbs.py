"""The collapsed Gibbs sampler, for every growth model."""

import numpy as np

from enumix.families.growth.kernels.allocation import (
    allot_persons,
    prepare_densities,
    sum_mean_equations,
    weigh_observations,
)
from enumix.families.growth.kernels.conjugate import (
    draw_covariances,
    draw_means,
    draw_shares,
    draw_variances,
    permute_labels,
)
from enumix.families.growth.kernels.density import as_usual, is_usual, variance_column
from enumix.families.growth.kernels.effects import draw_effects
from enumix.families.growth.kernels.expansion import stretch_effects
from enumix.families.growth.kernels.groups import Groups, Work
from enumix.families.growth.kernels.weights import (
    draw_df,
    draw_observation_weights,
    draw_person_weights,
    standardise_errors,
    sum_errors,
)
from enumix.families.growth.layout import LAPLACE, NORMAL, Layout, Prior
from enumix.numerics.arrays import Array
from enumix.numerics.jit import jit, step


@step
def _sweep(
    groups: Groups, work: Work, theta: Array, layout: Layout, prior: Prior, rng: np.random.Generator, stream: Array
) -> None:
    """Classes, means and shares with the random effects integrated out; then effects, variances and weights."""
    weighted = len(groups.row_slot) > 0
    if weighted:
        weigh_observations(groups, work, theta, layout)
    prepare_densities(groups, work, theta, layout)
    if len(theta) > 1 or weighted or work.sizes[0] == 0:  # a single class's sums never change
        allot_persons(groups, work, layout, stream)
    for g in range(len(theta)):
        sum_mean_equations(work, theta, g, layout)
        draw_means(work, theta, g, layout.p, prior, rng)
        draw_effects(groups, work, theta, g, layout, stream)
    draw_shares(work, theta, prior, rng)
    draw_covariances(work, theta, layout, prior, rng)
    stretch_effects(groups, work, theta, layout, prior, rng)
    if weighted:
        sum_errors(groups, work, layout)
    draw_variances(work, theta, layout, prior, rng)
    if layout.residuals != NORMAL:
        standardise_errors(groups, work, theta, layout)
        if layout.residuals == LAPLACE:
            draw_observation_weights(groups, work, stream)
        else:
            if layout.free_df:
                draw_df(groups, work, theta, layout, prior, rng)
            draw_person_weights(groups, work, theta[0, variance_column(layout, layout.slots)], stream)


@jit
def run_chain(
    groups: Groups,
    work: Work,
    theta: Array,
    layout: Layout,
    prior: Prior,
    permute: bool,
    rng: np.random.Generator,
    stream: Array,
    warmup: int,
    thin: int,
    kept: Array,
    spare: Array,
) -> None:
    """Fill `kept` (draws, classes, columns), moving `theta` and the weights in `work`. `spare` is like `theta`."""
    for sweep in range(-warmup, len(kept) * thin):
        if is_usual(layout):
            _sweep(groups, work, theta, as_usual(layout), prior, rng, stream)
        else:
            _sweep(groups, work, theta, layout, prior, rng, stream)
        if permute:
            permute_labels(theta, spare, layout, prior, rng)
        if sweep >= 0 and (sweep + 1) % thin == 0:
            for g in range(theta.shape[0]):
                for column in range(theta.shape[1]):
                    kept[sweep // thin, g, column] = theta[g, column]
