"""Bridges to other samplers: our model for PyMC to extend, and our criteria for anyone's parameter draws."""

from typing import TYPE_CHECKING, Any

from enumix.api.inputs import AnalysisLike, Tabular, class_counts, prepare
from enumix.errors import InputError
from enumix.families import family_of

if TYPE_CHECKING:
    import pandas as pd
    import pymc as pm


def pymc_model(data: Tabular, *, classes: int, analysis: AnalysisLike = None, **options: Any) -> "pm.Model":
    """The model that `engine: pymc` samples, to extend or to sample as you like.

    Each parameter is a variable, named as in `estimates.csv` and in the data's units. `log_joint` (classes, persons) is
    the log of a class's share times a person's density in it. The other arguments are those of `fit`.
    """
    from enumix.sampling import nuts

    count, *others = class_counts(classes)
    if others:
        raise InputError("a PyMC model has one number of classes")
    prepared = prepare(data, analysis, **options)
    return nuts.pymc_model(family_of(prepared.analysis).model(prepared.data, prepared.analysis, count))


def criteria_from_draws(draws: Any, data: Tabular, *, analysis: AnalysisLike = None, **options: Any) -> "pd.DataFrame":
    """The marginal criteria, by name, from another sampler's draws of the parameters.

    Args:
        draws: A mapping, a data frame, an ArviZ tree or a file, with the parameters named as in `estimates.csv`.
            Each is draws by classes, or chains by draws by classes; a shared one has no class axis. Labels may switch.
        data: The data that were fitted, as for `fit`.
        analysis: The model that was fitted. Its priors and sampler play no part.
        options: As for `fit`: the columns, and any key of the analysis block.
    """
    from enumix.enumeration.outside import marginal_criteria

    prepared = prepare(data, analysis, **options)
    return marginal_criteria(draws, prepared.data, prepared.analysis)
