"""The decorators behind all compiled code, and the cache of what they compile."""

import os
import pickle
import platform
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache, _CacheLocator
from numba.core.compiler_lock import global_compiler_lock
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
_DAMAGED = (EOFError, pickle.UnpicklingError, ValueError, IndexError, OSError)  # from a cut, garbled or barred file


def cache_folder() -> Path:
    """Where compiled kernels are kept: with the user, since the installation may be read-only."""
    if chosen := os.environ.get("ENUMIX_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "enumix"


class _Locator(_CacheLocator):
    """Numba notices a change to a kernel's own file only. This folder is named for all the source that it reaches."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        self._py_file, self.modules = file, (function.__module__,)

    @classmethod
    def from_function(cls, py_func: Callable[..., Any], py_file: str) -> "_Locator":
        return cls(py_func, py_file)

    def get_cache_path(self) -> str:
        digest = source_digest(*self.modules)
        return str(cache_folder() / f"{self.modules[0]}-{digest}-{platform.machine()}-{numba.__version__}")

    def get_source_stamp(self) -> int:
        return 0

    def get_disambiguator(self) -> str:
        return "0"


class _Storage(CompileResultCacheImpl):
    _locator_classes = (_Locator,)


@cache
def _say(message: str) -> None:
    """Once in a process."""
    print(f"enumix: {message}.", file=sys.stderr)


def _announce() -> None:
    _say("compiling kernels for this model, which can take a minute. They are kept, so this happens once")


class _Cache(FunctionCache):
    """When many jobs start on an empty cache, one compiles each kernel and the others wait to load it."""

    _impl_class = _Storage

    def __init__(self, function: Callable[..., Any], modules: tuple[str, ...]) -> None:
        super().__init__(function)
        self._impl.locator.modules += modules
        self._cache_path = self._cache_file._cache_path = self._impl.locator.get_cache_path()
        self._cache_file._index_path = str(Path(self._cache_path) / self._cache_file._index_name)
        self.held = ExitStack()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)  # All that loading needs. Numba would first import its whole compiler.
        with suppress(*_DAMAGED):
            if (compiled := self._load_overload(sig, target_context)) is not None:
                return compiled
        from filelock import FileLock

        with suppress(OSError):  # a cache that cannot be written only costs time
            self.held.enter_context(FileLock(Path(self.cache_path) / f"{self._impl.filename_base}.lock"))
        with suppress(*_DAMAGED):
            compiled = super().load_overload(sig, target_context)
            if compiled is None:
                _announce()
            return compiled
        with suppress(OSError):
            self.flush()
        _announce()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError as error:
            _say(
                f"compiled kernels cannot be kept in {cache_folder()} ({error.strerror}); set ENUMIX_CACHE to a folder"
            )


def jit[F: Callable[..., Any]](function: F, modules: tuple[str, ...] = ()) -> F:
    """A kernel that Python calls. It is cached on disk and releases the GIL.

    `modules` are those whose code it reaches through its arguments' types, and not through its own imports.
    """
    kernel = numba.njit(nogil=True, **OPTIONS)(function)
    if all(module.startswith("enumix.") for module in (function.__module__, *modules)):
        kernel._cache, compile_or_load = _Cache(function, modules), kernel.compile

        def unlocking(signature: Any) -> Any:
            with global_compiler_lock, kernel._cache.held:
                return compile_or_load(signature)

        kernel.compile = unlocking
    return cast(F, kernel)


def step[F: Callable[..., Any]](function: F) -> F:
    """A part of a kernel, inlined into it. It counts no references, so it cannot allocate, and only kernels call it."""
    return cast(F, numba.njit(**STEP_OPTIONS)(function))


def subroutine[F: Callable[..., Any]](function: F) -> F:
    """A `step` that is large and called from several places, so that one copy of it is compiled."""
    return cast(F, numba.njit(**STEP_OPTIONS | {"forceinline": False})(function))


def view[F: Callable[..., Any]](function: F) -> F:
    """A short function that returns a view of an array, which a `step` cannot. Its text is pasted into the caller."""
    return cast(F, numba.njit(inline="always")(function))
