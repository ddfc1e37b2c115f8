# Both engines on the same data sets: conditions that differ only in `analysis` share their data.
title: Class enumeration with the Gibbs and the PyMC engine
aims: >-
  To find whether two samplers that share no code choose the same number of classes on the same data, both where the
  choice is easy and where it is close.

seed: 2021
replicates: 20
classes: [1, 2, 3]

population:
  family: growth
  n: 300
  shares: [0.25, 0.75]
  times: [0, 1, 2, 3]
  covariance: [[0.25, 0], [0, 0.04]]
  residual_variance: 0.2

analysis:
  class_specific: [covariance, residual_variance]
  priors: {preset: paper}

factors:
  separation:
    high: {population: {means: [[2, 0.5], [1, 0]]}}
    low: {population: {means: [[1.5, 0.5], [1, 0]]}}
  engine:
    # A Gibbs draw is cheaper, and tells less, than one of NUTS.
    gibbs: {analysis: {engine: gibbs, sampler: {chains: 2, warmup: 2000, draws: 1000, thin: 10, restarts: 1}}}
    pymc: {analysis: {engine: pymc, sampler: {chains: 2, warmup: 300, draws: 1000, restarts: 1}}}
