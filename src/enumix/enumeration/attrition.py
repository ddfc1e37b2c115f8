"""What GRoLTS asks about a panel's design: when each wave took place, and who left early."""

from typing import NamedTuple

import numpy as np

from enumix.data.sets import Panel
from enumix.numerics.arrays import Array

MOST_WAVES = 30
FEWEST_LEAVERS = 10  # for a regression on dropout
NEWTON_STEPS = 30


class Wave(NamedTuple):
    persons: int
    time: float  # the mean
    time_sd: float
    earliest: float
    latest: float
    outcome: float  # the mean
    outcome_sd: float
    last_seen: int  # the persons with no later observation


class Association(NamedTuple):
    """Of one variable with leaving after a wave, given the wave."""

    name: str
    standardised: bool  # the effect is per SD, not per unit
    log_odds: float
    se: float


def visits_are_waves(data: Panel) -> bool:
    """Where persons share no occasions, each one's first visit counts as wave 1, the second as wave 2, and so on."""
    return len(np.unique(data.occasion)) > MOST_WAVES


def wave_numbers(data: Panel) -> Array:
    """Each observation's wave, from 0."""
    if not visits_are_waves(data):
        return np.unique(data.occasion, return_inverse=True)[1]
    number = np.empty(data.observations, dtype=int)
    number[np.lexsort((data.time, data.person))] = np.arange(data.observations)
    return number - np.searchsorted(data.person, data.person)


def last_waves(data: Panel) -> Array:
    """Each person's last wave."""
    return np.maximum.reduceat(wave_numbers(data), np.searchsorted(data.person, np.arange(data.persons)))


def waves(data: Panel) -> list[Wave]:
    """Empty if they are too many to list."""
    wave, last, found = wave_numbers(data), last_waves(data), []
    for number in range(wave.max() + 1 if wave.max() < MOST_WAVES else 0):
        rows = wave == number
        time, outcome, persons = data.time[rows], data.outcome[rows], len(np.unique(data.person[rows]))
        times = time.mean(), _sd(time), time.min(), time.max()
        found.append(Wave(persons, *times, outcome.mean(), _sd(outcome), int((last == number).sum())))
    return found


def _sd(values: Array) -> float:
    return float(values.std(ddof=1)) if np.ptp(values) else 0.0


def dropout_associations(data: Panel) -> list[Association]:
    """Discrete-time hazard models, one for each variable: the outcome, the time where it varies, and any others.

    The event is that an observation is the person's last. Each wave has its own intercept, so waves at which nobody
    or everybody was last seen carry no information.
    """
    wave = wave_numbers(data)
    leaves = wave == last_waves(data)[data.person]
    rate = np.bincount(wave, leaves) / np.bincount(wave)
    rows = (rate[wave] > 0) & (rate[wave] < 1)
    if leaves[rows].sum() < FEWEST_LEAVERS:
        return []
    design = data.design([variable.name for variable in data.variables])
    columns = {data.outcome_name: data.outcome, data.time_name: data.time}
    columns |= dict(zip(design.names, design.matrix.T, strict=True))
    stratum, found = np.unique(wave[rows], return_inverse=True)[1], []
    for name, column in columns.items():
        standardised = not np.isin(column, (0, 1)).all()
        values = column[rows] / (column.std() or 1 if standardised else 1)
        values -= (np.bincount(stratum, values) / np.bincount(stratum))[stratum]
        if values.std() > 1e-8 and (effect := _stratified_logit(values, leaves[rows], stratum)):
            found.append(Association(name, standardised, *effect))
    return found


def _stratified_logit(values: Array, events: Array, stratum: Array) -> tuple[float, float] | None:
    """The slope and its standard error by Newton's method; None if the variable all but separates the events."""
    rate = np.bincount(stratum, events) / np.bincount(stratum)
    intercepts, slope = np.log(rate / (1 - rate)), 0.0
    for _ in range(NEWTON_STEPS):
        chance = 1 / (1 + np.exp(-np.clip(intercepts[stratum] + slope * values, -30, 30)))
        weight, residual = chance * (1 - chance), events - chance
        total = np.bincount(stratum, weight)
        centre = np.bincount(stratum, weight * values) / total
        centred = values - centre[stratum]
        information = weight @ centred**2
        step = residual @ centred / information
        intercepts += np.clip(np.bincount(stratum, residual) / total - centre * step, -2, 2)
        slope += np.clip(step, -2, 2)
        if abs(step) < 1e-8:
            return float(slope), float(information**-0.5)
    return None
