"""The solution that a user has chosen to write up."""

from typing import NamedTuple

from enumix.enumeration.comparison import Compared


class Choice(NamedTuple):
    classes: int
    names: tuple[str, ...] = ()  # one for each class, or none
    beside: tuple[Compared, ...] = ()  # this fit, and then the other models that the user tried
