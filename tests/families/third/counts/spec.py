from enumix.families.analysis import Analysis
from enumix.families.priors import Priors


class CountAnalysis(Analysis):
    priors: Priors = Priors()


ANALYSIS = CountAnalysis
