"""Categorical items that are independent within a class, but for any that are stated to be dependent."""
