"""Repeated measures, from a long or a wide table."""

from collections import Counter
from dataclasses import replace
from os.path import commonprefix

import numpy as np
import pandas as pd

from enumix.data.codes import LONG_CODES, numeric, suspects, suspects_among_new
from enumix.data.limits import within
from enumix.data.names import expand, id_spellings, locate, position
from enumix.data.numbers import decimal_mark, numbers, refuse_codes
from enumix.data.persons import PersonRows, read_persons, repeats
from enumix.data.raw import RawTable, text_of
from enumix.data.sets import Panel
from enumix.data.source import Source
from enumix.data.times import (
    DAY_NUMBERS,
    days,
    from_origin,
    holds_dates,
    labelled_times,
    like_day_numbers,
    plain_times,
    refuse_unit,
)
from enumix.data.variables import complete, read_variables, settled
from enumix.errors import InputError, listing
from enumix.numerics.arrays import Array

FEW_VALUES = 5


def read_panel(table: RawTable, source: Source, like: Panel | None) -> tuple[Panel, PersonRows, Source, int]:
    """The panel, its rows' owners, the source with its origin filled in, and how many outcomes were missing."""
    outcomes, times, wave = _layout(table, source)
    wide = len(outcomes) > 1 or not times
    persons = read_persons(table, source, outcomes + times + wave)
    if not wide and not persons.named:
        raise InputError(f"name the column that tells persons apart with --id; choose from {listing(table.header)}")
    outcome_columns, time_columns = persons.columns[: len(outcomes)], persons.columns[len(outcomes) :][: len(times)]
    dates = bool(times) and not source.time_labels and holds_dates(time_columns, source)
    mark = decimal_mark(outcome_columns + ([] if dates else time_columns), table, source)
    outcome = _outcomes(outcome_columns, mark, table, source, like)
    if dates:
        time = days(time_columns, table, source)
    elif times and source.time_labels:
        time = labelled_times(time_columns, ~np.isnan(outcome), table, source)
    elif times:
        time = plain_times(time_columns, ~np.isnan(outcome), mark, table, source)
    else:
        time = np.broadcast_to(np.array(source.times), outcome.shape)
    if source.time_unit and not dates and like is None:
        refuse_unit(time)
    if not dates and source.time_origin is None and like_day_numbers(time):
        table.notes.append(f"The times were taken as plain numbers, but they {DAY_NUMBERS}.")
    usable = _usable(outcome, time, persons, table)
    others = read_variables(table, source, persons, like, outcomes, taken=outcomes)
    usable = complete(others, usable, persons, table)
    if wave:
        occasion, source = _waves(numbers(persons.columns[-1], mark, [], table), usable, persons, table, source)
    else:
        occasion = np.broadcast_to(np.arange(len(outcomes)), time.shape) if wide else _ranks(time, None)

    row, column = np.nonzero(usable)
    cases = pd.DataFrame(
        {"person": persons.person[row], "time": time[row, column], "value": outcome[row, column]}
    ).assign(row=persons.rows[row])
    if wide and times:  # Two waves may fall on one day.
        cases["wave"] = column + 1
    keep = _without_duplicates(cases, persons, table, source, dates)
    order = np.flatnonzero(keep)[np.lexsort((cases["time"][keep], cases["person"][keep]))]
    owners, person = np.unique(cases["person"].to_numpy()[order], return_inverse=True)

    column_name = _stem([table.header[k] for k in times], "time")
    elapsed, time_name, source = from_origin(cases["time"].to_numpy()[order], person, column_name, dates, source)
    panel = Panel(
        persons.ids[owners],
        person,
        np.ascontiguousarray(occasion[row, column][order]),
        elapsed,
        cases["value"].to_numpy()[order],
        persons.id_name,
        time_name,
        _stem([table.header[k] for k in outcomes], "outcome"),
        **settled(others, row[order], column[order], source, table, fitted=like is not None),
    )
    by_time = not wave and not (wide and times)
    if by_time and (like is not None or (not wide and source.time_origin == "first")):
        panel = replace(panel, occasion=_ranks(panel.time, like))
    within("observations of one person", int(np.bincount(person).max()))
    if like is None:
        _check(panel, table)
        _note_times(panel, column_name, [table.header[k] for k in outcomes], table, source)
    return panel, persons, source, int(np.isnan(outcome).sum())


