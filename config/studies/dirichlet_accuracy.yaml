# Only the Dirichlet prior on the shares varies. Weak priors on the thresholds tie each label to its true class.
title: An inaccurate Dirichlet prior
aims: >-
  To find what a Dirichlet prior with the wrong shares does to the estimated shares, to the other estimates and to the
  number of classes chosen.

seed: 2014
replicates: 100
classes: [1, 2, 3]

population:
  family: lca
  n: 400
  shares: [0.8, 0.2]

analysis:
  priors: {from_truth: {kind: weak}}
  sampler: {chains: 1, warmup: 2000, draws: 2000, thin: 2}

factors:
  separation:
    high: {population: {thresholds: {values: [[1.5, 1.5, 1.5, 1.5, 1.5, 1.5], [-1.5, -1.5, -1.5, -1.5, -1.5, -1.5]]}}}
    low: {population: {thresholds: {values: [[0.7, 0.7, 0.7, 0.7, 0.7, 0.7], [-0.7, -0.7, -0.7, -0.7, -0.7, -0.7]]}}}
  counts:
    sum20: {analysis: {priors: {from_truth: {sample_size: 20}}}}
    sum200: {analysis: {priors: {from_truth: {sample_size: 200}}}}
  centre:
    right: {analysis: {priors: {from_truth: {shares: [0.8, 0.2]}}}}
    too_small: {analysis: {priors: {from_truth: {shares: [0.95, 0.05]}}}}
    too_large: {analysis: {priors: {from_truth: {shares: [0.5, 0.5]}}}}
