# An example: no variance within a class, AR(1) residuals, fixed class sizes and an incomplete crossing.
title: Latent class growth analysis with correlated residuals
aims: >-
  To find whether residuals that are correlated over time make a latent class growth analysis find too many classes,
  and whether a random intercept protects against that.

seed: 81
replicates: 100
classes: [1, 2, 3, 4]

population:
  family: growth
  shares: [0.4, 0.6]
  class_sizes: fixed
  times: [0, 1, 2, 3, 4]
  means: [[2, 0.5], [1, 0]]
  covariance: 0
  residual_variance: 1

analysis:
  sampler: {chains: 2, warmup: 1000, draws: 1000}

factors:
  size: {vary: population.n, values: [200, 500]}
  correlation:
    independent: {}
    ar25: {population: {residual_correlation: {ar1: 0.25}}}
    ar50: {population: {residual_correlation: {ar1: 0.5}}}
  model:
    fixed: {analysis: {random_effects: []}}
    intercept: {analysis: {random_effects: [intercept]}}

exclude:
  - {correlation: independent, model: intercept}
