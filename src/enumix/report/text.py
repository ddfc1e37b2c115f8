"""Numbers in words and figures, and users' text made safe for the formats that would otherwise interpret it."""

import math
import re

MINUS = "\N{MINUS SIGN}"
ABSENT = "\N{EN DASH}"
DELTA = "\N{GREEK CAPITAL LETTER DELTA}"

_CONTROL = re.compile("[\x00-\x1f\x7f\ufffe\uffff]")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # a row that begins with [ or * would be read as an argument of the line break before it
        "]": "{]}",
        "*": "{*}",
        MINUS: "$-$",
        ABSENT: r"\textendash{}",
        "\N{MULTIPLICATION SIGN}": r"$\times$",
        "\N{PLUS-MINUS SIGN}": r"$\pm$",
        "\N{LESS-THAN OR EQUAL TO}": r"$\le$",
        "\N{GREATER-THAN OR EQUAL TO}": r"$\ge$",
        DELTA: r"$\Delta$",
    }
)


def printable(text: str) -> str:
    """One line, without the control characters that XML forbids."""
    return _CONTROL.sub(" ", text)


def latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", printable(text).translate(_LATEX))  # two hyphens would become a dash


def sentence_case(text: str) -> str:
    """With a capital, unless the first word is a symbol, as in `t residuals`."""
    return text if text[1:2] == " " and text[0] != "a" else text[:1].upper() + text[1:]


def shorten(text: str, width: int) -> str:
    """A label of at most `width` characters. The middle goes, because names in a series differ at their ends."""
    text = printable(text)
    tail = width // 3
    return text if len(text) <= width else f"{text[: width - tail - 1]}\N{HORIZONTAL ELLIPSIS}{text[-tail:]}"


def number(value: float | None, decimals: int = 2) -> str:
    """With a true minus sign, a dash for a missing value, and an exponent where fixed decimals would not do."""
    if value is None or math.isnan(value):
        return ABSENT
    text = f"{value:z.{decimals}f}" if abs(value) < 1e9 and decimals <= 6 else f"{value:z.2e}"
    return text.replace("-", MINUS)


def interval(lower: float, upper: float, decimals: int = 2) -> str:
    return f"[{number(lower, decimals)}, {number(upper, decimals)}]"


def with_error(value: float, se: float) -> str:
    """`12.3 (4.5)`, or the value alone where it has no error."""
    decimals = int(se < 20)
    return f"{number(value, decimals)} ({number(se, decimals)})" if se > 0 else number(value, 0)


def p_value(value: float, decimals: int = 3, *, least: float = 0.001, sign: bool = False) -> str:
    """`0.042` or `< 0.001`. With `sign`, the first is `= 0.042`."""
    return f"< {least:g}" if value < least else "= " * sign + number(value, decimals)


def decimals_for(uncertainty: float) -> int:
    """The decimals that show two digits of a standard error."""
    return max(0, 1 - math.floor(math.log10(uncertainty))) if 0 < uncertainty < math.inf else 2


def odds(log_odds: float, lower: float, upper: float) -> tuple[str, str]:
    """An odds ratio and its interval, from their logarithms, with enough decimals for a predictor in small units."""
    ratio, low, high = (math.exp(min(value, 700)) for value in (log_odds, lower, upper))
    decimals = min(6, max(2, decimals_for(high - low)))
    return number(ratio, decimals), interval(low, high, decimals)


def percent(share: float, decimals: int = 0) -> str:
    return ABSENT if math.isnan(share) else f"{number(100 * share, decimals)}%"


def counted(count: int, one: str, many: str = "") -> str:
    """`1 class`, `3 classes`, `1,200 persons`."""
    return f"{count:,} {one if count == 1 else many or one + ('es' if one.endswith('s') else 's')}"
