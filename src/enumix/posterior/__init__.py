"""Criteria, relabelling and diagnostics: arrays in, numbers out."""
