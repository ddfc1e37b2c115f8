"""The functions of a draw that the tests compare, and the verdict on a set of them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from enumix.families.model import Model
from enumix.numerics.arrays import Array

LEVEL = 1e-4  # a right sampler fails one test of one case this often

type Quantities = dict[str, Array]


@dataclass(frozen=True)
class Verdict:
    """One test of one case, told by the quantity that did worst."""

    quantities: int
    worst: str
    p_value: float  # the worst quantity's, times the number of quantities (Bonferroni)
    details: dict[str, float]
    ranks: Quantities  # for a plot: how often each rank came up

    @property
    def passed(self) -> bool:
        return self.p_value >= LEVEL


def judge(p_values: dict[str, float], details: dict[str, float], ranks: Quantities) -> Verdict:
    """A p-value that is not a number counts as 0, since it comes from draws that were not numbers."""
    known = {name: float(np.nan_to_num(value)) for name, value in p_values.items()}
    worst = min(known, key=known.__getitem__)
    return Verdict(len(known), worst, min(1.0, known[worst] * len(known)), details, ranks)


def judge_scores(scores: dict[str, float], **details: float) -> Verdict:
    """The verdict on differences that are given in standard errors."""
    p_values = {name: 2 * ndtr(-abs(score)) for name, score in scores.items()}
    return judge(p_values, {"largest_z": float(np.abs(list(scores.values())).max())} | details, {})


def on_simulated_data(model: Model, rng: np.random.Generator) -> Model:
    """The model, given data from a draw of its prior."""
    return model.with_data(model.simulate(model.draw_prior(rng, 1)[0], rng).data)


def log_likelihood(model: Model, theta: Array) -> Array:
    """(draws,) the marginal log-likelihood of the whole data set at (draws, classes, columns)."""
    return np.sum([block.weights @ block.values.astype(np.float64) for block in model.pointwise(theta)], axis=0)


def label_free(model: Model, theta: Array) -> Quantities:
    """Quantities (draws,) that permuting the classes leaves alone. Those that the model fixes are included."""
    values = model.report(theta)
    shares = values[..., 0]
    logits = [column for column, record in enumerate(model.records) if record.kind == "logit"]
    values[..., logits] -= values[..., logits].mean(axis=-2, keepdims=True)  # so that no class is the reference
    found = {"log-likelihood": log_likelihood(model, theta), "largest share": shares.max(axis=-1)}
    for column, name in enumerate(model.parameters[1:], 1):
        if name in model.shared or model.classes == 1:
            found[name] = values[:, 0, column]
        else:
            found[f"overall {name}"] = (shares * values[..., column]).sum(axis=-1)
            found[f"largest {name}"] = values[..., column].max(axis=-1)
    return found


def varying(quantities: Quantities) -> Quantities:
    """Without the constants, such as the share of a single class."""
    return {name: values for name, values in quantities.items() if not np.ptp(values) <= 1e-12}
