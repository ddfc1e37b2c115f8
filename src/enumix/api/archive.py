"""The part of an output folder that `enumix.load` reads: `result.npz`, and the draws in each posterior's own file.

Parameters are stored in the user's units, so they outlast any change to a model's working units.
"""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from zipfile import BadZipFile

import numpy as np

from enumix.api.encoding import decode, encode
from enumix.data.sets import Data
from enumix.data.source import Accounting
from enumix.data.store import from_arrays, to_arrays
from enumix.enumeration.recommendation import Recommendation, recommend
from enumix.enumeration.results import Enumeration, Solution
from enumix.errors import FitError, InputError
from enumix.families import family_for, family_of
from enumix.families.analysis import Analysis
from enumix.numerics.arrays import Array

if TYPE_CHECKING:
    from enumix.enumeration.sensitivity import Sensitivity

FORMAT = 2
NAME = "result.npz"
STATED = "stated"  # the folder of the model that was asked for, when another is recommended


class Stored(NamedTuple):
    enumeration: Enumeration
    accounting: Accounting
    sensitivity: "Sensitivity | None"
    command: str


def posterior_name(classes: int) -> str:
    return f"posterior_{classes}.nc"


def write_archive(stored: Stored, folder: Path) -> None:
    enumeration = stored.enumeration
    arrays = to_arrays(enumeration.data, "data.")
    record = {
        "format": FORMAT,
        "accounting": stored.accounting.plain(),
        "seed": enumeration.seed,
        "command": stored.command,
        **_model_record(enumeration, arrays),
        "stated": enumeration.stated and _model_record(enumeration.stated, arrays),
        "sensitivity": encode(stored.sensitivity, arrays),
    }
    text = np.frombuffer(json.dumps(record).encode(), dtype=np.uint8)
    np.savez_compressed(folder / NAME, allow_pickle=False, record=text, **arrays)


def _model_record(enumeration: Enumeration, arrays: dict[str, Array]) -> dict[str, Any]:
    return {
        "analysis": enumeration.analysis.model_dump(mode="json", by_alias=True),
        "solutions": encode([_detached(solution) for solution in enumeration.solutions.values()], arrays),
        "recommendation": encode(enumeration.recommendation, arrays),
    }


def _detached(solution: Solution) -> Solution:
    """Without its model and its draws."""
    model, fit, maximum = solution.model, solution.fit, solution.maximum
    return replace(
        solution,
        model=None,
        blocks=(),
        fit=fit and replace(fit, theta=np.empty(0)),
        maximum=maximum._replace(theta=model.report(maximum.theta)) if maximum and model else None,
    )


def read_archive(folder: Path) -> Stored:
    path = folder / NAME
    if not path.is_file():
        raise InputError(f"{folder} is not a saved fit: it has no {NAME}. Name the folder that `enumix fit` wrote")
    try:
        with path.open("rb") as file:
            arrays = dict(np.load(file, allow_pickle=False))
        record: dict[str, Any] = json.loads(arrays["record"].tobytes())
    except (BadZipFile, EOFError, KeyError, ValueError):
        raise InputError(f"{path} is damaged; fit again") from None
    if record["format"] > FORMAT:
        raise InputError(f"{folder} was written by a later release of enumix; upgrade to read it")
    data = from_arrays(arrays, "data.")
    accounting = Accounting.parse(record["accounting"], str(path))
    block = family_for(type(data), accounting.source.family).analysis

    def enumeration(own: dict[str, Any], place: Path) -> Enumeration:
        analysis = block.parse(own["analysis"], str(path))
        solutions = {
            solution.classes: _attached(replace(solution, robust=None), data, analysis, place)
            for solution in decode(list[Solution], own["solutions"], arrays)
        }
        advice = decode(Recommendation, own["recommendation"], arrays)
        return Enumeration(data, analysis, record["seed"], solutions, advice)

    found = enumeration(record, folder)
    if record.get("stated"):
        found = replace(found, stated=enumeration(record["stated"], folder / STATED))
    elif record["format"] == 1 and record["recommendation"]["robust"]:
        stated = replace(found, recommendation=recommend(each.candidate() for each in found.solutions.values()))
        robust = {
            "analysis": record["analysis"] | {"residuals": "student_t"},
            "solutions": [each["robust"] or each for each in record["solutions"]],
        }
        found = replace(enumeration(record | robust, folder / "robust"), stated=stated)
    return Stored(found, accounting, _sensitivity(record["sensitivity"], arrays), record["command"])


def _attached(solution: Solution, data: Data, analysis: Analysis, folder: Path) -> Solution:
    from enumix.enumeration.tree import load_theta

    try:
        model = family_of(analysis).model(data, analysis, solution.classes)
    except (InputError, FitError):
        if solution.failure is None:
            raise
        return solution
    fit, maximum = solution.fit, solution.maximum
    return replace(
        solution,
        model=model,
        fit=fit and replace(fit, theta=load_theta(model, folder / posterior_name(solution.classes))),
        maximum=maximum and maximum._replace(theta=model.working(maximum.theta)),
    )


def _sensitivity(value: Any, arrays: dict[str, Array]) -> "Sensitivity | None":
    if value is None:
        return None
    from enumix.enumeration.sensitivity import Sensitivity

    return decode(Sensitivity, value, arrays)
