# The data sets of `paper`, fitted with one covariance and one residual variance that all classes share.
title: Class enumeration with conditional and marginal likelihoods, shared variances
aims: >-
  To find how often DIC, WAIC and LOO choose the true number of classes in a growth mixture, when they are computed from
  the conditional and from the marginal likelihood.

seed: 2021
replicates: 200
classes: [1, 2, 3]

population:
  family: growth
  times: [0, 1, 2, 3]
  covariance: [[0.25, 0], [0, 0.04]]
  residual_variance: 0.2

analysis:
  class_specific: []
  priors: {preset: paper}
  sampler: {chains: 1, warmup: 5000, draws: 5000, restarts: 10}

factors:
  size:
    n300: {population: {n: 300}}
    n500: {population: {n: 500}}
  separation:
    high: {population: {means: [[2, 0.5], [1, 0]]}}
    low: {population: {means: [[1.5, 0.5], [1, 0]]}}
  balance:
    unequal: {population: {shares: [0.25, 0.75]}}
    equal: {population: {shares: [0.5, 0.5]}}
