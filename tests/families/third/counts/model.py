from poisson_part import Rates

from enumix.families.model import Model


def MODEL(data, analysis, classes):
    return Model(data, analysis, classes, lambda points: [Rates(points, classes)])
