"""The order of answers that are words: the usual rating scales, and answers that begin with a number."""

import re
from collections.abc import Sequence

from enumix.data.names import folded

# Each scale's steps, lowest first. A bar parts words that take the same place.
LADDERS = (
    "never, almost never|hardly ever|very rarely, rarely|seldom, occasionally|once in a while, sometimes, fairly often,"
    " often|frequently, very often|very frequently|usually|most of the time, almost always|nearly always, always",
    "none of the time, a little of the time, some of the time, a good bit of the time, most of the time,"
    " all of the time",
    "not at all, several days, more than half the days|over half the days, nearly every day",
    "never, yearly, less than monthly, monthly, weekly, daily or almost daily, daily",
    "not at all, very little, a little|a little bit|slightly, somewhat, moderately, quite a bit|quite a lot,"
    " much|a lot|very, very much|a great deal, extremely|completely",
    "none|absent, minimal, mild, moderate, moderately severe, severe, very severe|extreme",
    "none, very low, low, medium|middle|moderate|average, high, very high",
    "very poor|very bad, poor|bad, fair|average, good, very good, excellent",
    "not true, somewhat true|sometimes true, certainly true|very true|often true",
)
SCALES: list[dict[str, float]] = [
    {word.strip(): rank for rank, step in enumerate(ladder.split(",")) for word in step.split("|")}
    for ladder in LADDERS
]
POLES = {"agree": "disagree", "satisfied": "dissatisfied", "likely": "unlikely", "important": "unimportant"}
STRENGTHS = {"slightly": 1, "a little": 1, "somewhat": 2, "tend to": 2, "moderately": 3, "mostly": 3, "": 4}
STRENGTHS |= {"strongly": 5, "very": 5, "very strongly": 6, "extremely": 6, "completely": 6, "totally": 6}
SCALES += [
    dict.fromkeys(("neutral", "neither", "undecided", f"neither {high} nor {low}", f"neither {low} nor {high}"), 0.0)
    | {
        phrase.strip(): sign * strength
        for sign, pole in ((-1, low), (1, high))
        for adverb, strength in STRENGTHS.items()
        for phrase in (f"{adverb} {pole}", f"{pole} {adverb}")
    }
    for high, low in POLES.items()
]
NUMBERED = re.compile(
    r"(?P<below><|under |less than )?(?P<above>>|over |more than )? ?\(?(?P<number>-?\d+(\.\d+)?)(?!,?\d)"
)


def in_order(answers: Sequence[str]) -> list[str] | None:
    """The answers from lowest to highest, or None if they are not the steps of one scale."""
    keys = [folded(answer.replace("_", " ")).rstrip(".") for answer in answers]
    for scale in (*SCALES, _numbered(keys)):
        ranks = [scale[key] for key in keys if key in scale]
        if len(set(ranks)) == len(keys):
            return [answer for _, answer in sorted(zip(ranks, answers, strict=True))]
    return None


def _numbered(keys: list[str]) -> dict[str, float]:
    """For `1 = poor`, `2-3 times`, `over 4` and their like, with `none` below them all."""
    found = {key: match for key in keys if (match := NUMBERED.match(key))}
    ranks = {key: float(m["number"]) + 1e-6 * (bool(m["above"]) - bool(m["below"])) for key, m in found.items()}
    return ranks | dict.fromkeys(("none", "never"), -float("inf"))
