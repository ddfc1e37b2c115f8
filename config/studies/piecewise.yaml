# An example: piecewise linear growth, with dropout that depends on the last outcome.
title: Classes that part at a turning point
aims: >-
  To find how well two classes that differ only after a turning point are found, by the right piecewise model and by a
  straight line, with and without dropout.

seed: 83
replicates: 100
classes: [1, 2, 3]

population:
  family: growth
  n: 300
  shares: [0.35, 0.65]
  times: [0, 1, 2, 3, 4, 5]
  knots: [2]
  means: [[1, 0.5, -0.4], [1, 0.5, 0.4]]   # the intercept, and the slope before and after the knot
  covariance: [[0.25, 0], [0, 0.04]]       # the second slope does not vary within a class
  residual_variance: 0.3

analysis:
  sampler: {chains: 2, warmup: 1000, draws: 1000}

factors:
  dropout:
    complete: {}
    selective: {population: {dropout: {rate: 0.1, last_outcome: -0.8, centre: 2}}}
  model:
    piecewise: {analysis: {knots: [2]}}
    linear: {}
