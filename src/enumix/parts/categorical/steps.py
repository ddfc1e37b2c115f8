"""The two steps that sampling and climbing share: each class's log density, and its members' counts of each answer.

Answers are numbered. A whole answer to a joint item has the number of its column of `theta`. After those come partial
answers, which leave out some members of a set and so agree with several columns, and last the missing answer.

Joint items form groups. The log probability of each combination of answers to a group is computed once, so a point
costs one look-up per group rather than one per item, and counts are gathered by combination in the same way.
"""

from typing import NamedTuple

from enumix.numerics.arrays import Array
from enumix.numerics.functions import log, maximum
from enumix.numerics.jit import step
from enumix.numerics.lanes import WIDTH, Lanes, as_lanes, lane_zeros
from enumix.parts.categorical.rows import TOGETHER, clear_rows, columns_of, gather, scatter, set_columns
from enumix.priors.dirichlet import LEAST

BATCH = 256  # places, whose sums stay in the fastest cache


class Layout(NamedTuple):
    codes: Array  # (groups, places) uint32 the combination in each group
    combinations: Array  # (longest group, combinations) uint32 their answers
    partial: Array  # as in `Patterns`
    spans: Array  # (joint items, 2) the first column of each, and the one after its last


class Work(NamedTuple):
    chances: Array  # (classes, answers) their probabilities
    counts: Array  # (classes, answers) their logarithms at first, and later how many members gave each
    by_answer: Array  # (answers, 4): for four classes at a time, log probabilities or counts
    by_combination: Array  # (combinations, 4)
    by_place: Array  # (BATCH, 4)


def new_work(layout: Layout, answers: int, classes: int) -> Work:
    chances, counts = lane_zeros(2, classes, -(-answers // WIDTH)).reshape(2, classes, -1)
    chances[:, answers - 1] = 1.0
    rows = answers + layout.combinations.shape[1]
    room = lane_zeros((rows + BATCH) * TOGETHER // WIDTH + 1).reshape(-1, TOGETHER)
    return Work(chances, counts, room[:answers], room[answers:rows], room[rows : rows + BATCH])


@step
def set_chances(theta: Lanes, partial: Array, chances: Lanes) -> None:
    """One class's probability of each answer but the missing one, in scalars or lanes."""
    for column in range(len(theta)):
        chances[column] = theta[column]
    for entry in range(len(partial)):
        chances[partial[entry, 0]] = 0.0
    for entry in range(len(partial)):
        chances[partial[entry, 0]] += theta[partial[entry, 1]]


@step
def add_log_density(theta: Array, layout: Layout, work: Work, density: Array) -> None:
    classes, places = density.shape
    for lowest in range(0, classes, TOGETHER):
        together = min(TOGETHER, classes - lowest)
        for k in range(together):
            chances, logs = work.chances[lowest + k], work.counts[lowest + k]
            set_chances(theta[lowest + k], layout.partial, chances)
            for block in range(len(logs) // WIDTH):
                as_lanes(logs)[block] = log(maximum(as_lanes(chances)[block], LEAST))
            for answer in range(len(work.by_answer)):
                work.by_answer[answer, k] = logs[answer]
        gather(work.by_answer, layout.combinations, 0, work.by_combination)
        for first in range(0, places, BATCH):
            sums = work.by_place[: places - first]
            gather(work.by_combination, layout.codes, first, sums)
            for block in range(len(sums) // WIDTH):
                columns = columns_of(sums, block)
                for k in range(TOGETHER):
                    if k < together:
                        as_lanes(density[lowest + k])[first // WIDTH + block] += columns[k]


@step
def _four_classes(members: Array, lowest: int, block: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The last class stands in for any beyond it."""
    last = len(members) - 1
    return (
        as_lanes(members[lowest])[block],
        as_lanes(members[min(lowest + 1, last)])[block],
        as_lanes(members[min(lowest + 2, last)])[block],
        as_lanes(members[min(lowest + 3, last)])[block],
    )


@step
def count_answers(members: Array, layout: Layout, work: Work) -> None:
    """Set `work.counts`."""
    classes, places = members.shape
    for lowest in range(0, classes, TOGETHER):
        together = min(TOGETHER, classes - lowest)
        clear_rows(work.by_combination)
        clear_rows(work.by_answer)
        for first in range(0, places, BATCH):
            persons = work.by_place[: places - first]
            for block in range(len(persons) // WIDTH):
                set_columns(persons, block, _four_classes(members, lowest, first // WIDTH + block))
            scatter(work.by_combination, layout.codes, first, persons)
        scatter(work.by_answer, layout.combinations, 0, work.by_combination)
        for k in range(together):
            for answer in range(len(work.by_answer)):
                work.counts[lowest + k, answer] = work.by_answer[answer, k]