def _layout(table: RawTable, source: Source) -> tuple[list[int], list[int], list[int]]:
    """The positions of the outcome, time and wave columns."""
    typed = expand(source.time, table.header)
    if len(typed) > 1 and len(numeric(typed)) == len(typed) and position(typed[0], table.header) is None:
        raise InputError(f"--time names columns; for the waves' times give --times {','.join(typed)}")
    outcomes, times = locate(source.outcome, table.header), locate(source.time, table.header)
    if source.times is None and not times:
        if len(outcomes) > 1:
            example = ",".join(map(str, range(min(len(outcomes), 12))))
            raise InputError(f"give the waves' times with --times, such as {example}, or their columns with --time")
        if (default := position("time", table.header)) is None:
            raise InputError(f"name the column of times with --time; choose from {listing(table.header, 20)}")
        times = [default]
    given = len(times or source.times or [])
    if given != len(outcomes):
        flag = "--time" if times else "--times"
        raise InputError(
            f"--outcome names {len(outcomes)} and {flag} gives {given}; each outcome column needs one time"
        )
    if source.times and len(set(source.times)) < given and source.duplicates is None:
        repeated = [text_of(time) for time, count in Counter(source.times).items() if count > 1]
        raise InputError(
            f"the times repeat: --times gives {listing(repeated)} more than once; if these columns are different "
            "outcomes, fit each on its own, since a growth model has one outcome"
        )
    if source.wave and len(outcomes) > 1:
        raise InputError("--wave is for long files: in a wide file each outcome column is a wave")
    return outcomes, times, locate([source.wave] if source.wave else None, table.header)


def _outcomes(columns: list[pd.Series], mark: str, table: RawTable, source: Source, like: Panel | None) -> Array:
    """(rows, columns), NaN where missing."""
    values = {
        str(column.name): numbers(column, mark, table.missing_codes(str(column.name), source.missing), table)
        for column in columns
    }
    outcome = np.column_stack(list(values.values()))
    observed = outcome[~np.isnan(outcome)]
    if not len(observed):
        raise InputError(f"every value of {listing(f'`{name}`' for name in values)} is missing")
    codes = suspects_among_new(suspects, observed, like.outcome if like else None)
    refuse_codes(dict.fromkeys(values, codes), values, columns[0].index.to_numpy(), table, source)
    if like is None:
        _check_outcomes(values, observed, table, source)
    return outcome


def _check_outcomes(values: dict[str, Array], observed: Array, table: RawTable, source: Source) -> None:
    """Refuse outcomes that do not vary, and point out those that may be no measurements."""
    distinct, counts = np.unique(observed, return_counts=True)
    if len(distinct) == 1:
        raise InputError(
            f"{listing(f'`{name}`' for name in values)} is constant: every value is {text_of(observed[0])}, so there "
            "is nothing to fit; choose another --outcome"
        )
    for name, column in values.items():
        seen = column[~np.isnan(column)]
        if not len(seen):
            table.notes.append(f"Column `{name}` is empty.")
        elif len(seen) <= 5 or np.ptp(seen) > 0:
            continue
        elif seen[0] in distinct[[0, -1]] and not (distinct % 1).any():  # as when nobody has yet had the event
            table.notes.append(f"Every value of `{name}` is {text_of(seen[0])}.")
        else:
            raise InputError(
                f"column `{name}` is constant: every value is {text_of(seen[0])}, which a model with residuals cannot "
                "describe; leave it out of --outcome, and its time too"
            )
    if distinct[-1] in LONG_CODES and counts[-1] >= 5 and not source.not_missing:
        table.notes.append(
            f"The highest value, {text_of(distinct[-1])} in {counts[-1]:,} cells, is taken as real. If it is a code, "
            "give --missing."
        )
    if len(distinct) <= FEW_VALUES and len(observed) >= 10 * FEW_VALUES:
        table.notes.append(f"The outcome takes only the values {listing(map(text_of, distinct))}.")


def _ranks(time: Array, like: Panel | None) -> Array:
    """Each time's rank among all times or, for new persons, the fitted wave at that time, else one past the last."""
    known = None if like is None else like.wave_times()
    if known is None:
        return np.unique(time, return_inverse=True)[1].reshape(time.shape)
    wave_of = {value: wave for wave, value in enumerate(known.tolist())}
    return np.array([wave_of.get(value, len(known)) for value in time.tolist()])


