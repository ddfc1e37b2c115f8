# An example: a residual variance for each occasion, fitted rightly and wrongly.
title: Residual variances that differ by occasion
aims: >-
  To find what it costs to assume one residual variance when it grows over time, and to allow one per occasion when it
  does not.

seed: 82
replicates: 100
classes: [1, 2, 3]

population:
  family: growth
  n: 400
  shares: [0.3, 0.7]
  times: [0, 1, 2, 3]
  means: [[4, 1.5], [1, 0]]
  covariance: [[1, 0], [0, 0.2]]

analysis:
  sampler: {chains: 2, warmup: 1000, draws: 1000}

factors:
  variances:
    constant: {population: {residual_variance: 1.875}}
    rising: {population: {residual_variance: {by_time: [1, 1.5, 2, 3]}}}
  model:
    one: {}
    each: {analysis: {time_specific: [residual_variance]}}
