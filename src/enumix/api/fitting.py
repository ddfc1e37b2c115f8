"""`enumix.fit`, the twin of the command."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from enumix.api.inputs import AnalysisLike, Location, Prepared, Tabular, class_counts, core_count, prepare
from enumix.api.progress import showing
from enumix.api.result import Result
from enumix.api.threads import one_blas_thread
from enumix.enumeration.run import Progress
from enumix.enumeration.sensitivity import sensitivity_analysis
from enumix.errors import InputError
from enumix.plugins import load as load_plugins
from enumix.report.advice import keywords_for
from enumix.search.run import search

USUAL_CLASSES = "1-4"


def fit(
    data: Tabular,
    *,
    id: str | None = None,
    time: str | Sequence[str] | None = None,
    outcome: str | Sequence[str] | None = None,
    times: Sequence[float] | None = None,
    items: str | Sequence[str] | None = None,
    indicators: str | Sequence[str] | None = None,
    count: str | None = None,
    classes: int | str | Iterable[int] | None = None,
    analysis: AnalysisLike = None,
    seed: int = 0,
    cores: int | None = None,
    sensitivity: bool = False,
    plugins: Location | Iterable[Location] = (),
    progress: bool = True,
    **options: Any,
) -> Result:
    """Fit each number of classes to one data set, and compare them.

    Args:
        data: A data frame, or the name of a file in any format that `enumix fit` reads.
        id: The column that tells persons apart.
        time: The column of times or dates or, in a wide table, one for each wave.
        outcome: The outcome's column or, in a wide table, one for each wave.
        times: The waves' times in a wide table.
        items: The columns of categorical answers, for latent class analysis.
        indicators: The columns of continuous measures, for latent profile analysis. They may be mixed with `items`.
        count: The column that says how many persons gave each row's answers.
        classes: The counts to fit: `3`, `"1-4"` or `range(1, 5)`. By default 1 to 4, and more while the largest wins.
        analysis: An analysis block, as a mapping or a YAML file.
        seed: The same seed gives the same result, on any number of cores.
        cores: How many to use. All, by default.
        sensitivity: Also refit under a standard set of other priors.
        plugins: Python files that define criteria of your own.
        progress: Show a progress bar, in a terminal or a notebook.
        options: Any other flag of `enumix fit` on reading the data, such as `missing=-999`, or any key of the
            analysis block, such as `degree=2`. `draws=500` and `priors="paper"` work as the flags do.

    Raises:
        InputError: Something given is wrong or ambiguous. A class count that fails does not raise: see `Result.table`.
    """
    counts, cores = None if classes is None else class_counts(classes), core_count(cores)
    columns = {"id": id, "time": time, "outcome": outcome, "times": times, "items": items, "indicators": indicators}
    load_plugins([Path(each) for each in ([plugins] if isinstance(plugins, str | PathLike) else plugins)])
    try:
        prepared = prepare(data, analysis, **columns, count=count, **options)
    except InputError as error:
        if keywords := keywords_for(str(error)):
            error.add_note(f"In Python, a flag is a keyword: {', '.join(keywords)}")
        raise
    if prepared.analysis.engine == "pymc":
        import_module("scipy.linalg")  # PyMC calls SciPy's own BLAS, and a limit reaches only what is loaded.
    with showing(shown=progress) as bar, one_blas_thread():
        return fit_prepared(prepared, counts, seed, cores, bar, sensitivity=sensitivity)


def fit_prepared(
    prepared: Prepared, counts: list[int] | None, seed: int, cores: int, bar: Progress, *, sensitivity: bool
) -> Result:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be a whole number from 0, not `{seed}`")
    if sensitivity and prepared.analysis.sampler is None:
        raise InputError("a sensitivity analysis varies the priors, so it needs a sampler")
    analysis, first = prepared.analysis.for_one_data_set(), counts or class_counts(USUAL_CLASSES)
    enumeration = search(prepared.data, analysis, first, int(seed), cores, bar, extend=counts is None)
    if not sensitivity or enumeration.recommended is None:
        return Result(enumeration, prepared.accounting)
    return Result(enumeration, prepared.accounting, sensitivity_analysis(enumeration, cores, bar))
