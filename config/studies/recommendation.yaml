# The recommendation rule beside every criterion and the calibrated tests, under the default priors and sampler.
title: Error rates of the recommendation
aims: >-
  To measure how often the recommendation claims classes that do not exist and how often it finds those that do,
  and to compare it with each criterion, BIC and the bootstrap tests on the same data.

seed: 2027
replicates: 200
classes: [1, 2, 3, 4]

analysis:
  maximum_likelihood: {starts: 20}

factors:
  scenario:
    # One class, so that any other answer is a false alarm.
    one_n300:
      population: &one
        family: growth
        n: 300
        times: [0, 1, 2, 3]
        covariance: [[0.25, 0], [0, 0.04]]
        residual_variance: 0.2
        shares: [1]
        means: [[1, 0]]
      analysis: &tested {bootstrap: 39}
    one_n1000:
      population: {<<: *one, n: 1000}
    one_outliers:
      population: {<<: *one, outliers: {share: 0.1, shifts: [5, 8, 10]}}
      analysis: {robust_fallback: true}
    one_lca:
      population: {family: lca, n: 300, shares: [1], probabilities: [[0.3, 0.4, 0.5, 0.5, 0.6, 0.7]]}

    # The eight conditions of Tong, Kim and Ke.
    n300_low_unequal:
      population: &low {<<: *one, shares: [0.25, 0.75], means: [[1.5, 0.5], [1, 0]]}
      analysis: *tested
    n300_low_equal:
      population: {<<: *low, shares: [0.5, 0.5]}
    n300_high_unequal:
      population: &high {<<: *low, means: [[2, 0.5], [1, 0]]}
    n300_high_equal:
      population: {<<: *high, shares: [0.5, 0.5]}
    n500_low_unequal:
      population: {<<: *low, n: 500}
    n500_low_equal:
      population: {<<: *low, n: 500, shares: [0.5, 0.5]}
    n500_high_unequal:
      population: {<<: *high, n: 500}
    n500_high_equal:
      population: {<<: *high, n: 500, shares: [0.5, 0.5]}

    # Three classes, well apart.
    three_growth:
      population: {<<: *one, n: 500, shares: [0.5, 0.3, 0.2], means: [[1, 0], [3, 0.5], [3.5, -0.6]]}
    three_lca:
      population:
        family: lca
        n: 500
        shares: [0.5, 0.3, 0.2]
        probabilities:
          - [0.15, 0.15, 0.15, 0.15, 0.15, 0.15, 0.15, 0.15]
          - [0.85, 0.85, 0.85, 0.85, 0.15, 0.15, 0.15, 0.15]
          - [0.85, 0.85, 0.85, 0.85, 0.85, 0.85, 0.85, 0.85]
