# Four kinds of prior, on the same data sets, where one class holds a tenth of the persons.
title: Priors and a small growth class
aims: >-
  To find how diffuse, weak, informative and inaccurate priors change the recovery of a small class in a growth mixture,
  and the number of classes chosen.

seed: 2014
replicates: 100
classes: [1, 2, 3]

population:
  family: growth
  n: 300
  shares: [0.9, 0.1]
  times: [0, 1, 2, 3]
  covariance: [[0.25, 0], [0, 0.04]]
  residual_variance: 0.2

analysis:
  sampler: {chains: 1, warmup: 2000, draws: 2000}

factors:
  separation:
    high: {population: {means: [[1, 0], [2, 0.5]]}}
    low: {population: {means: [[1, 0], [1.5, 0.3]]}}
  prior:
    diffuse: {analysis: {priors: {from_truth: diffuse}}}
    weak: {analysis: {priors: {from_truth: weak}}}
    informative: {analysis: {priors: {from_truth: informative}}}
    inaccurate: {analysis: {priors: {from_truth: inaccurate}}}
