"""Class enumeration for Bayesian growth mixture models and latent class analysis."""
