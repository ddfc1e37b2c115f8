"""Populations that break the textbook model as real data do, each with a known number of classes."""

import numpy as np
import pandas as pd
from scipy import special, stats

from enumix.plugins import generator

WAVES = 5
TIMES = np.arange(WAVES, dtype=float)


def long_frame(outcome, second):
    persons = len(outcome)
    columns = {"id": np.arange(persons).repeat(WAVES), "time": np.tile(TIMES, persons), "y": outcome.ravel()}
    return pd.DataFrame(columns | {"true_class": 1 + second.repeat(WAVES)})


def wide_frame(values, prefix, classes):
    frame = pd.DataFrame(values, columns=[f"{prefix}{k + 1}" for k in range(values.shape[1])])
    return frame.assign(true_class=1 + classes)


def effects(rng, standard, classes):
    """Intercepts and slopes. Two classes, of 65% and 35%, lie 3.5 Mahalanobis units apart."""
    second = (rng.random(len(standard)) < 0.35) * (classes == 2)
    standard = standard + np.outer(second - 0.35 * (classes == 2), [2.1, 2.8])
    return standard[:, :1], 0.3 + 0.3 * standard[:, 1:], 1 * second


@generator("untidy_growth")
def untidy_growth(rng, shape, classes, n=500):
    """Shapes that some model of the search has, or that do no harm."""
    standard, errors, scores = rng.standard_normal((n, 2)), rng.standard_normal((n, WAVES)), TIMES
    if shape == "skewed_intercepts":  # skewness 1.4
        standard[:, 0] = (rng.gamma(2, size=n) - 2) / 2**0.5
    if shape == "heavy_effects":
        standard *= np.sqrt(3 / rng.chisquare(5, (n, 1)))
    if shape == "ar1":
        for wave in range(1, WAVES):
            errors[:, wave] = 0.5 * errors[:, wave - 1] + 0.75**0.5 * errors[:, wave]
    if shape == "fanning_noise":
        errors *= np.linspace(0.5, 1.6, WAVES)
    intercept, slope, second = effects(rng, standard, classes)
    if shape == "bending_mean":
        slope, scores = slope + 1, 4 * (1 - np.exp(-0.7 * TIMES))
    curves = intercept + slope * scores
    if shape == "random_bend":
        curves += rng.normal(-0.15, 0.12, (n, 1)) * (TIMES - TIMES.mean()) ** 2
    outcome = curves + 0.7 * errors
    unit = (outcome - outcome.mean()) / outcome.std()
    observed = {
        "skewed_scores": lambda: np.exp(0.32 * unit),  # skewness about 1
        "log_scale": lambda: np.exp(0.7 * unit),
        "floor": lambda: np.maximum(unit + 0.6, 0),
        "ceiling_integers": lambda: np.minimum(np.round(27.5 + 3 * unit), 30),
        "counts": lambda: rng.poisson(np.exp(0.5 + 0.45 * curves)),
        "likert": lambda: np.digitize(unit, stats.norm.ppf([0.3, 0.55, 0.75, 0.9])) + 1,
        "binary": lambda: 1 * (unit > 0.3),
    }
    return long_frame(observed.get(shape, lambda: outcome)(), second)


@generator("outside_growth")
def outside_growth(rng, shape, classes, n=500):
    """Shapes that no model of the search has."""
    intercept, slope, second = effects(rng, rng.standard_normal((n, 2)), classes)
    curves, errors = intercept + slope * TIMES, 0.7 * rng.standard_normal((n, WAVES))
    if shape == "skewed_errors":  # skewness 1.4, about normal curves
        outcome = curves + 0.7 * (rng.gamma(2, size=(n, WAVES)) - 2) / 2**0.5
    elif shape == "own_noise":  # each person has their own residual SD, which is larger at higher levels
        outcome = curves + errors * np.exp(0.15 * intercept + rng.normal(0, 0.25, (n, 1)))
    elif shape == "heaped":  # four scores in ten are rounded to a multiple of 5
        exact = 50 + 8 * (curves + errors)
        outcome = np.where(rng.random((n, WAVES)) < 0.4, 5 * np.round(exact / 5), np.round(exact))
    elif shape == "two_part":  # whether there is any, and if so how much
        outcome = (rng.random((n, WAVES)) < special.expit(0.8 + curves)) * np.exp(0.35 * (curves + errors))
    elif shape == "successes":  # out of 20 trials
        outcome = rng.binomial(20, special.expit(0.6 * curves))
    else:
        raise ValueError(f"there is no shape {shape}")
    return long_frame(outcome, second)


@generator("untidy_items")
def untidy_items(rng, shape, n=800, items=8):
    """`trait` has no classes. `plain` has two, and so has `doublet`, in which two items ask nearly the same."""
    second = (rng.random(n) < 0.4) * (shape != "trait")
    logits = np.outer(2 * second - 1, np.where(np.arange(items) % 3 == 0, -1.4, 1.4))
    if shape == "trait":
        logits = 1.6 * rng.standard_normal((n, 1)) + np.linspace(-1.2, 1.2, items)
    if shape == "doublet":
        logits[:, 1:3] += 2.2 * rng.standard_normal((n, 1))
    return wide_frame(1 * (rng.random((n, items)) < special.expit(logits)), "u", 1 * second)


@generator("untidy_profiles")
def untidy_profiles(rng, shape, classes, n=500, indicators=5):
    """Scale scores that correlate by 0.45 within a class and, if `skewed`, have a skewness of about 1.3."""
    second = (rng.random(n) < 0.35) * (classes == 2)
    scores = 0.45**0.5 * rng.standard_normal((n, 1)) + 0.55**0.5 * rng.standard_normal((n, indicators))
    scores += np.outer(second, np.where(np.arange(indicators) % 2, -1.2, 1.2))
    return wide_frame(np.exp(0.4 * scores) if shape == "skewed" else scores, "x", 1 * second)
