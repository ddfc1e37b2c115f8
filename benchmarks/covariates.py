"""Growth with covariates and a predictor of class: the search for the maximum beside lcmm's, and draws beside JAGS's.

Times are CPU seconds. The peers need `Rscript` with lcmm, rjags and jsonlite, and are left out without it.
"""

import json
from typing import Any

import numpy as np

from benchmarks.measure import growth, peer, seconds
from enumix.enumeration.maximum import find_maximum
from enumix.families import FAMILIES
from enumix.families.model import Model, State
from enumix.posterior.diagnostics import diagnose
from enumix.sampling.labels import relabel

GROWTH = FAMILIES["growth"]
PERSONS, STARTS, WARMUP, DRAWS = 300, 10, 1000, 5000
VARIABLES = {
    "covariates": {
        "male": {"effect": 0.5, "slope_effect": -0.2, "probability": 0.5},
        "stress": {"effect": 0.3, "varying": True},
    },
    "predictors": {"age": {"logits": [0, 0.7]}},
}
POPULATION = growth(PERSONS, **VARIABLES)
ANALYSIS = {"covariates": "male,stress", "slope_covariates": "male", "predictors": "age"}


def model_of(classes: int, **keys: Any) -> Model:
    data = GROWTH.population.parse(POPULATION).data_set(1, 1).data
    return GROWTH.model(data, GROWTH.analysis.parse(ANALYSIS | keys), classes)


def search(classes: int) -> None:
    tops = []
    ours = seconds(lambda: tops.append(find_maximum(model_of(classes), 1, STARTS).log_likelihood))
    line = f"{classes} classes, {STARTS} starts: {ours:.3f} s"
    if printed := peer("covariates.R", POPULATION, classes, STARTS):
        theirs, top = map(float, printed.split()[-2:])
        line += f"; lcmm {theirs:.1f} s, {theirs / ours:.0f} times as long. Our maximum is {tops[0] - top:+z.3f} higher"
    print(line)


def draws() -> None:
    model, rng, chains = model_of(2, priors={"preset": "paper"}), np.random.default_rng(1), []
    took = seconds(lambda: chains.append(model.gibbs(rng, State(model.start(rng)), WARMUP, DRAWS, 1)[0]))
    values = model.report(relabel(model, chains[0][None]))
    diagnosis, effects = diagnose(values), [record.kind == "effect" for record in model.records]
    rate = np.nanmin(diagnosis.ess) / took
    line = f"Effective draws a second, for the slowest parameter: {rate:,.0f}"
    if printed := peer("jags/covariates.R", POPULATION, WARMUP, DRAWS):
        theirs = json.loads(printed)
        slower = theirs["smallest_ess"] / theirs["seconds"]
        gaps = values[0, :, 0][:, effects].mean(axis=0) - theirs["mean"]
        z = np.abs(gaps / np.hypot(theirs["error"], diagnosis.mcse[0, effects])).max()
        line += f"; JAGS {slower:.1f}, {rate / slower:.0f} times fewer. The effects' means differ by {z:.1f} errors"
    print(line)


if __name__ == "__main__":
    print(f"{PERSONS} persons by 5 waves, with three effects of covariates and one predictor.")
    search(2)
    draws()
