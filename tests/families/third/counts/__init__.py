"""A third family, for tests: each class has one Poisson rate for all of its members' counts."""
