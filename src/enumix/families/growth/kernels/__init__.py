"""The compiled parts of the growth model. Everything here is in working units."""
