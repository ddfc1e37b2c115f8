"""The figures' captions, by file name, for the study's report and for Snakemake's."""

CAPTIONS = {
    "figure1_correct_choice": "Figure 1. How often the right number of classes is chosen",
    "figure2_chosen_classes": "Figure 2. Which number of classes is chosen",
    "every_condition": "The right choice in every condition",
    "paired_differences": "Paired differences from the recommendation rule",
    "recovery_classes": "Class shares and classification",
    "recovery_bias": "Bias",
    "recovery_rmse": "Root mean squared error",
    "recovery_coverage": "Coverage of 95% intervals",
    "sensitivity": "How far each estimate moves, in posterior SDs of the first condition",
    "sensitivity_priors": "Prior and posterior of the estimates that move most",
}
