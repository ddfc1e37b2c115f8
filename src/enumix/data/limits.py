"""The largest inputs that are read. Each is well above real studies."""

from enumix.errors import InputError

LIMITS = {
    "bytes": 2_000_000_000,
    "rows": 10_000_000,
    "cells to fit": 50_000_000,
    "bytes when unpacked": 2_000_000_000,
    "cells in a sheet": 50_000_000,
    "characters of text": 200_000_000,
    "ids": 1_000_000,
    "persons counted": 10_000_000,
    "observations of one person": 10_000,
    "items": 500,
    "indicators": 200,
    "predictors and covariates": 100,
    "characters in an id": 200,
}
MAX_CATEGORIES = 50


def within(what: str, size: float) -> None:
    if size > LIMITS[what]:
        raise InputError(f"{size:,.0f} {what} are more than the limit of {LIMITS[what]:,}")
