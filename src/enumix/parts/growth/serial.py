"""Free time scores and correlated residuals, as changes to the observations that leave an ordinary growth model.

The design is linear in an occasion's time score. Under `ar1`, each observation less phi times the one before it, over
sqrt(1 - phi^2), has an independent residual, where phi is the correlation to the power of the gap between the two.
"""

from typing import NamedTuple

from enumix.numerics.arrays import Array
from enumix.numerics.functions import double, exp, log, maximum
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, sqrt
from enumix.parts.growth.columns import correlation_column, score_column
from enumix.parts.growth.layout import Layout

NO_GAP = 1e30  # before a person's first observation


class Sequences(NamedTuple):
    """Each person's observations in order: plain, or with a block of sixteen persons in the lanes of each row."""

    first: Array  # (persons or blocks + 1,) where their rows begin
    slot: Array  # (rows,)
    columns: Array  # (rows, p + k + 1) the design, at time scores of 0 if they are free, and then the outcome
    per_score: Array  # (rows or 0, p + k + 1) what a unit of time score adds to them
    gap: Array  # (rows,) since the observation before, in the lags that the correlation is for


@step
def add_scores(columns: Lanes, per_score: Lanes, slot: Array, row: Lanes, layout: Layout, used: Lanes) -> None:
    """Set `used` to one person's columns at the time scores in `row`."""
    for t in range(len(columns)):
        score = double(min(slot[t], 1))
        if 0 < slot[t] <= layout.free_scores:
            score = double(row[score_column(layout, slot[t])])
        for i in range(columns.shape[1]):
            used[t, i] = columns[t, i] + score * per_score[t, i]


@step
def whiten(columns: Lanes, gap: Lanes, row: Lanes, layout: Layout, used: Lanes) -> Lanes:
    """Set `used` to one person's columns with independent residuals. Returns the log of the Jacobian."""
    rate, product, result = log(double(row[correlation_column(layout)])), double(1.0), double(0.0)
    for t in range(len(columns)):
        phi, scale = carry_over(gap[t], rate)
        for i in range(columns.shape[1]):
            used[t, i] = scale * (columns[t, i] - phi * columns[max(t - 1, 0), i])
        product *= scale
        if t % 16 == 15 or t == len(columns) - 1:  # one logarithm for as many factors as cannot overflow
            result, product = result + log(product), double(1.0)
    return result


@step
def carry_over(gap: Lanes, log_correlation: Lanes) -> tuple[Lanes, Lanes]:
    """phi, and 1 / sqrt(1 - phi^2)."""
    phi = exp(gap * log_correlation)
    return phi, 1.0 / sqrt(maximum(1.0 - phi * phi, 1e-14))


@step
def whitening_slope(columns: Lanes, gap: Lanes, row: Array, layout: Layout, used: Lanes, change: Lanes) -> Lanes:
    """Set `change` to the derivative of `used` in the log of the correlation. Returns that of the log Jacobian."""
    rate, result = log(double(row[correlation_column(layout)])), double(0.0)
    for t in range(len(columns)):
        phi, scale = carry_over(gap[t], rate)
        growth = phi * scale * scale
        for i in range(columns.shape[1]):
            change[t, i] = gap[t] * phi * (growth * used[t, i] - scale * columns[max(t - 1, 0), i])
        result += gap[t] * phi * growth
    return result
