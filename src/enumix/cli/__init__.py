"""The command line. Only the module of the command that was typed is imported.

A command is one line in `COMMANDS` and a module of the same name in this folder, with `arguments(parser)` and
`run(options)`, which may return an exit status. The module's docstring heads its help. A command that passes unknown
flags on to another program calls `parser.set_defaults(unknown=[])` and finds them in `options.unknown`.
"""

import argparse
import atexit
import io
import os
import re
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

import enumix
from enumix.errors import FitError, InputError, suggestion
from enumix.numerics import THREAD_LIMITS
from enumix.process import tune_memory

COMMANDS = {
    "fit": "Find the number of classes in one data file.",
    "report": "Write up any solution of a saved fit, with its classes named.",
    "compare": "Set several saved fits of the same data in one table.",
    "criteria": "Compute the criteria from another sampler's log-likelihood.",
    "classify": "Give new persons their class probabilities, from a saved fit.",
    "relate": "Relate a saved fit's classes to predictors and distal outcomes.",
    "example": "Write a simulated data file to try things on.",
    "priors": "Turn a finished fit into priors for new data.",
    "init": "Write a study file to start from.",
    "study": "Run a study.",
    "plan": "Check a design: the sample size that finds the right number of classes.",
    "replay": "Fit one cell of a study again and draw its trace plots.",
    "export": "Write a condition's data sets as CSV or for Mplus.",
    "validate": "Test that the samplers are right.",
}
INTERRUPTED = 130


class Parser(argparse.ArgumentParser):
    """Refuses in one line."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


def program() -> NoReturn:
    """`main`, in a process of its own."""
    status: int | None = None
    atexit.register(lambda: _leave(status))  # the first to be registered, and so the last to run
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # It would read every installed package's metadata.
    tune_memory()
    sys.setswitchinterval(0.0005)  # A thread that returns from a kernel should not wait 5 ms for the interpreter.
    status = main()
    if status == INTERRUPTED and threading.active_count() > 1:  # Python would wait for each running kernel to end.
        sys.stdout.flush()
        os._exit(status)
    sys.exit(status)


def _leave(status: int | None) -> None:
    """End without Python's taking apart of a million objects, unless a user's plugin may have left a file open."""
    if status == 0 and not any(name.startswith("enumix_plugin_") for name in sys.modules):
        with suppress(OSError, AttributeError):  # Python's own ending reports an output that is closed or full.
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and give its exit status."""
    for variable in THREAD_LIMITS:  # The matrices are small, and the cores go to chains and jobs.
        os.environ.setdefault(variable, "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # A console that lacks a letter of some id should not end the run.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except InputError as error:
        return _refuse(str(error), 2)
    except FitError as error:
        return _refuse(str(error), 1)
    except OSError as error:
        return _refuse(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    except MemoryError:
        return _refuse("out of memory: use fewer cores or fewer draws", 1)


def _refuse(message: str, status: int) -> int:
    print("enumix:", " ".join(message.splitlines()), file=sys.stderr)
    return status


def _dispatch(arguments: list[str]) -> int:
    name, *rest = arguments or ["--help"]
    if name in ("-h", "--help"):
        print(_overview())
        return 0
    if name == "--version":
        from importlib.metadata import version

        print("enumix", version("enumix"))
        return 0
    if name not in COMMANDS:
        raise InputError(f"there is no command `{name}`; {suggestion(name, COMMANDS)}")
    command = import_module(f"{__name__}.{name}")
    parser = Parser(
        prog=f"enumix {name}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    command.arguments(parser)
    options, unknown = parser.parse_known_args(_attach_values(rest, parser))
    if hasattr(options, "unknown"):
        options.unknown = unknown
    elif unknown:
        flag = unknown[0].split("=")[0]
        if not flag.startswith("-"):
            parser.error(f"`{flag}` belongs to no option; join a list with commas, and quote a name that has spaces")
        parser.error(f"there is no option {flag}; {suggestion(flag, _flags(parser))}")
    options.typed = arguments
    return command.run(options) or 0


def _attach_values(arguments: list[str], parser: argparse.ArgumentParser) -> list[str]:
    """argparse would take the value in `--times -1,0,1` for a flag, and that in `--trait false` for a file."""
    joined: list[str] = []
    for argument in arguments:
        after_flag = bool(joined and re.fullmatch(r"--[a-z-]+", joined[-1]))
        if after_flag and re.match(r"-\.?\d", argument):
            joined[-1] += f"={argument}"
        elif after_flag and argument in ("true", "false") and f"--no-{joined[-1][2:]}" in _flags(parser):
            joined[-1] = joined[-1] if argument == "true" else f"--no-{joined[-1][2:]}"
        else:
            joined.append(argument)
    return joined


def _flags(parser: argparse.ArgumentParser) -> list[str]:
    return re.findall(r"--[a-z-]+", parser.format_help())


def _overview() -> str:
    width = max(map(len, COMMANDS))
    commands = "\n".join(f"  {name:<{width}}  {summary}" for name, summary in COMMANDS.items())
    return (
        f"usage: enumix COMMAND ...\n\n{enumix.__doc__}\n\ncommands:\n{commands}\n\n"
        "`enumix COMMAND --help` lists a command's options, and `enumix --version` gives the version."
    )
