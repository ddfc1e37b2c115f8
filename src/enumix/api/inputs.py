"""A caller's table, keywords and analysis, checked and turned into a data set and an analysis."""

import os
import re
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from enumix.data.sets import Data
from enumix.data.source import Accounting, Source
from enumix.errors import InputError, suggestion
from enumix.families import FAMILIES, family_for
from enumix.families.analysis import MAX_CLASSES, Analysis
from enumix.settings import merged, read_yaml
from enumix.shorthands import INNER_KEYS, OF_THE_CALL

if TYPE_CHECKING:
    import pandas as pd

type Location = str | os.PathLike[str]
type Tabular = pd.DataFrame | Location
type AnalysisLike = Analysis | Mapping[str, Any] | Location | None


class Prepared(NamedTuple):
    data: Data
    analysis: Analysis
    accounting: Accounting


def prepare(table: Tabular, analysis: AnalysisLike = None, **options: Any) -> Prepared:
    """Each option is a key of `Source` or of the analysis block; the latter go before the same keys in `analysis`."""
    options = _in_full({key: value for key, value in options.items() if value is not None or key == "sampler"})
    analysis_keys = {key for family in FAMILIES.values() for key in family.analysis.model_fields}
    for key in options.keys() - analysis_keys - Source.model_fields.keys():
        known = [*Source.model_fields, *sorted(analysis_keys), *INNER_KEYS, *OF_THE_CALL]
        raise InputError(f"there is no option `{key}`; {suggestion(key, known)}")
    source, frame = located(table, {key: value for key, value in options.items() if key not in analysis_keys})
    block = family_for(source.kind, source.family).analysis
    changes = {key: value for key, value in options.items() if key in analysis_keys}
    for key in changes.keys() - block.model_fields.keys():
        fitted = "an `outcome`" if source.outcome else "`indicators`" if source.indicators else "`items`"
        raise InputError(f"`{key}` does not apply to a model of {fitted}")
    values, place = analysis_block(analysis)
    checked = block.parse(merged(values, changes), place)
    from enumix.data.reading import read

    data, accounting = read(source.with_variables(getattr(checked, "variables", ())), frame)
    return Prepared(data, checked, accounting)


def _in_full(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options with `draws=500` as `sampler={"draws": 500}`, and `priors="paper"` as that preset."""
    full = {key: value for key, value in options.items() if key not in INNER_KEYS}
    if isinstance(full.get("priors"), str):
        full["priors"] = {"preset": full["priors"]}
    for key, (block, _) in INNER_KEYS.items():
        if key in options:
            if block in full and full[block] in (None, "none", False):
                raise InputError(f"`{block}` is turned off, which leaves no use for `{key}`")
            full = merged(full, {block: {key: options[key]}})
    return full


def located(table: Tabular, columns: Mapping[str, Any]) -> "tuple[Source, pd.DataFrame | None]":
    """A source for a file or, with the frame itself, for a data frame, whose named index may serve as its ids."""
    if isinstance(table, str | os.PathLike):
        return Source.parse({**columns, "file": Path(table)}), None
    import pandas as pd

    if not isinstance(table, pd.DataFrame):
        raise InputError(f"the data must be a pandas data frame or a file's name, not {type(table).__name__}")
    labelled = table.index.name is not None and table.index.is_unique and "id" not in table.columns
    return Source.parse({"id": table.index.name if labelled else None, **columns, "file": None}), table


def analysis_block(analysis: AnalysisLike) -> tuple[Mapping[str, Any], str]:
    """The analysis as plain values, and where they came from. A file may hold them under the key `analysis`."""
    if isinstance(analysis, Analysis):
        return analysis.plain(), ""
    if isinstance(analysis, str | os.PathLike):
        values = read_yaml(Path(analysis))
        inner = values.get("analysis")
        return inner if len(values) == 1 and isinstance(inner, dict) else values, str(analysis)
    if analysis is not None and not isinstance(analysis, Mapping):
        raise InputError(f"analysis must be a mapping or a YAML file's name, not {type(analysis).__name__}")
    return analysis or {}, ""


def class_counts(classes: int | str | Iterable[int]) -> list[int]:
    """The rising counts in `3`, `"1-4"`, `"1,2,5"` or `range(1, 5)`."""
    counts: list[Any] = []
    if isinstance(classes, str):
        for part in classes.split(","):
            ends = re.fullmatch(r"\s*(\d{1,3})\s*(?:(?:[-:\N{EN DASH}]|\.\.)\s*(\d{1,3})\s*)?", part)
            counts += (ends and range(int(ends[1]), int(ends[2] or ends[1]) + 1)) or [None]
    else:
        counts = list(classes) if isinstance(classes, Iterable) else [classes]
    if not counts or not all(isinstance(count, Integral) and 1 <= int(count) <= MAX_CLASSES for count in counts):
        raise InputError(f"classes must be counts from 1 to {MAX_CLASSES}, such as 2, 1-4 or 1,2,5, not `{classes}`")
    return sorted(set(map(int, counts)))


def core_count(cores: int | str | None) -> int:
    """`all` and None mean every core that this process may use."""
    if cores in (None, "all"):
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not str(cores).isdecimal() or int(str(cores)) < 1:
        raise InputError(f"cores must be a whole number from 1, or `all`, not `{cores}`")
    return int(str(cores))
