"""The part of an output folder that `enumix.load` reads: `result.npz`, and the draws in each posterior's own file.

docs/saved-format.md describes it. Parameters are stored by name in the user's units, values per person by id, and the
priors as numbers, so that a saved fit outlasts any change to a model's working units, points or defaults.
"""

import hashlib
import io
import json
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from enumix.api.contents import Contents
from enumix.api.layout import ARCHIVE, STATED, posterior_name
from enumix.api.migration import from_format_1
from enumix.api.records import Arrays, Record, decode, encode
from enumix.data.sets import KINDS, Data, kind_of
from enumix.data.source import Accounting
from enumix.enumeration.recommendation import Recommendation
from enumix.enumeration.results import Enumeration, Estimates, Search, Solution
from enumix.enumeration.sensitivity import Sensitivity
from enumix.errors import FitError, InputError
from enumix.families import FAMILIES, family_of
from enumix.families.analysis import Analysis
from enumix.families.model import Model
from enumix.numerics.arrays import Array
from enumix.report.choice import Choice

FORMAT = 2


def write_archive(contents: Contents, folder: Path) -> None:
    """Write the draws, and then the record that vouches for them."""
    enumeration, data, arrays = contents.enumeration, contents.data, Arrays()
    record = {
        "format": FORMAT,
        "family": family_of(enumeration.analysis).name,
        "data": {"kind": kind_of(data), **encode(data)},
        "accounting": encode(contents.accounting),
        "seed": enumeration.seed,
        "command": contents.command,
        "model": _write_model(enumeration, folder, ""),
        "stated": enumeration.stated and _write_model(enumeration.stated, folder, f"{STATED}/"),
        "sensitivity": encode(contents.sensitivity),
        "choice": encode(contents.choice),
    }
    text = np.frombuffer(json.dumps(record, default=arrays.take).encode(), dtype=np.uint8)
    np.savez_compressed(folder / ARCHIVE, allow_pickle=False, record=text, **arrays)


def _write_model(enumeration: Enumeration, folder: Path, prefix: str) -> Record:
    solutions = enumeration.solutions.values()
    return {
        "analysis": encode(enumeration.analysis),
        "given": sorted(enumeration.analysis.model_fields_set),
        "recommendation": encode(enumeration.recommendation),
        "search": encode(enumeration.search),
        "solutions": [_write_solution(solution, folder, prefix) for solution in solutions],
    }


def _write_solution(solution: Solution, folder: Path, prefix: str) -> Record:
    """Only the recommended model, whose files have no prefix, has its log-likelihoods stored."""
    from enumix.enumeration.tree import save_posterior

    model, fit, maximum = solution.model, solution.fit, solution.maximum
    if model is None or solution.failure is not None:
        return encode(solution)
    by_id = _per_person(solution, lambda values: values[model.point])
    record = encode(replace(by_id, maximum=maximum and maximum._replace(theta=model.report(maximum.theta))))
    if fit is not None:
        name = prefix + posterior_name(solution.classes)
        save_posterior(solution, folder / name, log_likelihoods=not prefix)
        record["sampling"]["draws"] = {"file": name, "sha256": _digest(folder / name)}
    return record | {"parameters": list(model.parameters), "priors": model.priors if fit else None}


def _per_person(solution: Solution, change: Callable[[Array], Array]) -> Solution:
    """The solution with `change` made to each array that has a row per person."""
    classification, loo, pareto_k = solution.classification, solution.pointwise_loo, solution.pareto_k
    return replace(
        solution,
        classification=classification and classification._replace(membership=change(classification.membership)),
        pointwise_loo=None if loo is None else change(loo),
        pareto_k=None if pareto_k is None else change(pareto_k),
    )


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_archive[C: Contents](folder: Path, kind: type[C]) -> C:
    record = _record(folder)
    data = decode(KINDS[record["data"]["kind"]], record["data"])

    def enumeration(own: Record) -> Enumeration:
        analysis = FAMILIES[record["family"]].analysis.parse(own["analysis"], str(folder / ARCHIVE))
        analysis = type(analysis).model_construct(set(own["given"]), **dict(analysis))
        solutions = {each["classes"]: _read_solution(each, data, analysis, folder) for each in own["solutions"]}
        advice, search = decode(Recommendation, own["recommendation"]), decode(Search, own.get("search"))
        return Enumeration(data, analysis, record["seed"], solutions, advice, search=search)

    return kind(
        replace(enumeration(record["model"]), stated=record["stated"] and enumeration(record["stated"])),
        decode(Accounting, record["accounting"]),
        decode(Sensitivity, record["sensitivity"]),
        record["command"],
        decode(Choice, record["choice"]),
    )


