"""Predictors and distal outcomes of classes that are already fitted, corrected for misclassification."""
