"""The errors that users see as one line, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something that the user gave is wrong or ambiguous. The message names the place, the cause and the remedy."""


class FitError(RuntimeError):
    """One fit could not be completed. It is recorded with this reason and stops nothing else."""


def listing(values: Iterable[object], limit: int = 8) -> str:
    """`a, b and c`, cut short after `limit` values."""
    words = [str(value) for value in values]
    if len(words) > limit:
        words[limit:] = [f"{len(words) - limit:,} more"]
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def suggestion(typed: object, known: Iterable[str]) -> str:
    """What to say after an unknown name: the one that was probably meant, or else the choice."""
    names = {name.casefold(): name for name in known}
    close = get_close_matches(str(typed).casefold(), names, n=1)
    return f"did you mean `{names[close[0]]}`?" if close else f"choose from {listing(names.values(), 20)}"
