# The level of the Lo-Mendell-Rubin test. Each population is fitted with its true count and one more, so every choice of
# too many classes is a false rejection.
title: The level of the Lo-Mendell-Rubin test
seed: 2001
replicates: 400
analysis: {sampler: none, maximum_likelihood: {starts: 20}}
figures: {criteria: [lmr, aic, bic]}

factors:
  scenario:
    growth_one:
      classes: [1, 2]
      population: &growth
        family: growth
        n: 300
        times: [0, 1, 2, 3]
        shares: [1]
        means: [[1, 0]]
        covariance: [[0.25, 0], [0, 0.04]]
        residual_variance: 0.2
    growth_two:
      classes: [2, 3]
      population: {<<: *growth, shares: [0.5, 0.5], means: [[2, 0.5], [1, 0]]}
    profiles_one:
      classes: [1, 2]
      population:
        family: profiles
        n: 300
        shares: [1]
        means: [[0, 0, 0, 0]]
        covariance: [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    items_one:
      classes: [1, 2]
      population: {family: lca, n: 300, shares: [1], probabilities: [[0.3, 0.4, 0.5, 0.5, 0.6, 0.7]]}
    items_four:
      classes: [4, 5]
      population:
        family: lca
        n: 500
        shares: [0.25, 0.25, 0.25, 0.25]
        probabilities:
          - [0.85, 0.85, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1]
          - [0.1, 0.1, 0.85, 0.85, 0.1, 0.1, 0.1, 0.1]
          - [0.1, 0.1, 0.1, 0.1, 0.85, 0.85, 0.1, 0.1]
          - [0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.85, 0.85]
