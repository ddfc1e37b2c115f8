"""Bounds on a variance in working units. An empty class draws from the prior, which may reach past any float."""

LEAST_VARIANCE, GREATEST_VARIANCE = 1e-12, 1e12
