# A study of growth mixtures. Run it with: enumix study THIS_FILE
title: My growth mixture study

seed: 1                # with a population's values, it fixes every data set
replicates: 50         # data sets per condition; raising it later computes only the new ones
classes: [1, 2, 3]     # the numbers of classes to fit

population:            # where the data come from; `data:` reads files instead
  family: growth
  times: [0, 1, 2, 3]
  shares: [0.3, 0.7]                   # one per true class
  covariance: [[0.25, 0], [0, 0.04]]   # of intercept and slope: one for all classes, or a list with one per class
  residual_variance: 0.2               # likewise

analysis:              # the model that is fitted; every key is optional
  degree: 1                            # polynomial growth, 0 to 3
  random_effects: [intercept, slope]   # [] is latent class growth analysis
  class_specific: []                   # any of covariance, residual_variance
  priors: {preset: default}
  sampler: {chains: 2, warmup: 1000, draws: 1000}
  maximum_likelihood: true             # adds AIC, BIC and SABIC

factors:               # crossed; a level changes `population`, `analysis`, `classes` or `replicates`
  size: {vary: population.n, values: [200, 500]}   # the levels n200 and n500
  separation:
    low: {population: {means: [[1.5, 0.5], [1, 0]]}}   # each class's intercept and slope
    high: {population: {means: [[2, 0.5], [1, 0]]}}

# exclude: [{size: n200, separation: low}]   # conditions to leave out
# selection: {unconverged: keep}             # or drop_fit, drop_replicate
