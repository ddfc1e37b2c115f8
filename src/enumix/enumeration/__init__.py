"""One data set, several class counts, a recommendation."""
