"""Three simulated data sets to try things on. Their populations stand here, so the right answers are known."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from enumix.data.store import to_columns
from enumix.errors import InputError, suggestion
from enumix.families import FAMILIES

SEED = 1

READING = {
    "family": "growth",
    "n": 400,
    "times": [0, 1, 2, 3, 4],
    "shares": [0.55, 0.3, 0.15],
    "means": [[48, 6], [34, 9.5], [32, 3]],
    "covariance": [[16, 0.4], [0.4, 0.5]],
    "residual_variance": 9,
    "dropout": 0.05,
}
SYMPTOMS = {
    "family": "lca",
    "n": 800,
    "shares": [0.5, 0.3, 0.2],
    "probabilities": [
        [0.1, 0.15, 0.1, 0.05, 0.1, 0.05],
        [0.85, 0.8, 0.75, 0.15, 0.2, 0.1],
        [0.85, 0.9, 0.8, 0.9, 0.85, 0.75],
    ],
}
WELLBEING = {
    "family": "profiles",
    "n": 500,
    "shares": [0.5, 0.3, 0.2],
    "means": [[44, 43, 46, 56, 57], [58, 55, 47, 52, 46], [57, 62, 62, 37, 40]],
    "covariance": [36, 36, 49, 49, 42],
    "rounding": 1,
    "missing": 0.03,
}


def _simulated(population: dict, prefix: str) -> pd.DataFrame:
    """With ids such as `C007` in the first column, and each person's true class in the last."""
    simulated = FAMILIES[population["family"]].population.parse(population).data_set(SEED, 1)
    frame = pd.DataFrame(to_columns(simulated.data))
    person, _ = pd.factorize(frame["id"])
    return frame.assign(id=[f"{prefix}{k + 1:03}" for k in person], true_class=simulated.classes[person] + 1)


def _reading() -> pd.DataFrame:
    frame = _simulated(READING, "C").set_axis(["child", "grade", "reading", "true_class"], axis="columns")
    return frame.assign(grade=frame["grade"].astype(int) + 1, reading=frame["reading"].round(1))


def _symptoms() -> pd.DataFrame:
    items = ["sleep", "fatigue", "appetite", "sadness", "guilt", "hopeless"]
    frame = _simulated(SYMPTOMS, "P").set_axis(["id", *items, "true_class"], axis="columns")
    return frame.assign(**{item: np.where(frame[item] == "1", "yes", "no") for item in items})


def _wellbeing() -> pd.DataFrame:
    scales = ["anxiety", "depression", "anger", "support", "esteem"]
    return _simulated(WELLBEING, "S").set_axis(["id", *scales, "true_class"], axis="columns")


EXAMPLES: dict[str, Callable[[], pd.DataFrame]] = {"reading": _reading, "symptoms": _symptoms, "wellbeing": _wellbeing}


def example(name: str = "reading") -> pd.DataFrame:
    """A simulated data set with three classes, and a column `true_class`.

    `reading` has 400 children's scores in grades 1 to 5, a row for each score. `symptoms` has 800 persons' answers to
    six yes-or-no items. `wellbeing` has 500 students' T scores on five scales.
    """
    if name not in EXAMPLES:
        raise InputError(f"there is no example `{name}`; {suggestion(name, EXAMPLES)}")
    return EXAMPLES[name]()
