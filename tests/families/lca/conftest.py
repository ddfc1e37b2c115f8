import numpy as np
import pytest

from enumix.data.sets import Responses
from enumix.families import FAMILIES

LCA = FAMILIES["lca"]


def _responses(answers, sizes, counts=None):
    answers = np.array(answers, dtype=np.int16)
    counts = np.ones(len(answers), dtype=np.int64) if counts is None else np.array(counts)
    items = tuple(f"u{number + 1}" for number in range(len(sizes)))
    categories = tuple(tuple(map(str, range(size))) for size in sizes)
    return Responses(np.arange(len(answers)).astype(str), answers, counts, items, categories)


@pytest.fixture
def model_of():
    """A model of a table of answers."""

    def build(answers, sizes, classes, priors=None, counts=None, **keys):
        analysis = LCA.analysis.parse({"priors": priors or {}} | keys)
        return LCA.model(_responses(answers, sizes, counts), analysis, classes)

    return build
