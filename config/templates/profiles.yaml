# A study of latent profile analysis. Run it with: enumix study THIS_FILE
title: My latent profile study

seed: 1                # with a population's values, it fixes every data set
replicates: 50         # data sets per condition; raising it later computes only the new ones
classes: [1, 2, 3]     # the numbers of classes to fit

population:            # where the data come from; `data:` reads files instead
  family: profiles
  shares: [0.3, 0.7]   # one per true class
  covariance: 1        # within a class: a variance, one per indicator, a matrix, or one matrix per class

analysis:              # the model that is fitted; every key is optional
  correlated: false    # `true` fits a full matrix; `class_specific: [covariance]` gives each class its own
  sampler: {chains: 2, warmup: 1000, draws: 1000}
  maximum_likelihood: true             # adds AIC, BIC and SABIC

factors:               # crossed; a level changes `population`, `analysis`, `classes` or `replicates`
  size: {vary: population.n, values: [200, 500]}   # the levels n200 and n500
  separation:          # class by indicator
    low: {population: {means: [[0.8, 0.8, 0.8, 0.8, 0.8], [0, 0, 0, 0, 0]]}}
    high: {population: {means: [[1.5, 1.5, 1.5, 1.5, 1.5], [0, 0, 0, 0, 0]]}}

# exclude: [{size: n200, separation: low}]   # conditions to leave out
# selection: {unconverged: keep}             # or drop_fit, drop_replicate
