"""All five criteria on a 5000 by 500 log-likelihood, beside ArviZ's `loo` alone."""

import warnings

import arviz as az
import numpy as np

import enumix
from benchmarks.measure import seconds

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(1)
    for name, spread in (("light tails, like a marginal likelihood", 0.1), ("heavy tails, like a conditional one", 1)):
        means = rng.normal(scale=spread, size=(5000, 500))
        values = -0.5 * (rng.normal(size=500) - means) ** 2
        tree = az.from_dict({"posterior": {"mean": means[None, :, 0]}, "log_likelihood": {"y": values[None]}})
        ours = seconds(lambda values=values: enumix.criteria(values), 5)
        theirs = seconds(lambda tree=tree: az.loo(tree, reff=1.0), 5)
        print(f"{name}: {ours * 1e3:.1f} ms, ArviZ {theirs * 1e3:.0f} ms, {theirs / ours:.0f} times as long")
