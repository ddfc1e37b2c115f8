"""Chains, restarts and the stopping rule, for either engine."""
