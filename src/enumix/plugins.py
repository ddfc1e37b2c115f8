"""A user's own criteria and data generators, in Python files that a study or `enumix fit` names under `plugins`.

A file registers its functions with `criterion` and `generator`, and `load` runs it. docs/extending.md has examples.
"""

import hashlib
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from math import nan
from numbers import Real
from pathlib import Path
from threading import RLock
from types import ModuleType
from typing import Any, Literal, NamedTuple

import numpy as np

from enumix.errors import InputError
from enumix.numerics.arrays import Array
from enumix.posterior.criteria import MAXIMUM, POSTERIOR, Criterion, Peak, Reduced, Score

type Kind = Literal["maximum", "posterior", "generator"]

RULES = ("lmr", "bootstrap_lrt", "bootstrap_loo", "recommended")  # which studies score beside the criteria
COLUMNS = ("classes", "parameters", "entropy", "converged", "flags", "smallest_share", "log_likelihood", "failure")


class PluginError(InputError):
    """A fault in a user's file. It stops the run, where one odd data set would only fail its own fit."""


class MaximumFit(NamedTuple):
    """What a criterion with `needs="maximum"` is given."""

    min_deviance: float
    parameters: int
    persons: int
    classes: int
    membership: Array  # (persons, classes) class probabilities at the maximum


class PosteriorFit(NamedTuple):
    """What a criterion with `needs="posterior"` is given, once for each likelihood."""

    likelihood: str  # `marginal` or `conditional`
    parameters: int | None
    persons: int
    deviance: Array  # (draws,) minus twice each draw's log-likelihood
    mean: Array  # (persons,) of the log-likelihood over the draws
    variance: Array  # (persons,) likewise
    predictive: Array  # (persons,) the log of the mean likelihood
    left_out: Array  # (persons,) the leave-one-out log predictive density, Pareto-smoothed
    pareto_k: Array  # (persons,)
    plug_in: Array | None  # (persons,) the log-likelihood at the posterior mean


class Registered(NamedTuple):
    """One of a user's functions."""

    name: str
    kind: Kind
    function: Callable[..., Any]
    file: str

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        with _blaming(self.file, self.place):
            return self.function(*arguments, **keywords)

    @property
    def place(self) -> str:
        """Its file and line."""
        code = getattr(self.function, "__code__", None)
        return f"{self.file}, line {code.co_firstlineno}" if code and code.co_filename == self.file else self.file


class Plugin(NamedTuple):
    """A loaded file."""

    path: Path  # absolute
    digest: str  # of its contents
    functions: tuple[Registered, ...]


GENERATORS: dict[str, Registered] = {}
_criteria: dict[str, Registered] = {}
_loaded: dict[Path, Plugin] = {}
_loading: list[str] = []  # the file that `load` is running
_lock = RLock()


def criterion[Function: Callable[..., Any]](
    name: str, needs: Literal["maximum", "posterior"] = "maximum", label: str | None = None
) -> Callable[[Function], Function]:
    """Register a function of a `MaximumFit` or a `PosteriorFit` that gives a number. The smallest value chooses.

    It may give None where it does not apply. `label` heads its column in tables and figures.
    """
    _check_name(name, "criterion")
    if needs not in ("maximum", "posterior"):
        raise PluginError(f'`needs` must be "maximum" or "posterior", not {needs!r}')
    if name in (*RULES, *COLUMNS) or (name in POSTERIOR | MAXIMUM and name not in _criteria):
        raise PluginError(f"enumix has its own `{name}`: give the criterion another name")

    def register(function: Function) -> Function:
        own = _registered(_criteria, name, needs, function)

        def score(source: Peak | Reduced) -> Score | None:
            fit = _maximum_fit(source) if isinstance(source, Peak) else _posterior_fit(source)
            return _as_score(own, own(fit)) if fit else None

        (POSTERIOR if needs == "maximum" else MAXIMUM).pop(name, None)
        (MAXIMUM if needs == "maximum" else POSTERIOR)[name] = Criterion(str(label or name), True, score)
        return function

    return register


def generator[Function: Callable[..., Any]](name: str) -> Callable[[Function], Function]:
    """Register a function of a NumPy generator and a population's keys that gives a data frame with `true_class`.

    It may give a pair instead: the frame, and the true parameters by name, each a number or one per class.
    """
    _check_name(name, "generator")

    def register(function: Function) -> Function:
        _registered(GENERATORS, name, "generator", function)
        return function

    return register


