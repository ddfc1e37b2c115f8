"""The report on one data set: a page, its tables for Word and LaTeX, and its figures as PDF."""

from enumix.report.fit.document import Report

__all__ = ["Report"]
