"""The names of a report's figures, in their order. They are known before anything is fitted or drawn."""

FIGURES = (
    *("classes", "predictors", "models", "criteria", "solutions", "fit", "distribution", "traces", "priors"),
    *("sensitivity", "sensitivity_priors"),
)
