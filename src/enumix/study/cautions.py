"""What a study's design cannot show, whatever its results. A run says so before it starts, and the report again."""

from collections.abc import Callable, Iterator

from enumix.errors import listing
from enumix.study.design import Condition, Study


def design_cautions(study: Study) -> Iterator[str]:
    known = [(each, each.true_classes) for each in study.conditions if each.true_classes is not None]

    def where(holds: Callable[[Condition, int], bool]) -> str:
        names = [each.name for each, truth in known if holds(each, truth)]
        if len(names) == len(study.conditions):
            return "The"
        return f"In {listing(names, 4)}, the" if names else ""

    if start := where(lambda each, truth: len(each.classes) > 1 and truth == each.classes[-1]):
        yield (
            f"{start} true count is the largest one fitted, so no criterion can choose too many classes, and one that "
            "tends to will look better than it is. Add a larger count to `classes`."
        )
    if start := where(lambda each, truth: len(each.classes) > 1 and truth == each.classes[0] > 1):
        yield f"{start} true count is the smallest one fitted, so no criterion can choose too few classes."
    if start := where(lambda each, truth: truth not in each.classes):
        yield f"{start} true count is not fitted, so no choice can be right and no recovery is measured."