def _record(folder: Path) -> Record:
    """In the present format. The ZIP file's own checksums reveal any damage."""
    path = folder / ARCHIVE
    if folder.is_file():
        raise InputError(f"{folder} is a file, and a saved fit is a folder. Name the one that `enumix fit` wrote")
    if not path.is_file():
        raise InputError(f"{folder} is not a saved fit: it has no {ARCHIVE}. Name the folder that `enumix fit` wrote")
    stored = io.BytesIO(path.read_bytes())
    try:
        arrays = Arrays(np.load(stored, allow_pickle=False))
        record = json.loads(arrays["record"].tobytes(), object_hook=arrays.put_back)
        version = record["format"]
    except (BadZipFile, EOFError, KeyError, ValueError, TypeError, RuntimeError, zlib.error):
        raise InputError(f"{path} is damaged; fit again") from None
    if version > FORMAT:
        raise InputError(f"{folder} was written by a later release of enumix; upgrade to read it")
    return from_format_1(record, arrays, folder) if version == 1 else record


def _read_solution(record: Record, data: Data, analysis: Analysis, folder: Path) -> Solution:
    solution: Solution = decode(Solution, record)
    try:
        model = family_of(analysis).model(data, analysis, solution.classes)
    except (InputError, FitError):
        if solution.failure is None:
            raise
        return solution
    if solution.failure is not None:
        return replace(solution, model=model)
    model = _with_priors(model, record["priors"])
    place = {name: column for column, name in enumerate(record["parameters"])}
    columns, ids = [place[name] for name in model.parameters], np.unique(model.point, return_index=True)[1]
    assert solution.estimates is not None
    estimates = Estimates(*(values[:, columns] for values in solution.estimates))
    fit, maximum = solution.fit, solution.maximum
    return replace(
        _per_person(solution, lambda values: values[ids]),
        model=model,
        estimates=estimates,
        fit=fit and replace(fit, theta=_draws(model, estimates, folder, **record["sampling"]["draws"])),
        maximum=maximum and maximum._replace(theta=model.working(maximum.theta[:, columns])),
    )


def _with_priors(model: Model, priors: Record | None) -> Model:
    """The model under the priors that it was fitted with, where this release's defaults would give others."""
    changed = {key: prior for key, prior in (priors or {}).items() if not _alike(prior, model.priors.get(key))}
    if not changed:
        return model
    values = encode(model.analysis)
    asked = encode(model.analysis.priors.for_classes(model.classes))  # type: ignore[attr-defined]
    try:
        analysis = type(model.analysis).parse(values | {"priors": asked | changed})
        return family_of(analysis).model(model.data, analysis, model.classes)
    except InputError:  # The user's units lose too many digits to state them, as with a cubic in calendar years.
        model.priors = model.priors | changed
        return model


def _alike(first: Any, second: Any) -> bool:
    """Equal but for rounding, which differs between computers."""

    def rounded(value: Any) -> Any:
        return json.loads(json.dumps(value), parse_float=lambda text: float(f"{float(text):.9g}"))

    return rounded(first) == rounded(second)


def _draws(model: Model, estimates: Estimates, folder: Path, file: str, sha256: str | None) -> Array:
    """A posterior's draws, if they are this fit's. Without a digest, their means must be the saved estimates."""
    from enumix.enumeration.tree import load_theta

    path = folder / file
    refusal = InputError(f"{path} is damaged, or belongs to another fit; restore it, or fit again")
    if sha256 and path.is_file() and _digest(path) != sha256:
        raise refusal
    theta = load_theta(model, path)
    if not sha256:
        distance = np.abs(model.report(theta).mean(axis=(0, 1)) - estimates.mean)
        if not (distance <= 1e-6 * (np.abs(estimates.mean) + estimates.sd)).all():
            raise refusal
    return theta
