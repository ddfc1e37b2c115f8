# The question that Tong, Kim and Ke leave open: the paper's high-separation population, with outliers.
title: Class enumeration with outliers, under normal and robust models
aims: >-
  To find how often the criteria choose the true number of classes when some persons have one outlying observation,
  and whether Student t or Laplace residuals restore them.

seed: 2022
replicates: 100
classes: [1, 2, 3]

population:
  family: growth
  n: 500
  times: [0, 1, 2, 3]
  covariance: [[0.25, 0], [0, 0.04]]
  residual_variance: 0.2
  outliers: {shifts: [5, 8, 10]}

analysis:
  sampler: {chains: 1, warmup: 1000, draws: 1000, restarts: 3}

factors:
  groups:
    two: {population: {shares: [0.25, 0.75], means: [[2, 0.5], [1, 0]]}}
    one: {population: {shares: [1], means: [[1, 0]]}}
  outliers:
    out0: {population: {outliers: {share: 0}}}
    out5: {population: {outliers: {share: 0.05}}}
    out10: {population: {outliers: {share: 0.1}}}
    out15: {population: {outliers: {share: 0.15}}}
  model:
    normal: {}
    t: {analysis: {residuals: student_t}}
    median: {analysis: {residuals: laplace}}
  variances:
    shared: {}
    own: {analysis: {class_specific: [covariance, residual_variance]}}

exclude:
  - {groups: one, variances: own}
  - {outliers: out0, variances: own}
  - {outliers: out5, variances: own}
  - {outliers: out15, variances: own}
  - {groups: one, outliers: out0}
  - {groups: one, outliers: out5}
  - {groups: one, outliers: out15}
