"""Latent profile analysis: continuous indicators, alone or beside categorical items."""
