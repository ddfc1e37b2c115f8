"""Short ways to give parts of an analysis block, on the command line and in Python."""

from typing import NamedTuple


class InnerKey(NamedTuple):
    """A key of an inner block that may be given on its own: `draws=500` for `sampler={"draws": 500}`."""

    block: str
    help: str


class Switch(NamedTuple):
    """A flag that stands for one value of a key."""

    key: str
    value: str | bool
    help: str


INNER_KEYS = {
    "chains": InnerKey("sampler", "How many chains to run."),
    "warmup": InnerKey("sampler", "Iterations dropped from the start of each chain."),
    "draws": InnerKey("sampler", "Draws kept from each chain."),
    "thin": InnerKey("sampler", "Iterations for each kept draw."),
    "starts": InnerKey("maximum_likelihood", "Random starts for maximum likelihood."),
}
OF_THE_CALL = ("classes", "sensitivity", "seed", "cores")  # keywords of `enumix.fit` that belong to no block
SWITCHES = {
    "ml_only": Switch("sampler", "none", "Fit by maximum likelihood alone."),
    "no_ml": Switch("maximum_likelihood", False, "Skip maximum likelihood, and with it AIC and BIC."),
    "no_robust": Switch("robust_fallback", False, "Do not try Student t residuals in the search."),
}


def flag(key: str) -> str:
    return "--" + key.replace("_", "-")
