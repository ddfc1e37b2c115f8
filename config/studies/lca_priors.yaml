# Four kinds of prior, on the same data sets, where one class holds a tenth of the persons.
title: Priors and a small latent class
aims: >-
  To find how diffuse, weak, informative and inaccurate priors change the recovery of a small latent class, and the
  number of classes chosen.

seed: 2014
replicates: 100
classes: [2, 3, 4]

population:
  family: lca
  n: 400
  shares: [0.7, 0.2, 0.1]

analysis:
  sampler: {chains: 1, warmup: 2000, draws: 2000, thin: 2}

factors:
  separation:
    high:
      population:
        thresholds:
          values: [[2, 2, 2, 2, 2, 2], [-2, -2, -2, 2, 2, 2], [-2, -2, -2, -2, -2, -2]]
    low:
      population:
        thresholds:
          values: [[1, 1, 1, 1, 1, 1], [-1, -1, -1, 1, 1, 1], [-1, -1, -1, -1, -1, -1]]
  prior:
    diffuse: {analysis: {priors: {from_truth: diffuse}}}
    weak: {analysis: {priors: {from_truth: weak}}}
    informative: {analysis: {priors: {from_truth: informative}}}
    inaccurate: {analysis: {priors: {from_truth: inaccurate}}}
