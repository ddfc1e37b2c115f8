"""Maximum likelihood: EM to reach a summit's slopes, then quasi-Newton steps to its top.

EM alone crawls where a covariance is singular at the maximum, as it often is. In terms of the covariance's root that
boundary is an ordinary point.
"""

import numpy as np

from enumix.families.growth.kernels.em import run_em
from enumix.families.growth.kernels.groups import Groups, Work, new_work
from enumix.families.growth.layout import Layout
from enumix.numerics.arrays import Array

SHORT_RUN, LONG_RUN = 60, 200
COLLAPSED = 1e-6  # a class's residual variance below this share of the largest: the likelihood has no upper bound there


class _Unconstrained:
    """`theta` as one vector: log shares, means, covariance roots, log variances. What classes share stands once."""

    def __init__(self, layout: Layout, classes: int) -> None:
        self.layout, self.classes = layout, classes
        self.roots, self.variances = (classes if own else 1 for own in (layout.own_covariance, layout.own_variance))
        self.rows, self.columns = np.tril_indices(layout.q)
        ends = np.cumsum([0, classes, classes * layout.p, self.roots * len(self.rows), self.variances * layout.slots])
        self.parts = [slice(*pair) for pair in zip(ends[:-1].tolist(), ends[1:].tolist(), strict=True)]

    def pack(self, theta: Array) -> Array:
        layout = self.layout
        covariance = layout.covariances(theta)[: self.roots]
        floor = 1e-6 * theta[:, layout.variance].min() + 1e-12 * covariance.max(initial=0)
        root = np.linalg.cholesky(covariance + floor * np.eye(layout.q))[:, self.rows, self.columns]
        parts = np.log(theta[:, 0]), theta[:, layout.means], root, np.log(theta[: self.variances, layout.variance])
        return np.concatenate(parts, axis=None)

    def unpack(self, vector: Array, theta: Array) -> Array:
        """Fills `theta`, and returns the covariance roots."""
        layout = self.layout
        shares, means, entries, variances = (vector[part] for part in self.parts)
        root = np.zeros((self.roots, layout.q, layout.q))
        root[:, self.rows, self.columns] = entries.reshape(self.roots, -1)
        odds = np.exp(shares - shares.max()) + 1e-200
        theta[:, 0] = odds / odds.sum()
        theta[:, layout.means] = means.reshape(self.classes, -1)
        theta[:, layout.covariance] = (root @ root.transpose(0, 2, 1)).reshape(self.roots, -1)
        theta[:, layout.variance] = np.exp(variances.clip(-27, 27)).reshape(self.variances, -1)
        return root

    def gradient(self, work: Work, theta: Array, root: Array) -> Array:
        shares = work.sizes - work.sizes.sum() * theta[:, 0]
        means = work.pull - (work.information @ theta[:, self.layout.means, None])[..., 0]
        scatter = work.scatter if self.roots > 1 else work.scatter.sum(axis=0)
        variances = work.errors if self.variances > 1 else work.errors.sum(axis=0)
        return np.concatenate([shares, means, (scatter @ root)[:, self.rows, self.columns], variances / 2], axis=None)


def _polish(groups: Groups, work: Work, theta: Array, layout: Layout) -> float:
    from scipy.optimize import minimize

    space = _Unconstrained(layout, len(theta))
    persons = work.sizes.sum()

    def objective(vector: Array) -> tuple[float, Array]:
        root = space.unpack(vector, theta)
        return -run_em(groups, work, theta, layout, 0, 0.0) / persons, -space.gradient(work, theta, root) / persons

    options = {"maxiter": 1000, "maxcor": 30, "ftol": 1e-8 / persons, "gtol": 1e-4 / persons}
    return (
        -persons * objective(minimize(objective, space.pack(theta), jac=True, method="L-BFGS-B", options=options).x)[0]
    )


def maximise(groups: Groups, start: Array, layout: Layout, *, polish: bool) -> tuple[Array, float]:
    """The point reached and its log-likelihood in working units: minus infinity if a class collapsed."""
    theta, work = start.copy(), new_work(groups, layout, len(start))
    log_likelihood = run_em(groups, work, theta, layout, LONG_RUN if polish else SHORT_RUN, 1e-4)
    if polish and np.isfinite(log_likelihood):
        polished = theta.copy()
        if (higher := _polish(groups, work, polished, layout)) > log_likelihood:
            theta, log_likelihood = polished, higher
    variances = theta[:, layout.variance].max(axis=1)
    sound = np.isfinite(log_likelihood) and variances.min() > COLLAPSED * variances.max()
    return theta, log_likelihood if sound else -np.inf
