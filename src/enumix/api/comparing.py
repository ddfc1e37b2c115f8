"""`enumix.compare`, the twin of the command."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from enumix.api.archive import read_archive
from enumix.api.contents import Contents
from enumix.api.inputs import Location
from enumix.enumeration import comparison
from enumix.enumeration.comparison import Compared
from enumix.enumeration.results import Enumeration
from enumix.errors import InputError

type FitLike = Contents | Location
type Fits = Mapping[str, FitLike] | Iterable[FitLike] | FitLike


def compare(*fits: Fits) -> pd.DataFrame:
    """Several fits of the same data in one table, with a row for each fit and class count.

    Args:
        fits: Results, or the folders of saved fits. A mapping gives them names.

    Raises:
        InputError: They cannot be compared, because their data or the units of their likelihoods differ.
    """
    return pd.DataFrame(comparison.compare(opened(*fits)), columns=Compared._fields)


def opened(*fits: Fits) -> dict[str, Enumeration]:
    """By name: the one given, else the folder's, else `fit 1` and so on."""
    named: list[tuple[str | None, FitLike]] = []
    for each in fits:
        if isinstance(each, Mapping):
            named += each.items()
        elif isinstance(each, str) or not isinstance(each, Iterable):
            named.append((None, each))
        else:
            named += [(None, fit) for fit in each]
    found = {}
    for place, (name, fit) in enumerate(named, start=1):
        if isinstance(fit, Contents):
            name, contents = name or f"fit {place}", fit
        else:
            folder = Path(fit).expanduser()
            short = folder.resolve().name
            name, contents = name or (str(fit) if short in found else short), read_archive(folder, Contents)
        if name in found:
            raise InputError(f"{name} is given twice")
        found[name] = contents.enumeration
    return found
