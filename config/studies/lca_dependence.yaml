# Each condition fits the model that made its data, so recovery.csv should show intervals that cover about 95%.
title: Recovery of latent classes with dependent items, a trait, or a predictor
aims: >-
  To find the bias and the coverage of the estimates of two classes, when two items go together within a class, when a
  continuous trait runs through the items, and when a predictor is fitted with the classes.

seed: 16
replicates: 50
classes: [2]

population:
  family: lca
  n: 800
  shares: [0.6, 0.4]
  probabilities:
    - [0.15, 0.2, 0.25, 0.15, 0.85, 0.8, 0.75, 0.85]
    - [0.85, 0.8, 0.75, 0.85, 0.15, 0.2, 0.25, 0.15]
  missing: 0.05

analysis:
  sampler: {chains: 2, warmup: 300, draws: 500}

factors:
  model:
    dependent:
      population: {dependent: [{items: [u2, u3], odds_ratio: 6}]}
      analysis: {dependent: [[u2, u3]]}
    trait:
      population: {loadings: 1.2}
      analysis: {trait: true}
    predictor:
      population: {predictors: {age: {logits: [0, 0.7]}}}
      analysis: {predictors: [age]}
