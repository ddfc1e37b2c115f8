"""Simulation studies: conditions, seeds, batches, stages and summaries."""
