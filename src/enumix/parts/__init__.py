"""The parts of a mixture. Each gives the density of some observations within a class: see `mixture/part.py`."""
