"""The relations as data frames, unrounded. Classes are numbered from 1."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from enumix.relations.analysis import Relations
from enumix.relations.effects import Z


def estimates(found: Relations, names: Sequence[str]) -> pd.DataFrame:
    """A predictor has no row for class 1, its reference."""
    parts = []
    for effect, naive, check in found.relations:
        terms, classes = np.indices(effect.raw.shape)
        (lower, upper), blank = effect.interval, np.full(effect.raw.shape, np.nan)
        columns = {
            "variable": np.array(effect.terms)[terms],
            "class": classes + 1,
            "estimate": effect.estimate,
            "se": effect.se,
            "lower": lower,
            "upper": upper,
            "class_name": np.array(names)[classes],
            "odds_ratio": np.exp(effect.raw.clip(max=700)) if effect.kind == "logit" else blank,
            "naive": naive.estimate,
            "allowing_dependence": check.allowing.estimate if check else blank,
            "allowing_dependence_se": check.allowing.se if check else blank,
        }
        first = int(effect.kind == "logit")
        rows = {name: values[:, first:].ravel() for name, values in columns.items()}
        parts.append(pd.DataFrame({"role": effect.role, **rows, "scale": effect.kind, "persons": effect.persons}))
    return pd.concat(parts, ignore_index=True)


def tests(found: Relations) -> pd.DataFrame:
    rows = [
        (effect.role, effect.variable, name, *test, effect.persons)
        for effect, _, check in found.relations
        for name, test in (("classes", effect.test()), ("assumption", check and check.test))
        if test
    ]
    return pd.DataFrame(rows, columns=["role", "variable", "test", "chi_square", "df", "p_value", "persons"])


def differences(found: Relations) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "role": relation.corrected.role,
            "variable": pair.term,
            "class": pair.later + 1,
            "versus": pair.earlier + 1,
            "estimate": pair.estimate,
            "se": pair.se,
            "lower": pair.estimate - Z * pair.se,
            "upper": pair.estimate + Z * pair.se,
            "p_value": pair.p_value,
            "p_holm": pair.p_holm,
        }
        for relation in found.relations
        for pair in relation.corrected.differences()
    )
