"""The collapsed Gibbs sampler for plain normal growth, whose cost after the classes is the same for any sample size."""

from typing import NamedTuple

import numpy as np

from enumix.numerics.arrays import Array
from enumix.numerics.jit import step
from enumix.parts.growth.columns import sized
from enumix.parts.growth.conjugate import PriorRecord, draw_covariances, draw_means, draw_variances, log_class_prior
from enumix.parts.growth.effects import draw_effects
from enumix.parts.growth.groups import Groups, Work
from enumix.parts.growth.layout import Layout
from enumix.parts.growth.sums import add_densities, prepare_densities, set_precisions, sum_features, sum_mean_equations


class PooledSampler(NamedTuple):
    theta: Array
    groups: Groups
    work: Work
    layout: Layout
    usual: bool | None
    prior: PriorRecord

    @step
    def add_log_density(self, density: Array) -> None:
        layout = sized(self.layout, self.usual)
        set_precisions(self.work, self.theta, layout)
        prepare_densities(self.groups, self.work, self.theta, layout, 0.0)
        if len(density) > 1:
            add_densities(self.groups, self.work, self.theta, layout, 1, density)

    @step
    def update(self, members: Array, rng: np.random.Generator, stream: Array) -> None:
        """The means with the random effects integrated out; then the effects, and the variances given them."""
        theta, groups, work, layout = self.theta, self.groups, self.work, sized(self.layout, self.usual)
        sum_features(groups, work, layout, 1, members)
        for g in range(len(theta)):
            sum_mean_equations(groups, work, g, layout)
            draw_means(work, theta, g, layout.p, self.prior, rng)
        draw_effects(groups, work, theta, layout, stream)
        draw_covariances(work, theta, layout, self.prior, rng)
        draw_variances(work, theta, layout, self.prior, rng)

    @step
    def log_prior(self, g: int, label: int) -> float:
        return log_class_prior(self.theta[g], label, sized(self.layout, self.usual), self.prior)
