"""mclust's and StepMix's maxima for the Palmer penguins. ENUMIX_REAL_DATA names the folder with `peer_fits.json`."""

import json
import os
from pathlib import Path

import pytest

import enumix

pytestmark = pytest.mark.skipif("ENUMIX_REAL_DATA" not in os.environ, reason="ENUMIX_REAL_DATA is not set")

OWN, CORRELATED = {"class_specific": ["covariance"]}, {"correlated": True}
KEYS = {"EEI": {}, "VVI": OWN, "EEE": CORRELATED, "VVV": OWN | CORRELATED, "mixed": OWN | {"items": "sex,island"}}
QUIET = {"sampler": "none", "search": False, "progress": False, "cores": 1}


@pytest.mark.parametrize("name", KEYS)
def test_the_maximum_is_at_least_the_peers(name):
    folder = Path(os.environ["ENUMIX_REAL_DATA"])
    case = json.loads((folder / "peer_fits.json").read_text())["cases"][f"penguins_{name}"]
    indicators, fits = (
        case["model"].get("continuous") or case["model"]["items"],
        {fit["G"]: fit for fit in case["fits"]},
    )
    result = enumix.fit(folder / case["file"], indicators=indicators, classes=fits, **KEYS[name], **QUIET)
    assert result.accounting.persons_used == case["n_people"]
    assert [result.solution(count).model.free_parameters for count in fits] == [
        fit["parameters"] for fit in fits.values()
    ]
    gains = {count: result.solution(count).maximum.log_likelihood - fit["loglik"] for count, fit in fits.items()}
    assert min(gains.values()) > -0.01, gains
    assert gains[1] < 0.01
