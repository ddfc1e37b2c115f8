"""Continuous indicators that are multivariate normal within a class."""
