"""Independent random streams from one seed, named by their purpose so that switching one step on moves no other."""

from enum import IntEnum

import numpy as np


class Purpose(IntEnum):
    """The numbers are part of every result: never change one."""

    COUNT = 1
    CHAIN = 2
    START = 3
    CONDITIONAL = 4
    MAXIMUM = 5
    CHECK = 6
    BOOTSTRAP = 7
    SCREEN = 9


def generator(seed: int, purpose: Purpose, *numbers: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(purpose, *numbers)))


def child_seed(seed: int, purpose: Purpose, *numbers: int) -> int:
    """A seed small enough to survive a spreadsheet or JSON."""
    return int(generator(seed, purpose, *numbers).integers(2**48))
