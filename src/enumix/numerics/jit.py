"""The decorators behind all compiled code, and the cache of what they compile."""

import os
import platform
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache, _CacheLocator
from numba.core.runtime import rtsys

from enumix.numerics.inlining import PartCompiler
from enumix.numerics.sources import source_digest

# Fused multiply-add is the only liberty taken: NaN, infinity and the order of sums keep their meaning.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}
STEP_OPTIONS = OPTIONS | {
    "forceinline": True,
    "_nrt": False,
    "no_cpython_wrapper": True,
    "pipeline_class": PartCompiler,
}


def cache_folder() -> Path:
    """Where compiled kernels are kept: with the user, since the installation may be read-only."""
    if chosen := os.environ.get("ENUMIX_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "enumix"


class _Locator(_CacheLocator):
    """Numba notices a change to a kernel's own file only. This folder is named for all the source that it reaches."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        self._function, self._py_file = function, file

    @classmethod
    def from_function(cls, py_func: Callable[..., Any], py_file: str) -> "_Locator":
        return cls(py_func, py_file)

    def get_cache_path(self) -> str:
        module = self._function.__module__
        return str(cache_folder() / f"{module}-{source_digest(module)}-{platform.machine()}-{numba.__version__}")

    def get_source_stamp(self) -> int:
        return 0

    def get_disambiguator(self) -> str:
        return "0"


class _Storage(CompileResultCacheImpl):
    _locator_classes = (_Locator,)


@cache
def _announce() -> None:
    print("enumix: compiling kernels for this machine. They are kept, so this happens once.", file=sys.stderr)


class _Cache(FunctionCache):
    """When many jobs start on an empty cache, one compiles each kernel and the others wait to load it."""

    _impl_class = _Storage

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)  # All that loading needs. Numba would first import its whole compiler.
        compiled = self._load_overload(sig, target_context)
        if compiled is None:
            self._lock().acquire()
            if (compiled := super().load_overload(sig, target_context)) is None:
                _announce()
            else:
                self._lock().release()
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        finally:
            self._lock().release()

    def _lock(self) -> Any:
        from filelock import FileLock

        path = Path(self.cache_path) / f"{self._impl.filename_base}.lock"
        self._held = FileLock(path, thread_local=False, is_singleton=True)  # A lock lasts as long as its object.
        return self._held


def jit[F: Callable[..., Any]](function: F) -> F:
    """A kernel that Python calls. It is cached on disk and releases the GIL."""
    kernel = numba.njit(nogil=True, **OPTIONS)(function)
    if function.__module__.startswith("enumix."):
        kernel._cache = _Cache(function)
    return cast(F, kernel)


def step[F: Callable[..., Any]](function: F) -> F:
    """A part of a kernel, inlined into it. It counts no references, so it cannot allocate, and only kernels call it."""
    return cast(F, numba.njit(**STEP_OPTIONS)(function))


def view[F: Callable[..., Any]](function: F) -> F:
    """A short function that returns a view of an array, which a `step` cannot. Its text is pasted into the caller."""
    return cast(F, numba.njit(inline="always")(function))
