# A population's `predictors` and `distal` outcomes are estimated by `enumix relate`'s methods in every cell that has
# the true number of classes. The rows of recovery.csv name the method.
title: Naive, corrected and one-step estimates of predictors and distal outcomes
aims: >-
  To find the bias and coverage of estimates by the most likely class, of the two-step and BCH corrections, and of
  predictors fitted with the classes, at entropies of about 0.6 and 0.8. The outcome `tied` breaks BCH's assumption.

seed: 18
replicates: 200
classes: [2]

population:
  family: growth
  n: 2000
  shares: [0.6, 0.4]
  times: [0, 1, 2, 3]
  covariance: [[0.25, 0], [0, 0.04]]
  residual_variance: 0.3
  predictors:
    age: {logits: [0, 0.7]}
    male: {logits: [0, 1], probability: 0.5}
  distal:
    pay: {means: [1, 2]}
    ill: {probabilities: [0.2, 0.5]}
    tied: {means: [1, 2], correlation: 0.4}

analysis:
  sampler: none
  maximum_likelihood: {starts: 10}

factors:
  entropy:
    "0.6": {population: {means: [[0, 0], [1, 0.33]]}}
    "0.8": {population: {means: [[0, 0], [1.35, 0.45]]}}
  predictors:
    afterwards: {}
    one_step: {analysis: {predictors: [age, male]}}
