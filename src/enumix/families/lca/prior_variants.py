"""The standard set of other priors for a latent class analysis."""

from typing import Any

import numpy as np

from enumix.families.prior_variants import PlainBlock, Variant, common_variants, scaled

STEP = 4.0
JEFFREYS = {"concentration": 0.5}
THRESHOLDS = {"link": "logit", "mean": 0.0, "variance": 5.0}


def variants(model: Any, default: PlainBlock) -> list[Variant]:
    used = model.priors
    found = [
        *common_variants(model, used),
        Variant(
            "weaker items", "setting", "The items' priors at a quarter of their weight.", _weighted(used, 1 / STEP)
        ),
        Variant("stronger items", "setting", "The items' priors at four times their weight.", _weighted(used, STEP)),
    ]
    if not model.analysis.trait:
        priors: PlainBlock = {key: JEFFREYS for key in ("shares", "probabilities") if key != "shares" or key in used}
        found.append(Variant("Jeffreys", "diffuse", "Dirichlet(0.5) on any shares and on every item.", priors))
    if thresholds := used.get("thresholds"):
        mean = _moved(thresholds["mean"], thresholds["variance"])
        priors = used | {"thresholds": thresholds | {"mean": mean}}
        found.append(Variant("moved thresholds", "setting", "The thresholds' priors moved up by one prior SD.", priors))
    elif not model.analysis.dependent and all(len(categories) == 2 for categories in model.data.categories):
        priors = {key: prior for key, prior in used.items() if key != "probabilities"} | {"thresholds": THRESHOLDS}
        found.append(Variant("normal thresholds", "setting", "Normal with variance 5 on each logit threshold.", priors))
    return found


def _weighted(used: PlainBlock, weight: float) -> PlainBlock:
    priors = dict(used)
    for key in used.keys() & {"probabilities", "combinations"}:
        priors[key] = scaled(used[key], weight)
    for key in used.keys() & {"thresholds", "loadings"}:
        priors[key] = used[key] | {"variance": scaled(used[key]["variance"], 1 / weight)}
    return priors


def _moved(mean: Any, variance: Any) -> Any:
    """Each is a number, or a mapping from items to a number or one per class."""
    items = next((each for each in (mean, variance) if isinstance(each, dict)), None)
    if items is None:
        return (np.array(mean) + np.sqrt(variance)).tolist()
    return {
        item: _moved(*(each[item] if isinstance(each, dict) else each for each in (mean, variance))) for item in items
    }
