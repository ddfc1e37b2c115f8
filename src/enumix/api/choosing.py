"""The user's own choice of a solution: its classes named, and put in another order."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from enumix.enumeration.estimates import in_order
from enumix.enumeration.results import Classification, Solution
from enumix.enumeration.sensitivity import Sensitivity
from enumix.errors import InputError
from enumix.report.text import counted

LONGEST_NAME = 60


def class_names(names: str | Sequence[str] | Mapping[int, str], classes: int) -> tuple[str, ...]:
    if isinstance(names, Mapping):
        if set(names) != set(range(1, classes + 1)):
            raise InputError(f"a mapping of names needs each class's number as a key, from 1 to {classes}")
        names = [names[number] for number in sorted(names)]
    found = tuple(str(name).strip() for name in _parts(names))
    if len(found) != classes:
        raise InputError(f"the solution has {counted(classes, 'class')}, so give a name for each, not {len(found)}")
    if len(set(found)) < classes or not all(0 < len(name) <= LONGEST_NAME for name in found):
        raise InputError(f"each class needs a name of its own, of 1 to {LONGEST_NAME} characters")
    return found


def class_order(order: str | Sequence[int], classes: int) -> list[int]:
    """From the classes' present numbers in their new order, the same from 0."""
    numbers, present = [str(number).strip() for number in _parts(order)], [str(k + 1) for k in range(classes)]
    if sorted(numbers) != sorted(present):
        raise InputError(f"the order must hold each class's number once, such as {','.join(reversed(present))}")
    return [int(number) - 1 for number in numbers]


def _parts(given: object) -> Iterable[object]:
    return given if isinstance(given, Iterable) and not isinstance(given, str) else str(given).split(",")


def reordered(solution: Solution, order: list[int]) -> Solution:
    """The same solution, in which class k is the former class `order[k]`."""
    model, old = solution.model, solution.classification
    assert model is not None and old is not None
    if solution.fit and not model.exchangeable:
        raise InputError("these priors differ by class, which fixes the classes' order; they can still be named")
    square = np.ix_(order, order)
    classification = Classification(
        old.membership[:, order],
        old.entropy,
        old.sizes[order],
        old.assigned[order],
        old.table[square],
        old.distinguishability[square],
    )
    flags = tuple(flag._replace(message=_renumbered(flag.message, order)) for flag in solution.flags)
    return replace(in_order(solution, order), classification=classification, flags=flags)


def _renumbered(message: str, order: list[int]) -> str:
    """A flag speaks of `class 2` or of `Classes 1 and 3`."""
    new = {str(former + 1): str(place + 1) for place, former in enumerate(order)}
    return re.sub(
        r"\b[Cc]lass(es)? \d+((, | and )\d+)*\b",
        lambda words: re.sub(r"\d+", lambda number: new.get(number[0], number[0]), words[0]),
        message,
    )


def reordered_shifts(sensitivity: Sensitivity, order: list[int]) -> Sensitivity:
    shifts = sensitivity.shifts.copy()
    rows = shifts["classes"] == len(order)
    shifts.loc[rows, "class"] = np.argsort(order)[shifts.loc[rows, "class"] - 1] + 1
    return sensitivity._replace(shifts=shifts)
