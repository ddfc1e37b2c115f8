"""Between a class's row of `theta` and its coordinates, in compiled code. `records.py` says what those are."""

import math

from enumix.numerics.arrays import Array
from enumix.numerics.functions import log, single
from enumix.numerics.jit import step
from enumix.numerics.lanes import Lanes, scratch
from enumix.numerics.matrices import cholesky
from enumix.parts.outcomes import records as r
from enumix.parts.outcomes.records import MOST_EFFECTS, Form


@step
def to_coordinates(form: Form, row: Lanes, at: Lanes) -> None:
    """From float64 lanes to float32 lanes."""
    first, q, root = form.coefficients, form.effects, scratch(row[0], (MOST_EFFECTS, MOST_EFFECTS))
    for k in range(first):
        at[k] = single(row[k])
    for a in range(q):
        for b in range(a + 1):
            root[a, b] = row[first + a * q + b]
    cholesky(root, q, root)
    for a in range(q):
        for b in range(a + 1):
            at[first + a * (a + 1) // 2 + b] = single(root[a, b])
    for k in range(form.spreads + form.shapes):
        value = row[first + q * q + k]
        if k < form.spreads:
            value = log(value / (1.0 - value) if form.kind == r.ZERO_INFLATED else value)
        at[form.first_spread + k] = single(value)


@step
def to_theta(form: Form, at: Array, row: Array) -> None:
    """Of scalars."""
    first, q = form.coefficients, form.effects
    for k in range(first):
        row[k] = at[k]
    for a in range(q):
        for b in range(q):
            entry = 0.0
            for k in range(min(a, b) + 1):
                entry += at[first + a * (a + 1) // 2 + k] * at[first + b * (b + 1) // 2 + k]
            row[first + a * q + b] = entry
    for k in range(form.spreads + form.shapes):
        value = at[form.first_spread + k]
        if k < form.spreads:
            value = 1.0 / (1.0 + math.exp(-min(value, 30.0))) if form.kind == r.ZERO_INFLATED else math.exp(value)
        row[first + q * q + k] = value
