"""The errors that users see as one line, without a traceback."""


class InputError(ValueError):
    """Something that the user gave is wrong or ambiguous. The message names the place, the cause and the remedy."""


class FitError(RuntimeError):
    """One fit could not be completed. It is recorded with this reason and stops nothing else."""
