"""The relations as paragraphs for a paper's method and results sections."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from enumix.errors import listing
from enumix.relations.analysis import Relation, Relations
from enumix.relations.cautions import DEPENDENT, LEAST_ACCURACY, LEAST_ENTROPY
from enumix.relations.effects import Effect, WaldTest
from enumix.report.references import cited
from enumix.report.relations.tables import by_class, wald
from enumix.report.text import number, odds, p_value

MOST_VALUES = 8  # of one variable, in the text. More are left to the tables.


def writeup(found: Relations, names: Sequence[str]) -> dict[str, list[str]]:
    """The paragraphs by heading."""
    names = [name.lower() if name == f"Class {k + 1}" else f"“{name}”" for k, name in enumerate(names)]
    results = [
        [_predictor(relation.corrected, names) for relation in found.of("predictor")],
        [_distal(relation, names) for relation in found.of("distal")],
        _limits(found),
    ]
    method = [_method(found, len(names))]
    return {"Method": method, "Results": [" ".join(own) for own in results if own], "References": cited(method)}


def _method(found: Relations, classes: int) -> str:
    roles = found.roles
    sentences = [f"The {classes} classes were held as they had been fitted, at the {found.basis}."]
    if roles.predictors:
        sentences.append(
            f"Class was regressed on {listing(roles.predictors, 100)} by a multinomial logit, with the two-step "
            "estimator (Bakk & Kuha, 2018), among the persons who had every predictor."
        )
    if roles.distal:
        sentences.append(
            f"The classes were compared on {listing(roles.distal, 100)} by the BCH method (Bolck et al., 2004; "
            "Vermunt, 2010) with modal assignment, each outcome among the persons who had it"
            + f", with a linear adjustment for {listing(roles.adjust, 100)}" * bool(roles.adjust)
            + "."
        )
    closing = "Sandwich standard errors include the uncertainty in the classes' parameters, and tests are Wald's."
    return " ".join([*sentences, closing, "Brackets hold 95% confidence intervals."])


def _tested(test: WaldTest) -> str:
    return f"Wald {wald(test, sign=True)}, df = {test.df}, p {p_value(test.p_value, sign=True)}"


def _predictor(effect: Effect, names: Sequence[str]) -> str:
    test, (lower, upper) = effect.test(), effect.interval
    if not test.p_value < 0.05:
        return f"There was no clear evidence that {effect.variable} predicted class ({_tested(test)})."
    ratios = [
        f"{' '.join(odds(effect.raw[k, g], lower[k, g], upper[k, g]))} for {names[g]}"
        + f" ({term})" * (term != effect.variable)
        for (k, term), g in product(enumerate(effect.terms), range(1, len(names)))
    ]
    unit = " per unit" * (effect.terms == (effect.variable,))
    sizes = f": against {names[0]}, the odds ratio{unit} was {listing(ratios)}" * (len(ratios) <= MOST_VALUES)
    return f"Class was predicted by {effect.variable} ({_tested(test)}){sizes}."


def _distal(relation: Relation, names: Sequence[str]) -> str:
    effect, test, check = relation.corrected, relation.corrected.test(), relation.check
    verdict = "differed" if test.p_value < 0.05 else "did not clearly differ"
    sentences = [f"The classes {verdict} in {effect.variable} ({_tested(test)}).", *_levels(effect, names, "The")]
    if (np.abs(effect.raw - effect.estimate) > 0.005).any():
        sentences.append("A corrected proportion fell outside 0 to 1, and is given at the bound.")
    if check and check.test.p_value < DEPENDENT:
        sentences += [
            f"Within classes, {effect.variable} was related to the fitted data (R = {number(check.correlation)}, "
            f"p {p_value(check.test.p_value, sign=True)}), against the assumption of BCH.",
            *_levels(check.allowing, names, "Allowing for that, the"),
        ]
    return " ".join(sentences)


def _levels(effect: Effect, names: Sequence[str], opening: str) -> list[str]:
    sentences = []
    for k, term in enumerate(effect.terms if effect.raw.size <= MOST_VALUES else ()):
        cells = by_class(effect, k)
        values = (f"{cells[2 * g]} {cells[2 * g + 1]} in {name}" for g, name in enumerate(names))
        subject = "mean" if effect.kind == "mean" else f"proportion with {term}"
        sentences.append(f"{opening} {subject} was {listing(values, 20)}.")
    return sentences


def _limits(found: Relations) -> list[str]:
    overlap = found.entropy < LEAST_ENTROPY or np.diag(found.classification).min() < LEAST_ACCURACY
    limits = {
        "The fit behind these classes had not converged.": not found.converged,
        f"The classes overlapped widely (entropy {number(found.entropy)}), which may bias these estimates.": overlap,
        "A predictor separated the classes, so the most extreme odds ratios show only a direction.": found.separated,
    }
    return [sentence for sentence, holds in limits.items() if holds]
