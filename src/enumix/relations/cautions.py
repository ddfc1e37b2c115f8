"""Reasons to read the relations with care, in sentences."""

from collections.abc import Sequence

import numpy as np

from enumix.errors import listing
from enumix.relations.analysis import Relation, Relations

LEAST_ENTROPY = 0.5
LEAST_ACCURACY = 0.6  # the share of a class's members for whom it is the most likely
FEW_PERSONS = 25
DEPENDENT = 0.01  # the p-value below which BCH's assumption is rejected
SLIGHT = 0.5  # standard errors


def cautions(found: Relations, names: Sequence[str]) -> list[str]:
    """`names` are the classes'."""
    sentences = [] if found.converged else ["The fit did not converge, so its classes may not be the right ones."]
    accuracy = np.diag(found.classification)
    worst = names[int(accuracy.argmin())]
    if found.entropy < LEAST_ENTROPY or accuracy.min() < LEAST_ACCURACY:
        sentences.append(
            f"The classes overlap too much for a dependable correction: the entropy is {found.entropy:.2f}, and only "
            f"{accuracy.min():.0%} of the members of {worst} have it as their most likely class. "
            "The estimates may be biased and their intervals too short. Consider fewer classes or, for predictors, "
            "fit them with the classes by `enumix fit --predictors`."
        )
    fewest = np.min([relation.corrected.sizes for relation in found.relations], axis=0)
    if small := [f"{name} ({size:.0f})" for name, size in zip(names, fewest, strict=True) if size < FEW_PERSONS]:
        sentences.append(f"Few persons stand behind the estimates for {listing(small)}, so their intervals are rough.")
    if found.separated:
        sentences.append(
            "A predictor separates the classes: at some of its values a class has no members, and the odds ratio would "
            "be infinite. The default prior of `enumix fit --predictors` keeps the estimates finite, so the largest "
            "of them shows a direction, not a size."
        )
    for relation in found.of("distal"):
        effect = relation.corrected
        if (np.abs(effect.raw - effect.estimate) > 0.005).any():
            sentences.append(
                f"The correction puts a proportion of `{effect.variable}` outside 0 to 1, and it is given at the bound."
            )
        if relation.check and relation.check.test.p_value < DEPENDENT:
            sentences.append(_dependence(relation, names))
    return sentences


def _dependence(relation: Relation, names: Sequence[str]) -> str:
    assert relation.check is not None
    effect, (test, correlation, allowing) = relation.corrected, relation.check
    chance = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"
    opening = (
        f"Within a class, `{effect.variable}` is related to the data that the classes were fitted to (correlation "
        f"{correlation:.2f}, {chance}), and BCH assumes that it is not."
    )
    shifts = np.abs(allowing.estimate - effect.estimate) / np.maximum(effect.se, 1e-300)
    if shifts.max() < SLIGHT:
        return f"{opening} Allowing for that hardly moves the estimates, so they can stand."
    k, g = divmod(int(shifts.argmax()), len(names))
    decimals = max(0, 1 - int(np.floor(np.log10(max(effect.se[k, g], 1e-6)))))
    before, after, se = effect.estimate[k, g], allowing.estimate[k, g], allowing.se[k, g]
    if abs(after - before) < se:
        verdict = "Its estimates may be biased, but these data cannot tell by how much"
    else:
        wider = np.ptp(effect.estimate[k]) > np.ptp(allowing.estimate[k])
        verdict = f"BCH probably {'overstates' if wider else 'understates'} how much the classes differ"
    return (
        f"{opening} {verdict}: allowing for a linear relation moves {effect.terms[k]} in {names[g]} from "
        f"{before:.{decimals}f} to {after:.{decimals}f} (standard error {se:.{decimals}f}). Report the estimates that "
        "allow for it beside BCH's."
    )
