"""Drawing answers, for persons or for crowds of them."""

from dataclasses import replace

import numpy as np

from enumix.data.sets import Responses
from enumix.mixture.points import distinct_rows
from enumix.numerics.arrays import Array
from enumix.parts.categorical.items import Items


def draw_answers(items: Items, theta: Array, classes: Array, rng: np.random.Generator) -> Array:
    """(persons, items): the answers of persons in `classes`."""
    answers = np.empty((len(items.names), len(classes)), dtype=np.int16)
    for joint in items.joint:
        position, drawn = rng.random(len(classes)), np.zeros(len(classes), dtype=np.int16)
        for passed in np.cumsum(theta[:, joint.columns], axis=1).T[:-1]:
            drawn += position >= passed[classes]
        answers[list(joint.members)] = np.unravel_index(drawn, joint.shape) if len(joint.shape) > 1 else drawn
    return np.ascontiguousarray(answers.T)


def pooled(data: Responses, classes: Array) -> tuple[Responses, Array]:
    """One row for all who have the same class, the same gaps and the same other variables, and its class."""
    others = [np.unique(column, return_inverse=True)[1] for column in data.values.T]
    first, crowd = distinct_rows(np.column_stack([classes, data.answers < 0, *others]))
    return replace(data.select(first), counts=np.bincount(crowd, data.counts).astype(np.int64)), classes[first]


def divide_crowds(
    items: Items, theta: Array, data: Responses, classes: Array, rng: np.random.Generator
) -> tuple[Responses, Array]:
    """Each row's persons, divided by their new answers to one joint item after another, and the new rows' classes."""
    rows, counts, answers = np.arange(len(classes)), data.counts, data.answers
    for joint in items.joint:
        chances = theta[:, joint.columns] / theta[:, joint.columns].sum(axis=1, keepdims=True)
        asked = (answers[:, joint.members] >= 0).any(axis=1, keepdims=True)
        divided = rng.multinomial(counts, np.where(asked, chances[classes[rows]], np.eye(1, chances.shape[1])))
        source, drawn = np.nonzero(divided)
        rows, counts, answers = rows[source], divided[source, drawn], answers[source]
        new = np.transpose(np.unravel_index(drawn, joint.shape))
        answers[:, joint.members] = np.where(answers[:, joint.members] < 0, -1, new)
    return replace(data.select(rows), answers=answers, counts=counts), classes[rows]
