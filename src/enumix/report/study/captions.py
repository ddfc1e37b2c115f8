"""The figures' captions, by file name, for the study's report and for Snakemake's."""

CAPTIONS = {
    "figure1_correct_choice": "Figure 1. How often the right number of classes is chosen",
    "figure2_chosen_classes": "Figure 2. Which number of classes is chosen",
    "every_condition": "The right choice in every condition",
    "paired_differences": "Paired differences from the recommendation rule",
    "recovery_classes": "Class shares and classification",
    "recovery_bias": "Bias, over all fits",
    "recovery_rmse": "Root mean squared error, over all fits",
    "recovery_coverage": "Coverage of 95% intervals, over all fits",
    "recovery_proper_bias": "Bias, over the proper solutions and without estimates on a bound",
    "recovery_proper_coverage": "Coverage of 95% intervals, over the proper solutions and without estimates on a bound",
    "sensitivity": "How far each estimate moves, in posterior SDs of the first condition",
    "sensitivity_priors": "Prior and posterior of the estimates that move most",
}
