"""Where a data set stands and which columns mean what: the flags of `enumix fit`, and a study's `data` block."""

import re
from collections.abc import Iterable
from datetime import date
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from enumix.settings import Settings

OF_THE_FILE = ("names", "header_row", "sheet", "separator", "decimal", "encoding")
OF_THE_STUDY = ("missing", "not_missing", "recode")  # likely to hold for its other files too
OF_VARIABLES = ("categorical", "continuous", "reference", "categories")
READING = ("id", *OF_VARIABLES, *OF_THE_STUDY, *OF_THE_FILE)  # the keys that apply whatever the columns are for
OF_PANELS = ("time", "times", "wave", "waves", "time_origin", "time_labels", "date_format", "varying")
RANGE = re.compile(r"(.*?)(\d+)\s*[-:]\s*\1(\d+)")


def name_range(name: str) -> list[str]:
    """`y1-y3` stands for y1, y2 and y3."""
    match = RANGE.fullmatch(name)
    if not match or not 0 < int(match[3]) - int(match[2]) <= 10_000:
        return [name]
    return [f"{match[1]}{k:0{len(match[2])}d}" for k in range(int(match[2]), int(match[3]) + 1)]


def _as_text(value: Any) -> Any:
    return f"{value:.15g}" if isinstance(value, Real) else value


