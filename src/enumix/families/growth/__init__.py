"""Growth mixture models."""
