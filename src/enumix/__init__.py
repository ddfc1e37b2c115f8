"""How many classes there are: growth mixture models, latent classes and latent profiles."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from enumix.api.bridges import criteria_from_draws, pymc_model
    from enumix.api.comparing import compare
    from enumix.api.examples import example
    from enumix.api.fitting import fit
    from enumix.api.result import Result, load
    from enumix.enumeration.outside import criteria
    from enumix.errors import InputError

# Each name's module is imported at first use, so that `import enumix` costs nothing.
_HOMES = {
    "InputError": "errors",
    "Result": "api.result",
    "compare": "api.comparing",
    "criteria": "enumeration.outside",
    "criteria_from_draws": "api.bridges",
    "example": "api.examples",
    "fit": "api.fitting",
    "load": "api.result",
    "pymc_model": "api.bridges",
}
__all__ = ["InputError", "Result", "compare", "criteria", "criteria_from_draws", "example", "fit", "load", "pymc_model"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
