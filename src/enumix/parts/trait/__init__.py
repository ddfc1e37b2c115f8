"""Ordered items with one continuous trait running through them within each class: a graded response model."""
