"""Growth curves. `base.py` is what every kind of growth outcome shares, and `part.py` the continuous one."""
