"""How each criterion is drawn. It looks the same in every study, and differs from the others in grey too."""

from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

from enumix.report.style import MUTED, colour


class Mark(NamedTuple):
    colour: str
    hatch: str  # of a bar
    marker: str  # on a line
    dashes: str


MARKS = {
    "dic": Mark(colour(0), "/////", "s", "--"),
    "dic_var": Mark(colour(1), "\\\\\\\\\\", "D", ":"),
    "waic": Mark(colour(2), "....", "^", "-."),
    "loo_is": Mark(colour(3), "xxxxx", "v", ":"),
    "loo": Mark(colour(4), "", "o", "-"),
    "aic": Mark(colour(5), "-----", "<", "--"),
    "bic": Mark(colour(6), "", "P", "-"),
    "sabic": Mark(colour(7), "+++++", ">", "-."),
    "caic": Mark(colour(8), "///", "X", ":"),
    "icl_bic": Mark(colour(9), "ooo", "p", "--"),
    "lmr": Mark(colour(10), "\\\\\\", "d", "-."),
    "bootstrap_lrt": Mark(colour(11), "xxx", "h", "--"),
    "bootstrap_loo": Mark("#661100", "..", "H", ":"),
    "recommended": Mark(MUTED, "--", "*", "-"),
}
PLUGIN_MARKS = (
    Mark("#000000", "**", "x", "--"),
    Mark("#ee3377", "OO", "+", "-"),
    Mark("#8c6d31", "//..", "1", "-."),
    Mark("#6699cc", "\\\\..", "2", ":"),
    Mark("#cc3311", "++", "3", "-"),
    Mark("#004949", "xx..", "4", "--"),
)


def marks(criteria: Sequence[str]) -> dict[str, Mark]:
    """A plugin's criterion takes the mark that its name hashes to or, if another has that one, the next."""
    found = dict(MARKS)
    for name in sorted({*criteria} - {*MARKS}):
        first = crc32(name.encode()) % len(PLUGIN_MARKS)
        choices = (*PLUGIN_MARKS[first:], *PLUGIN_MARKS[:first])
        found[name] = next((mark for mark in choices if mark not in found.values()), choices[0])
    return found
