# An example: latent class analysis by maximum likelihood alone, from thresholds, with missing answers.
title: AIC, BIC and adjusted BIC in latent class analysis
aims: To find how often the maximum-likelihood criteria choose three classes, by sample size and missing answers.

seed: 84
replicates: 100
classes: [1, 2, 3, 4]

population:
  family: lca
  shares: [0.5, 0.3, 0.2]
  thresholds:
    link: logit
    values:
      - [1.5, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5]
      - [-1, -1, -1, -1, 1, 1, 1, 1]
      - [-1.5, -1.5, -1.5, -1.5, -1.5, -1.5, -1.5, -1.5]

analysis:
  sampler: none
  maximum_likelihood: {starts: 50}

factors:
  size: {vary: population.n, values: [100, 200, 500]}
  answers:
    complete: {}
    missing: {population: {missing: 0.2}}
