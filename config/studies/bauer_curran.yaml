# In the manner of Bauer and Curran (2003): one class whose scores are not normal.
title: Classes that skew invents
aims: >-
  To measure how often each criterion claims a second class in a population that has one, when the scores are skewed,
  with the normal model alone and with the search.

seed: 2003
replicates: 20
classes: [1, 2]

population:
  family: growth
  n: 200
  times: [0, 1, 2, 3, 4]
  shares: [1]
  means: [[1, 0.8]]
  covariance: [[1, 0.11], [0.11, 0.2]]
  residual_variance: {by_time: [1, 1.42, 2.25, 3.47, 5.09]}

analysis:
  maximum_likelihood: {starts: 20}
  time_specific: [residual_variance]

factors:
  scores:
    normal: {}
    skew_1: {population: {skewness: 1, kurtosis: 1}}
    skew_1.5: {population: {skewness: 1.5, kurtosis: 6}}
  n: {vary: population.n, values: [200, 600]}
  fitted:
    normal_model: {}
    search: {analysis: {search: true}}
