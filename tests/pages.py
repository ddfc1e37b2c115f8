"""The manual's commands and code, as they are written there.

Each `enumix` line of an `sh` block is a command to run. A `text` block is what the nearest `sh` block above it prints,
with `...` for any part left out. A block without a language is only shown.
"""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?(?<!,)")
WORD = re.compile(rf"{NUMBER.pattern}|[^\W\d]+|\S")


class Step(NamedTuple):
    commands: list[list[str]]  # the arguments of each
    printed: list[str]


def blocks(page):
    """Each block's language and text."""
    return re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def code(page):
    return "\n".join(text for language, text in blocks(page) if language == "python")


def steps(page):
    found = []
    for language, text in blocks(page):
        if language == "sh":
            lines = (line.removeprefix("uv run ") for line in text.replace("\\\n", " ").splitlines())
            found.append(Step([shlex.split(line, True)[1:] for line in lines if line.startswith("enumix ")], []))
        elif language == "text":
            found[-1].printed.append(text)
    return found


def shows(output, printed):
    """Whether the output has these words in this order. Line breaks and Monte Carlo error play no part."""
    words = WORD.findall(output.replace("\\", "/"))
    for part in re.split(r"^\s*\.\.\.$", printed, flags=re.MULTILINE):
        wanted = WORD.findall(part)
        starts = (at for at in range(len(words) - len(wanted) + 1) if all(map(_alike, words[at:], wanted)))
        if (start := next(starts, None)) is None:
            return False
        words = words[start + len(wanted) :]
    return True


def _alike(found, wanted):
    """Another processor rounds otherwise, and so its chains take other paths. A small whole number must be exact."""
    if not (NUMBER.fullmatch(found) and NUMBER.fullmatch(wanted)):
        return found == wanted
    decimals, (found, wanted) = (
        len(wanted.partition(".")[2]),
        (float(text.replace(",", "")) for text in (found, wanted)),
    )
    return abs(found - wanted) <= {0: abs(wanted) > 8, 1: 1.0}.get(decimals, 0.02) + min(0.05 * abs(wanted), 2)
