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
    if shape == "skew_and_outliers":  # the same, and one score in 40 is off by 4
        standard[:, 0] = (rng.gamma(2, size=n) - 2) / 2**0.5
        errors += rng.choice([-1, 0, 1], (n, WAVES), p=[1 / 80, 39 / 40, 1 / 80]) * 4 / 0.7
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
    if shape == "minutes":  # gamma times with a log link, reported in steps of 5
        outcome = 5 * np.ceil(rng.gamma(8, np.exp(3.2 + 0.45 * curves) / 8) / 5)
    elif shape == "days":  # out of 30, beta-binomial
        chance = special.expit(0.7 * curves - 1.2)
        outcome = rng.binomial(30, rng.beta(25 * chance, 25 * (1 - chance)))
    elif shape == "relapses":  # now and then a burst, which has halved by the next wave
        bursts = (rng.random((n, WAVES)) < 0.08) * rng.exponential(1.5, (n, WAVES))
        outcome = curves + errors + bursts + 0.5 * np.pad(bursts[:, :-1], ((0, 0), (1, 0)))
    elif shape == "own_pace":  # each person levels off at their own rate
        pace = rng.lognormal(-0.7, 0.6, (n, 1))
        outcome = intercept + 4 * slope * (1 - np.exp(-pace * TIMES)) + errors
    elif shape == "sum_score":  # of nine symptoms, each rated 0 to 3
        felt = 0.7 * (curves + 0.7 * errors)[..., None] + rng.logistic(0, 0.6, (n, WAVES, 9)) - np.linspace(0, 1.5, 9)
        outcome = np.digitize(felt, [0, 1.2, 2.2]).sum(axis=2)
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
    """Scale scores that correlate by 0.45 within a class and, if `skewed`, have a skewness of about 1.3.

    With `skewed_factor`, only what they have in common is skewed, by 1.4.
    """
    second = (rng.random(n) < 0.35) * (classes == 2)
    factor = (rng.gamma(2, size=(n, 1)) - 2) / 2**0.5 if shape == "skewed_factor" else rng.standard_normal((n, 1))
    scores = 0.45**0.5 * factor + 0.55**0.5 * rng.standard_normal((n, indicators))
    scores += np.outer(second, np.where(np.arange(indicators) % 2, -1.2, 1.2))
    return wide_frame(np.exp(0.4 * scores) if shape == "skewed" else scores, "x", 1 * second)