def load(paths: Iterable[str | Path], folder: Path = Path()) -> tuple[Plugin, ...]:
    """Run these files, which are looked for from `folder`, and forget what any file loaded earlier has registered."""
    wanted = list(dict.fromkeys((folder / Path(path).expanduser()).resolve() for path in paths))
    with _lock:
        sources = {path: _source(path) for path in wanted}
        digests = {path: hashlib.sha256(source).hexdigest()[:16] for path, source in sources.items()}
        if list(digests.items()) != [(plugin.path, plugin.digest) for plugin in _loaded.values()]:
            for path in list(_loaded):
                _forget(path)
            for path, source in sources.items():
                _loaded[path] = Plugin(path, digests[path], _run(path, source))
        return tuple(_loaded.values())


def _source(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise PluginError(f"plugins: {path}: {error.strerror}") from None


def _run(path: Path, source: bytes) -> tuple[Registered, ...]:
    """From the very bytes that were digested: cached bytecode can miss an edit within the same second."""
    module = ModuleType(f"enumix_plugin_{len(_loaded)}_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # Dataclasses look for their module there.
    _loading.append(str(path))
    try:
        with _blaming(str(path), str(path)):
            exec(compile(source, path, "exec", dont_inherit=True), module.__dict__)
    except BaseException:
        _forget(path)
        raise
    finally:
        _loading.pop()
    functions = tuple(each for each in (*_criteria.values(), *GENERATORS.values()) if each.file == str(path))
    if not functions:
        raise PluginError(f"{path} registers nothing: mark a function with @criterion or @generator")
    return functions


def _forget(path: Path) -> None:
    _loaded.pop(path, None)
    for registry, tables in ((_criteria, (POSTERIOR, MAXIMUM)), (GENERATORS, ())):
        for name in [name for name, each in registry.items() if each.file == str(path)]:
            for table in (registry, *tables):
                table.pop(name, None)


def _check_name(name: Any, decorator: str) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][\w-]*", name):
        raise PluginError(f'give a name of letters, digits and underscores, as in @{decorator}("mine")')


def _registered(registry: dict[str, Registered], name: str, kind: Kind, function: Callable[..., Any]) -> Registered:
    """Outside `load`, as in a notebook, a name may be registered again."""
    if _loading and name in registry and Path(registry[name].file) in {*_loaded, Path(_loading[-1])}:
        raise PluginError(f"`{name}` is registered already, at {registry[name].place}")
    registry[name] = Registered(name, kind, function, _loading[-1] if _loading else function.__code__.co_filename)
    return registry[name]


@contextmanager
def _blaming(file: str, otherwise: str) -> Iterator[None]:
    """Turn whatever the user's code raises into one line, with the last line of `file` that was running."""
    try:
        yield
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
        cause = str(error)
        if isinstance(error, SyntaxError) and error.filename == file:
            lines, cause = [error.lineno], error.msg
        if not isinstance(error, PluginError):
            cause = f"{type(error).__name__}: {cause}"
        raise PluginError(f"{f'{file}, line {lines[-1]}' if lines else otherwise}: {cause}") from error


def _maximum_fit(peak: Peak) -> MaximumFit | None:
    """With a row for each person, also where the model works on response patterns, so that a plain sum is right."""
    if peak.membership is None or peak.weights is None:
        return None
    membership = np.repeat(peak.membership, peak.weights.astype(int), axis=0)
    return MaximumFit(peak.min_deviance, peak.parameters, peak.persons, membership.shape[1], membership)


def _posterior_fit(reduced: Reduced) -> PosteriorFit:
    weights = reduced.weights.astype(int)
    names = ("mean", "variance", "predictive", "left_out", "pareto_k")
    return PosteriorFit(
        likelihood=reduced.likelihood,
        parameters=reduced.parameters,
        persons=int(weights.sum()),
        deviance=reduced.deviance.copy(),
        plug_in=None if reduced.plug_in is None else np.repeat(reduced.plug_in, weights),
        **{name: np.repeat(getattr(reduced, name), weights) for name in names},
    )


def _as_score(own: Registered, value: Any) -> Score | None:
    if value is None:
        return None
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, Real):
        raise PluginError(f"{own.place}: the criterion `{own.name}` must give one number, not {type(value).__name__}")
    return Score(float(value) if np.isfinite(float(value)) else nan)
