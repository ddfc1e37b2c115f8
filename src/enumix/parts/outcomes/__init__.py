"""Growth in outcomes as they are measured: bounded, rounded, transformed, ordinal or counted."""
