# A study of latent class analysis. Run it with: enumix study THIS_FILE
title: My latent class study

seed: 1                # with a population's values, it fixes every data set
replicates: 50         # data sets per condition; raising it later computes only the new ones
classes: [1, 2, 3]     # the numbers of classes to fit

population:            # where the data come from; `data:` reads files instead
  family: lca
  shares: [0.3, 0.7]   # one per true class

analysis:              # the model that is fitted; every key is optional
  priors: {preset: default}
  sampler: {chains: 2, warmup: 1000, draws: 1000}
  maximum_likelihood: true             # adds AIC, BIC and SABIC

factors:               # crossed; a level changes `population`, `analysis`, `classes` or `replicates`
  size: {vary: population.n, values: [200, 500]}   # the levels n200 and n500
  separation:          # class by item: the chance of the higher category, or a list over the categories
    low: {population: {probabilities: [[0.7, 0.7, 0.7, 0.7, 0.7, 0.7], [0.3, 0.3, 0.3, 0.3, 0.3, 0.3]]}}
    high: {population: {probabilities: [[0.9, 0.9, 0.9, 0.9, 0.9, 0.9], [0.1, 0.1, 0.1, 0.1, 0.1, 0.1]]}}

# exclude: [{size: n200, separation: low}]   # conditions to leave out
# selection: {unconverged: keep}             # or drop_fit, drop_replicate