def _as_list(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    if isinstance(value, dict):
        return [f"{column}={_as_text(code)}" for column, codes in value.items() for code in _as_list(codes)]
    return list(value) if hasattr(value, "__iter__") else [value]


def _as_numbers(value: Any) -> Any:
    """Numbers apart by commas or else by spaces. `0,5 1,5` is left to fail: it may have decimal commas."""
    return value.split() if isinstance(value, str) and "," not in value else _as_list(value)


def _as_names(value: Any) -> list[str]:
    names = [name for part in _as_list(value) if part != "" for name in name_range(str(_as_text(part)))]
    if len(set(names)) < len(names):
        raise ValueError(f"`{next(name for name in names if names.count(name) > 1)}` is named twice")
    return names


def _pairs(form: str) -> BeforeValidator:
    """Takes `a=1,b=2` for a mapping."""

    def as_mapping(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if not all("=" in pair for pair in _as_list(value)):
            raise ValueError(f"write each as {form}")
        return {key.strip(): entry.strip() for key, entry in (pair.rsplit("=", 1) for pair in _as_list(value))}

    return BeforeValidator(as_mapping)


def _as_groups(value: Any) -> Any:
    """`a=x,y,b=z` as a mapping of a to `x,y` and b to `z`."""
    if not isinstance(value, str):
        return value
    if "=" not in value.split(",")[0]:
        raise ValueError("write each as NAME=COLUMNS")
    groups = (group.partition("=") for group in re.split(r",(?=[^,]*=)", value))
    return {name.strip(): columns.strip() for name, _, columns in groups}


type Text = Annotated[str, BeforeValidator(_as_text)]
type Texts = Annotated[list[Text], BeforeValidator(_as_list)]
type Names = Annotated[tuple[str, ...], BeforeValidator(_as_names)]  # from a list, `a,b` or `x1-x3`
type Numbers = Annotated[list[float], BeforeValidator(_as_numbers)]
type Columns = Text | list[Text]  # Text is split at commas only once the file's names, which may hold some, are known.


class Source(Settings):
    """A table and its columns. Give `outcome` for repeated measures, or else `items`, `indicators` or both."""

    file: Path | None = Field(None, description="CSV or other text, Excel, SPSS, Stata, Parquet or Mplus .dat.")
    id: Text | None = Field(None, description="The persons' column. Default: one named id, else the row's number.")
    outcome: Columns | None = Field(None, description="The outcome's column or, in a wide file, one for each wave.")
    time: Columns | None = Field(None, description="The column of times or dates or, if wide, one for each wave.")
    times: Numbers | None = Field(None, description="The waves' times in a wide file, such as 0,1,2,3.")
    wave: Text | None = Field(None, description="The wave's column, in a long file whose times differ by person.")
    waves: Numbers | None = Field(None, description="That column's values, in order. Default: those that occur.")
    time_origin: float | date | Literal["first"] | None = Field(
        None, description="The time or date that the intercept refers to; `first` is each person's first."
    )
    time_labels: Annotated[dict[Text, float], _pairs("LABEL=TIME")] = Field(
        {}, description="The time that each label in the time column stands for, such as baseline=0,followup=6."
    )
    time_unit: Literal["years", "months", "weeks", "days", "hours"] | None = Field(
        None, description="The unit in which dates become times. Default: years."
    )
    date_format: str | None = Field(
        None, description="How dates are written, such as %d/%m/%Y, or `excel` for Excel's day numbers."
    )
    duplicates: Literal["first", "last", "mean", "keep"] | None = Field(
        None, description="For a person's rows with the same time: use the first, the last or their mean, or keep all."
    )
    items: Columns | None = Field(None, description="The columns of categorical items, for latent class analysis.")
    indicators: Columns | None = Field(None, description="The continuous columns of a latent profile analysis.")
    count: Text | None = Field(None, description="The column that says how many persons gave each row's answers.")
    categories: Texts | None = Field(None, description="The order of text answers, lowest first.")
    recode: Annotated[dict[Text, Text], _pairs("OLD=NEW")] = Field(
        {}, description="Answers to replace, such as y=yes,n=no."
    )
    variables: Names = Field((), description="Further columns to keep. Predictors and covariates need not be listed.")
    categorical: Names = Field((), description="Predictors, covariates or items whose numbers stand for categories.")
    continuous: Names = Field((), description="Those whose numbers are quantities, although they have labels.")
    reference: Annotated[dict[Text, Text], _pairs("VARIABLE=CATEGORY")] = Field(
        {}, description="The category that the others are compared with, such as sex=female. Default: the first."
    )
    varying: Annotated[dict[Text, Columns], BeforeValidator(_as_groups)] = Field(
        {}, description="A covariate's column for each wave of a wide file, such as stress=s1-s4."
    )
    family: str | None = Field(None, description="The model family. Default: the first that fits such columns.")
    missing: Texts = Field([], description="Codes for a missing value, such as -999; y=99 applies to one column.")
    not_missing: Texts = Field([], description="Values that look like such codes but are real.")
    names: Texts | None = Field(None, description="The columns' names, for a file that has no header.")
    header_row: int | None = Field(None, ge=1, description="The row that holds the names, from 1.")
    sheet: Text | None = Field(None, description="A workbook's sheet, by name or number.")
    separator: str | None = Field(None, description="A character, `tab` or `space`. Default: found from the header.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark. Default: found from the numbers.")
    encoding: str | None = Field(
        None, description="The text's encoding, such as cp1251. Default: UTF-8, UTF-16 or cp1252."
    )

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if not (self.outcome or self.items or self.indicators):
            raise ValueError(
                "name the columns to fit: `outcome` for growth curves, `items` for latent classes, or `indicators` "
                "for latent profiles"
            )
        if self.outcome and (self.items or self.indicators):
            other = "`items` for latent classes" if self.items else "`indicators` for latent profiles"
            raise ValueError(f"give `outcome` for growth curves or {other}, not both")
        if self.count and (self.outcome or self.indicators):
            raise ValueError(f"`count` goes with `items`{' alone' if self.items else ''}")
        for key in () if self.outcome else OF_PANELS:
            if getattr(self, key) not in (None, {}):
                raise ValueError(f"`{key}` goes with `outcome`")
        if self.time is not None and self.times is not None:
            raise ValueError("give `time` (columns) or `times` (numbers), not both")
        if self.waves and (self.wave is None or len(set(self.waves)) < len(self.waves)):
            raise ValueError("`waves` lists the values of the column `wave`, each once")
        return self

    @property
    def kind(self) -> type:
        """The class of the data set that `read` will give."""
        from enumix.data.sets import Panel, Profiles, Responses

        return Panel if self.outcome else Profiles if self.indicators else Responses

    def with_variables(self, names: Iterable[str]) -> Self:
        """This source, reading an analysis's predictors and covariates too."""
        return self.model_copy(update={"variables": tuple(dict.fromkeys((*self.variables, *names)))})


class Accounting(Settings):
    """What became of everyone in the table."""

    source: Source  # with what was found from the data filled in, so that new persons are read alike
    name: str  # the file's, or `the data frame`
    rows: int
    persons_read: int
    persons_used: int
    observations: int  # outcomes or answers used
    missing: int  # outcomes or answers that were empty or had a missing code
    dropped: dict[str, list[str]] = {}  # the ids of the persons left out, by reason
    notes: list[str] = []  # whole sentences on how the table was read, for the terminal and the report

    def describe(self) -> str:
        """One sentence."""
        dropped = self.persons_read - self.persons_used
        return (
            f"Read {self.persons_read:,} persons from {self.name}: {self.persons_used:,} used, {dropped:,} dropped, "
            f"with {self.observations:,} observations and {self.missing:,} missing."
        )
