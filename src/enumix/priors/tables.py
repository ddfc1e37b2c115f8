"""A prior's numbers as arrays with an entry for each class, and back as plain values."""

from typing import Any

import numpy as np

from enumix.errors import InputError
from enumix.numerics.arrays import Array


def check_classes(key: str, given: int, classes: int) -> None:
    """A prior written class by class belongs to one number of classes."""
    if given != classes:
        raise InputError(
            f"priors.{key} is written for {given} {'class' if given == 1 else 'classes'}, not {classes}: "
            f"fit only {given}, or move it under `by_classes: {{{given}: ...}}`"
        )


def per_class(value: Any, classes: int, shape: tuple[int, ...], key: str) -> Array:
    """(classes, *shape) from a number, one value for all classes, or one per class."""
    try:
        array = np.array(value, dtype=float)
    except ValueError:
        raise InputError(f"priors.{key}: the table is ragged") from None
    if array.ndim == len(shape) + 1 and array.shape[1:] == shape:
        check_classes(key, len(array), classes)
    if array.shape not in ((), shape, (classes, *shape)):
        wanted = " by ".join(map(str, shape)) or "1"
        raise InputError(f"priors.{key}: the model needs {wanted} numbers here, or that for each class")
    return np.array(np.broadcast_to(array, (classes, *shape)), order="C")


def definite_root(matrices: Array, key: str) -> Array:
    """The Cholesky factors of stated matrices (classes, d, d), which must be positive definite."""
    spread = np.sqrt(np.abs(np.einsum("gii->gi", matrices))) + 1e-150
    scaled = matrices / spread[:, :, None] / spread[:, None, :]
    if not np.allclose(scaled, scaled.mT):
        raise InputError(f"priors.{key}: the matrix is not symmetric")
    if np.linalg.eigvalsh(scaled).min(initial=1) <= 1e-15:
        raise InputError(f"priors.{key}: the matrix is not positive definite, so it describes no covariance")
    return spread[:, :, None] * np.linalg.cholesky(scaled)


def alike(*tables: Array) -> bool:
    """Whether all classes have the same numbers."""
    return all((table == table[0]).all() for table in tables)


def rounded(values: Array | float, digits: int = 8) -> Any:
    """Plain numbers to that many significant digits, so that a file stays readable and the same on every machine."""
    values = np.asarray(values, dtype=float)
    return np.reshape([float(f"{value:.{digits}g}") for value in values.flat], values.shape).tolist()


def plain(digits: int = 15, **tables: Array) -> dict[str, Any]:
    """A block of a `priors` mapping. What all classes have in common is written once."""
    return {name: rounded(table[0] if alike(table) else table, digits) for name, table in tables.items()}


def relative_variance(draws: Array, widen: float) -> Array:
    return widen * draws.var(axis=0) / draws.mean(axis=0) ** 2
