"""Small simulated data sets of both families, and models bound to them."""

from enumix.families import FAMILIES, family_for

SHORT = {"chains": 2, "warmup": 200, "draws": 400}


def panel(means=((0, 0), (3, 1)), shares=(0.7, 0.3), n=150, replicate=1, **more):
    values = {"times": [0, 1, 2, 3], "covariance": [[0.25, 0], [0, 0.04]], "residual_variance": 0.2} | more
    block = {"family": "growth", "n": n, "means": [list(mean) for mean in means], "shares": list(shares)} | values
    return FAMILIES["growth"].population.parse(block).data_set(1, replicate).data


def responses(probabilities=([0.15] * 6, [0.85] * 6), shares=(0.7, 0.3), n=300, replicate=1, **more):
    block = {"family": "lca", "n": n, "probabilities": list(probabilities), "shares": list(shares)} | more
    return FAMILIES["lca"].population.parse(block).data_set(1, replicate).data


def analysis_of(data, **keys):
    return family_for(type(data)).analysis.parse({"sampler": SHORT} | keys)


def model_of(data, classes, **keys):
    return family_for(type(data)).model(data, analysis_of(data, **keys), classes)
