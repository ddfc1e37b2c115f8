"""The manual's commands and code, as they are written there.

Each `enumix` line of an `sh` block is a command to run. A `text` block is what the nearest `sh` block above it prints,
with `...` for any part left out.
"""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
PAGES = ["README.md", "CHANGELOG.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?(?<!,)")
WORD = re.compile(rf"{NUMBER.pattern}|[^\W\d]+|\S")


class Step(NamedTuple):
    commands: list[list[str]]  # the arguments of each
    printed: list[str]


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page):
    """Each block's language and text."""
    return BLOCK.findall(read(page))


def links(page):
    """The file and the anchor of each link."""
    for target in re.findall(r"\]\((\S+?)\)", BLOCK.sub("", read(page))):
        name, _, anchor = target.partition("#")
        yield ((ROOT / page).parent / name).resolve() if name else ROOT / page, anchor


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def command_lines(text):
    """The words of each command in an `sh` block, without `uv run`."""
    return [shlex.split(line.removeprefix("uv run "), comments=True) for line in text.replace("\\\n", " ").splitlines()]


def code(page):
    return "\n".join(text for language, text in blocks(page) if language == "python")


def steps(page):
    found = []
    for language, text in blocks(page):
        if language == "sh":
            found.append(Step([words[1:] for words in command_lines(text) if words[0] == "enumix"], []))
        elif language == "text":
            found[-1].printed.append(text)
    return found


def shows(output, printed):
    """Whether the output has these words in this order. Line breaks and Monte Carlo error play no part."""
    words = WORD.findall(output.replace("\\", "/"))
    for part in printed.split("..."):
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
