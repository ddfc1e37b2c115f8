"""A study's figures, page and headline, from the tables in its results folder."""
