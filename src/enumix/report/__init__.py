"""Figures, tables and pages. They show results that were computed elsewhere."""
