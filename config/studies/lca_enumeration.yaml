# The paper's design and criteria, carried over from growth curves to six binary items.
title: Conditional and marginal likelihoods in latent class analysis
aims: >-
  To find whether DIC, WAIC and LOO choose the true number of latent classes more often from the marginal than from the
  conditional likelihood, as they do in growth mixtures.

seed: 2014
replicates: 100
classes: [1, 2, 3]

population:
  family: lca

analysis:
  priors: {preset: paper}
  sampler: {chains: 1, warmup: 2000, draws: 2000, thin: 2}
  maximum_likelihood: {starts: 20}

factors:
  size:
    n300: {population: {n: 300}}
    n500: {population: {n: 500}}
  separation:
    high:
      population:
        probabilities: [[0.8, 0.8, 0.8, 0.8, 0.8, 0.8], [0.2, 0.2, 0.2, 0.2, 0.2, 0.2]]
    low:
      population:
        probabilities: [[0.65, 0.65, 0.65, 0.65, 0.65, 0.65], [0.35, 0.35, 0.35, 0.35, 0.35, 0.35]]
  balance:
    unequal: {population: {shares: [0.25, 0.75]}}
    equal: {population: {shares: [0.5, 0.5]}}
