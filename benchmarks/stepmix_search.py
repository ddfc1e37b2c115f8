"""StepMix's search for the maximum. It runs in a Python that has StepMix.

    python stepmix_search.py DATA.csv CLASSES STARTS [PREDICTOR]

Items are named u1, u2, ..., with categories from 0. It prints its CPU seconds and the highest log-likelihood.
"""

import sys
import time
import warnings

import pandas as pd
from stepmix import StepMix

if __name__ == "__main__":
    file, classes, starts, *predictors = sys.argv[1:]
    data = pd.read_csv(file)
    items = data.filter(regex=r"^u\d+$")
    kind = ("binary" if items.max(axis=None) == 1 else "categorical") + "_nan" * bool(items.isna().any(axis=None))
    tables = [items, data[predictors]] if predictors else [items]
    logit = {"structural": "covariate", "structural_params": {"lr": 1.0}}  # whole Newton steps
    model = StepMix(int(classes), measurement=kind, n_init=int(starts), random_state=1, progress_bar=0, **logit)
    warnings.simplefilter("ignore")  # of starts that do not converge
    begun = time.process_time()
    model.fit(*tables)
    print(time.process_time() - begun, model.score(*tables) * len(data))
