# Recovery for outcomes that are bounded, rounded, transformed, ordinal, counted or skewed.
title: Recovery with floors, ratings, counts and skew
aims: >-
  To check that the right model for each kind of outcome recovers two growth classes, and that its intervals cover.

seed: 97
replicates: 200
classes: [2]

population:
  family: growth
  n: 400
  shares: [0.4, 0.6]
  times: [0, 1, 2, 3, 4]
  means: [[2, 0.35], [0, 0.05]]
  covariance: [[0.3, 0.01], [0.01, 0.02]]

analysis:
  sampler: {chains: 2, warmup: 400, draws: 500}

factors:
  outcome:
    floor:
      population: {residual_variance: 0.5, floor: 0}
      analysis: {floor: 0}
    whole_numbers:
      population: {residual_variance: 0.5, whole_numbers: true, ceiling: 3}
      analysis: {whole_numbers: true, ceiling: 3}
    log_scale:
      population: {residual_variance: 0.5, transform: exp}
      analysis: {transform: true}
    skewed_effects:
      population:
        residual_variance: 0.2
        effects: {skewness: [1.5, 0.1], tail_weight: 0.2, long_tail_weight: 0.2}
      analysis: {effects: skewed}
    probit:
      population: {outcome_type: ordinal, link: probit, thresholds: [0, 1, 2, 3]}
      analysis: {outcome_type: ordinal, link: probit}
    logit:
      population:
        outcome_type: ordinal
        thresholds: [0, 1.7, 3.4, 5.1]
        means: [[3.4, 0.6], [0, 0.1]]
        covariance: [[0.9, 0.03], [0.03, 0.06]]
      analysis: {outcome_type: ordinal}
    poisson:
      population: {outcome_type: poisson}
      analysis: {outcome_type: poisson}
    negative_binomial:
      population: {outcome_type: negative_binomial, dispersion: 0.3}
      analysis: {outcome_type: negative_binomial}
    zero_inflated:
      population: {outcome_type: zero_inflated_poisson, zero_probability: [0.1, 0.25]}
      analysis: {outcome_type: zero_inflated_poisson}