def _waves(values: Array, usable: Array, persons: PersonRows, table: RawTable, source: Source) -> tuple[Array, Source]:
    """(rows, 1): each row's place among the waves, and the source with those waves filled in."""
    waves = source.waves or np.unique(values[~np.isnan(values)]).tolist()
    places = pd.Index(waves).get_indexer(values)
    if (unplaced := usable[:, 0] & (places < 0)).any():
        where = table.rows(persons.rows[unplaced])
        raise InputError(f"column `{source.wave}` must hold one of {listing(map(text_of, waves))} in {where}")
    return places[:, None], source.model_copy(update={"waves": waves})


def _usable(outcome: Array, time: Array, persons: PersonRows, table: RawTable) -> Array:
    """A mask of the outcomes that have a time. Persons who have none are recorded as dropped."""
    observed = ~np.isnan(outcome)
    usable = observed & ~np.isnan(time)
    if not usable.any():
        raise InputError("no outcome has a time")
    if (timeless := observed & ~usable).any():
        where = table.rows(persons.rows[timeless.any(axis=1)])
        table.notes.append(f"Outcomes without a time were left out: {timeless.sum():,}, in {where}.")
    seen, used = (persons.having(mask.any(axis=1)) for mask in (observed, usable))
    persons.drop(~seen, "no observed outcome")
    persons.drop(seen & ~used, "no outcome with a time")
    return usable


def _without_duplicates(
    cases: pd.DataFrame, persons: PersonRows, table: RawTable, source: Source, dates: bool
) -> Array:
    """A mask of the cases to keep. Under the rule `mean`, their values are replaced."""
    keys = ["person", "wave" if "wave" in cases else "time"]
    shown = cases.assign(time=pd.to_datetime(cases["time"], unit="D").dt.round("s")) if dates else cases
    keep = repeats(shown, keys, persons, table, source)
    if source.duplicates == "mean":
        cases["value"] = cases.groupby(keys)["value"].transform("mean")
    return keep


def _check(panel: Panel, table: RawTable) -> None:
    if panel.persons < 2:
        raise InputError(
            f"column `{panel.id_name}` has only one id, {panel.ids[0]}; name the persons' column with --id"
        )
    if panel.persons == panel.observations:
        raise InputError(
            f"nobody has more than one observation; check that `{panel.id_name}` names persons, not rows or, "
            "for a wide file, give --outcome a column for each wave"
        )
    if np.ptp(panel.time) == 0:
        raise InputError(f"`{panel.time_name}` is constant: every time is {panel.time[0]:g}; choose another --time")
    sizes = np.bincount(panel.person)
    spellings = id_spellings(panel.ids)
    for group in spellings[spellings.duplicated(keep=False)].pipe(lambda same: same.groupby(same).groups).values():
        if sizes[group].sum() <= sizes.max() and not _overlap(panel, group):
            raise InputError(
                f"the ids {listing(f'`{name}`' for name in panel.ids[group])} differ only in spelling and never share "
                "a time; spell them alike if they are one person, and more differently if not"
            )


def _overlap(panel: Panel, group: Array) -> bool:
    starts, ends = (np.searchsorted(panel.person, group, side) for side in ("left", "right"))
    times = np.concatenate([panel.time[start:end] for start, end in zip(starts, ends, strict=True)])
    return len(np.unique(times)) < len(times)


def _note_times(panel: Panel, name: str, outcomes: list[str], table: RawTable, source: Source) -> None:
    if source.times:
        table.notes.append(
            f"The columns {listing(outcomes, 12)} are at times {listing(map(text_of, source.times), 12)}."
        )
    low, high = panel.time.min(), panel.time.max()
    if source.time_labels:
        pairs = (f"`{label}` is {text_of(time)}" for label, time in source.time_labels.items())
        table.notes.append(f"As times, {listing(pairs, 12)}.")
    if source.time_origin == "first":
        table.notes.append(f"Time is {panel.time_name}, so the intercept is each person's level at their first.")
    elif source.time_origin is not None:
        origin = text_of(source.time_origin)
        origin = f"{name} {origin}" if isinstance(source.time_origin, float) else origin
        table.notes.append(f"Time is {panel.time_name}, so the intercept is the level at {origin}.")
    elif max(low, -high) > (high - low) / 20:
        table.notes.append(
            f"The intercept is the level at {panel.time_name} 0, outside the data's {low:g} to {high:g}. "
            f"For the level at {low:g}, give --time-origin {low:g}."
        )


def _stem(names: list[str], default: str) -> str:
    """`read` for read1 to read4."""
    if len(names) == 1:
        return names[0]
    return commonprefix(names).rstrip("0123456789").rstrip(" _.-") or default  # noqa: RUF071 (these are not paths)
