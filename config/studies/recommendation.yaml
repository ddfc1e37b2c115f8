# How often the default answer is right, on textbook data and on data as they really are. docs/search.md has the results.
title: Error rates of the recommendation
aims: >-
  To measure how often the search for a model and a number of classes claims classes that do not exist, how often it
  finds those that do, and how often it is wrong on strong evidence.

plugins: [untidy.py]
seed: 2028
replicates: 30
classes: [1, 2, 3, 4]

analysis: {search: true}

factors:
  scenario:
    # Textbook data.
    normal_1:
      population: {generator: untidy_growth, shape: normal, classes: 1}
      replicates: 100
    normal_2:
      population: {generator: untidy_growth, shape: normal, classes: 2}
      replicates: 100

    # The eight conditions of Tong, Kim and Ke.
    paper_n300_low_unequal:
      population: &low
        family: growth
        n: 300
        times: [0, 1, 2, 3]
        covariance: [[0.25, 0], [0, 0.04]]
        residual_variance: 0.2
        shares: [0.25, 0.75]
        means: [[1.5, 0.5], [1, 0]]
    paper_n300_low_equal: {population: {<<: *low, shares: [0.5, 0.5]}}
    paper_n300_high_unequal: {population: &high {<<: *low, means: [[2, 0.5], [1, 0]]}}
    paper_n300_high_equal: {population: {<<: *high, shares: [0.5, 0.5]}}
    paper_n500_low_unequal: {population: &larger {<<: *low, n: 500}}
    paper_n500_low_equal: {population: {<<: *low, n: 500, shares: [0.5, 0.5]}}
    paper_n500_high_unequal: {population: {<<: *high, n: 500}}
    paper_n500_high_equal: {population: {<<: *high, n: 500, shares: [0.5, 0.5]}}

    # Untidy data on which the fits are quick.
    ar1_1: {population: {generator: untidy_growth, shape: ar1, classes: 1}}
    ar1_2: {population: {generator: untidy_growth, shape: ar1, classes: 2}}
    fanning_noise_1: {population: {generator: untidy_growth, shape: fanning_noise, classes: 1}}
    fanning_noise_2: {population: {generator: untidy_growth, shape: fanning_noise, classes: 2}}
    bending_mean_1: {population: {generator: untidy_growth, shape: bending_mean, classes: 1}}
    bending_mean_2: {population: {generator: untidy_growth, shape: bending_mean, classes: 2}}
    random_bend_1: {population: {generator: untidy_growth, shape: random_bend, classes: 1}}
    random_bend_2: {population: {generator: untidy_growth, shape: random_bend, classes: 2}}
    items_plain_2: {population: {generator: untidy_items, shape: plain}}
    items_doublet_2: {population: {generator: untidy_items, shape: doublet}}
    profiles_correlated_1: {population: {generator: untidy_profiles, shape: correlated, classes: 1}}
    profiles_correlated_2: {population: {generator: untidy_profiles, shape: correlated, classes: 2}}
    profiles_skewed_factor_1: {population: {generator: untidy_profiles, shape: skewed_factor, classes: 1}}
    profiles_skewed_factor_2: {population: {generator: untidy_profiles, shape: skewed_factor, classes: 2}}

    # Untidy data that need the slower models. Their chains are short, so that the study runs on a laptop.
    items_trait_1:
      population: {generator: untidy_items, shape: trait}
      analysis: &short {sampler: {chains: 2, warmup: 300, draws: 500}}
    profiles_skewed_1: {population: {generator: untidy_profiles, shape: skewed, classes: 1}, analysis: *short}
    profiles_skewed_2: {population: {generator: untidy_profiles, shape: skewed, classes: 2}, analysis: *short}
    skewed_intercepts_1: {population: {generator: untidy_growth, shape: skewed_intercepts, classes: 1}, analysis: *short}
    skewed_intercepts_2: {population: {generator: untidy_growth, shape: skewed_intercepts, classes: 2}, analysis: *short}
    skew_and_outliers_1: {population: {generator: untidy_growth, shape: skew_and_outliers, classes: 1}, analysis: *short}
    skew_and_outliers_2: {population: {generator: untidy_growth, shape: skew_and_outliers, classes: 2}, analysis: *short}
    heavy_effects_1: {population: {generator: untidy_growth, shape: heavy_effects, classes: 1}, analysis: *short}
    heavy_effects_2: {population: {generator: untidy_growth, shape: heavy_effects, classes: 2}, analysis: *short}
    skewed_scores_1: {population: {generator: untidy_growth, shape: skewed_scores, classes: 1}, analysis: *short}
    skewed_scores_2: {population: {generator: untidy_growth, shape: skewed_scores, classes: 2}, analysis: *short}
    log_scale_1: {population: {generator: untidy_growth, shape: log_scale, classes: 1}, analysis: *short}
    log_scale_2: {population: {generator: untidy_growth, shape: log_scale, classes: 2}, analysis: *short}
    floor_1: {population: {generator: untidy_growth, shape: floor, classes: 1}, analysis: *short}
    floor_2: {population: {generator: untidy_growth, shape: floor, classes: 2}, analysis: *short}
    ceiling_integers_1: {population: {generator: untidy_growth, shape: ceiling_integers, classes: 1}, analysis: *short}
    ceiling_integers_2: {population: {generator: untidy_growth, shape: ceiling_integers, classes: 2}, analysis: *short}
    counts_1: {population: {generator: untidy_growth, shape: counts, classes: 1}, analysis: *short}
    counts_2: {population: {generator: untidy_growth, shape: counts, classes: 2}, analysis: *short}
    likert_1: {population: {generator: untidy_growth, shape: likert, classes: 1}, analysis: *short}
    likert_2: {population: {generator: untidy_growth, shape: likert, classes: 2}, analysis: *short}
    binary_1: {population: {generator: untidy_growth, shape: binary, classes: 1}, analysis: *short}
    binary_2: {population: {generator: untidy_growth, shape: binary, classes: 2}, analysis: *short}

    # One class in a large sample, where a small misfit counts for more.
    large_skewed_intercepts_1:
      population: {generator: untidy_growth, shape: skewed_intercepts, classes: 1, n: 2000}
      analysis: *short
    large_floor_1:
      population: {generator: untidy_growth, shape: floor, classes: 1, n: 2000}
      analysis: *short
    large_counts_1:
      population: {generator: untidy_growth, shape: counts, classes: 1, n: 2000}
      analysis: *short
    large_likert_1:
      population: {generator: untidy_growth, shape: likert, classes: 1, n: 2000}
      analysis: *short

    # Outside every model that enumix fits.
    outside_minutes_1: {population: {generator: outside_growth, shape: minutes, classes: 1}, analysis: *short}
    outside_minutes_2: {population: {generator: outside_growth, shape: minutes, classes: 2}, analysis: *short}
    outside_days_1: {population: {generator: outside_growth, shape: days, classes: 1}, analysis: *short}
    outside_days_2: {population: {generator: outside_growth, shape: days, classes: 2}, analysis: *short}
    outside_relapses_1: {population: {generator: outside_growth, shape: relapses, classes: 1}, analysis: *short}
    outside_relapses_2: {population: {generator: outside_growth, shape: relapses, classes: 2}, analysis: *short}
    outside_own_pace_1: {population: {generator: outside_growth, shape: own_pace, classes: 1}, analysis: *short}
    outside_own_pace_2: {population: {generator: outside_growth, shape: own_pace, classes: 2}, analysis: *short}
    outside_sum_score_1: {population: {generator: outside_growth, shape: sum_score, classes: 1}, analysis: *short}
    outside_sum_score_2: {population: {generator: outside_growth, shape: sum_score, classes: 2}, analysis: *short}

    # Real classes that a rival could swallow. Each is also fitted by its true model, without a search.
    real_small_class: {population: &small {<<: *larger, shares: [0.93, 0.07], means: [[1, 0], [2.4, 0.7]]}}
    true_small_class: {population: *small, analysis: &alone {search: false}}
    real_three_curves:
      population: &three {<<: *larger, shares: [0.5, 0.3, 0.2], means: [[1, 0], [2.2, 0.5], [3.4, 1]]}
    true_three_curves: {population: *three, analysis: *alone}
    real_unequal_covariances:
      population: &unequal
        <<: *larger
        shares: [0.6, 0.4]
        means: [[1, 0], [2.2, 0.5]]
        covariance: [[[0.15, 0], [0, 0.025]], [[0.5, 0], [0, 0.08]]]
    true_unequal_covariances: {population: *unequal, analysis: {<<: *alone, class_specific: [covariance]}}
    real_ordered_classes:
      population: &ordered
        family: lca
        n: 800
        shares: [0.45, 0.35, 0.2]
        probabilities:
          - [0.15, 0.15, 0.1, 0.1, 0.1, 0.1, 0.05, 0.05]
          - [0.8, 0.75, 0.7, 0.6, 0.4, 0.3, 0.2, 0.15]
          - [0.95, 0.95, 0.9, 0.9, 0.9, 0.85, 0.85, 0.8]
    true_ordered_classes: {population: *ordered, analysis: *alone}
    real_three_profiles:
      population: &profiles
        family: profiles
        n: 500
        shares: [0.5, 0.3, 0.2]
        means: [[0, 0, 0, 0, 0], [1.6, 1.6, 1.6, 1.6, 1.6], [3.2, 3.2, 3.2, 3.2, 3.2]]
        covariance: [[1, 0, 0, 0, 0], [0, 1, 0, 0, 0], [0, 0, 1, 0, 0], [0, 0, 0, 1, 0], [0, 0, 0, 0, 1]]
    true_three_profiles: {population: *profiles, analysis: *alone}

    # The level of the bootstrap's tests after a search.
    tested_1:
      population: {<<: *low, shares: [1], means: [[1, 0]]}
      analysis: {maximum_likelihood: {starts: 20}, bootstrap: 39}
      classes: [1, 2]
      replicates: 100
