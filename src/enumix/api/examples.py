"""Simulated data sets to try things on. Their populations stand here, so the right answers are known."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from enumix.data.columns import to_columns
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
# In each class of readers: the share of girls, two mean scores, and the share who later repeated a year.
OF_A_CHILD = {"sex": [0.55, 0.55, 0.3], "vocabulary": [12, 10, 9], "exam": [65, 65, 50], "repeated": [0.05, 0.1, 0.4]}
DISTRESS = {
    "family": "growth",
    "n": 500,
    "times": [0, 1, 2, 3],
    "shares": [1.0],
    "means": [[3, -0.6]],
    "covariance": [[16, 0], [0, 0.5]],
    "residual_variance": 4,
    "floor": 0,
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
    frame = frame.assign(grade=frame["grade"].astype(int) + 1, reading=frame["reading"].round(1))
    return frame.merge(_children(frame.drop_duplicates("child")))[[*frame.columns[:-1], *OF_A_CHILD, "true_class"]]


def _children(first_rows: pd.DataFrame) -> pd.DataFrame:
    """Two variables from before school and two from after it. Within a class, none is related to the scores."""
    rng, own = np.random.default_rng(SEED), first_rows["true_class"].to_numpy() - 1
    truth = {name: np.array(values)[own] for name, values in OF_A_CHILD.items()}
    return first_rows[["child"]].assign(
        sex=np.where(rng.random(len(own)) < truth["sex"], "girl", "boy"),
        vocabulary=rng.normal(truth["vocabulary"], 3).round().astype(int),
        exam=rng.normal(truth["exam"], 10).round().astype(int),
        repeated=np.where(rng.random(len(own)) < truth["repeated"], "yes", "no"),
    )


def _distress() -> pd.DataFrame:
    frame = _simulated(DISTRESS, "P").set_axis(["id", "wave", "distress", "true_class"], axis="columns")
    return frame.assign(wave=frame["wave"].astype(int), distress=frame["distress"].round(2))


def _symptoms() -> pd.DataFrame:
    items = ["sleep", "fatigue", "appetite", "sadness", "guilt", "hopeless"]
    frame = _simulated(SYMPTOMS, "P").set_axis(["id", *items, "true_class"], axis="columns")
    return frame.assign(**{item: np.where(frame[item] == "1", "yes", "no") for item in items})


def _wellbeing() -> pd.DataFrame:
    scales = ["anxiety", "depression", "anger", "support", "esteem"]
    return _simulated(WELLBEING, "S").set_axis(["id", *scales, "true_class"], axis="columns")


EXAMPLES: dict[str, Callable[[], pd.DataFrame]] = {
    "reading": _reading,
    "distress": _distress,
    "symptoms": _symptoms,
    "wellbeing": _wellbeing,
}


def example(name: str = "reading") -> pd.DataFrame:
    """A simulated data set with a column `true_class`.

    `reading` has 400 children's scores in grades 1 to 5, a row for each score, with two predictors and two later
    outcomes. `symptoms` has 800 persons' answers to six yes-or-no items. `wellbeing` has 500 students' T scores on
    five scales. Each of these has three classes.

    `distress` has one class: 500 persons' scores at four waves, which are skewed and pile up at 0.
    """
    if name not in EXAMPLES:
        raise InputError(f"there is no example `{name}`; {suggestion(name, EXAMPLES)}")
    return EXAMPLES[name]()
