from dataclasses import replace

import numpy as np
from scipy.special import gammaln, logsumexp, softmax

from enumix.families.model import Model, Simulated, State
from enumix.posterior.blocks import Block

SHAPE, RATE = 2.0, 0.2


class CountModel(Model):
    parameters, shared, exchangeable, has_maximum = ("share", "rate"), frozenset(), True, True

    def __init__(self, data, analysis, classes):
        self.data, self.analysis, self.classes = data, analysis, classes
        self.priors, self.free_parameters = {"shares": {"concentration": 1.0}}, 2 * classes - 1
        self.point, self.weights = np.arange(data.persons), data.counts
        self.seen, self.total, self.constant = (
            np.bincount(data.person, values)[:, None] for values in (None, data.outcome, gammaln(data.outcome + 1))
        )

    def _joint(self, theta):
        """(..., persons, classes)."""
        share, rate = theta[..., None, :, 0], theta[..., None, :, 1]
        return np.log(share) + self.total * np.log(rate) - self.seen * rate - self.constant

    def with_data(self, data):
        return CountModel(data, self.analysis, self.classes)

    def report(self, theta):
        return theta.copy()

    working = report

    def profile(self, theta):
        return np.log(theta[..., 1:])

    def start(self, rng):
        return self.draw_prior(rng, 1)[0]

    def gibbs(self, rng, state, warmup, draws, thin):
        path = [state.theta]
        for _ in range(warmup + draws * thin):
            members = rng.multinomial(1, softmax(self._joint(path[-1]), axis=-1))
            rate = rng.gamma(SHAPE + (members * self.total).sum(0), 1 / (RATE + (members * self.seen).sum(0)))
            path.append(np.column_stack([rng.dirichlet(1 + members.sum(0)), rate]))
        return np.array(path[warmup + thin :: thin]), State(path[-1])

    def pointwise(self, theta, rng=None):
        values, plug_in = (logsumexp(self._joint(each), axis=-1) for each in (theta, theta.mean(axis=0)))
        yield Block("marginal", np.ascontiguousarray(values.T, dtype=np.float32), self.weights, plug_in)
        if rng is not None:
            members = rng.multinomial(1, softmax(self._joint(theta), axis=-1))
            values = (members * (self._joint(theta) - np.log(theta[:, None, :, 0]))).sum(axis=-1)
            yield Block("conditional", np.ascontiguousarray(values.T, dtype=np.float32), self.weights, None)

    def membership(self, theta):
        return softmax(self._joint(theta), axis=-1).mean(axis=0)

    def maximise(self, theta, *, polish):
        for _ in range(100 if polish else 5):
            members = self.membership(theta[None]) + 1e-12
            theta = np.column_stack([members.mean(0), (members * self.total).sum(0) / (members * self.seen).sum(0)])
        return theta, logsumexp(self._joint(theta), axis=-1).sum()

    def simulate(self, theta, rng):
        classes = rng.choice(self.classes, self.data.persons, p=theta[:, 0])
        outcome = rng.poisson(theta[classes[self.data.person], 1]).astype(float)
        return Simulated(replace(self.data, outcome=outcome), classes)

    def draw_prior(self, rng, draws):
        shares = rng.dirichlet(np.ones(self.classes), draws)
        return np.stack([shares, rng.gamma(SHAPE, 1 / RATE, shares.shape)], axis=-1)

    def discrepancies(self, data, theta):
        return {"spread": data.outcome.var()}


MODEL = CountModel
