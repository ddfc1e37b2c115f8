"""From a data set to the model and the number of classes that it supports."""

from collections.abc import Iterable
from dataclasses import replace
from math import log

from enumix.data.sets import Data
from enumix.enumeration.recommendation import PLAIN, Caveat, recommend
from enumix.enumeration.results import Enumeration, Search, Tried
from enumix.enumeration.run import Fitter, Progress, enumerate_classes, fitting
from enumix.families import family_of, offering
from enumix.families.analysis import Analysis, MaximumLikelihood
from enumix.search import caveats
from enumix.search.rival import Rival, with_priors
from enumix.search.screen import Screen

CRITERION = "priced_deviance"
STARTS_BESIDE_DRAWS = 10  # for a fitted shape: its climbs are slow, and its chains give further starts


def search(
    data: Data,
    analysis: Analysis,
    classes: Iterable[int],
    seed: int = 0,
    cores: int = 1,
    progress: Progress | None = None,
    *,
    extend: bool = False,
    beside: bool = True,
) -> Enumeration:
    """Screen the rivals of the stated model, and fit the best. With `extend`, go on while the largest count wins.

    If a rival wins, the result is what asking for that model gives, and with `beside`, `stated` holds the stated
    one. An analysis that does not search is fitted alone.
    """
    counts = sorted(set(classes))
    if not analysis.searches or family_of(analysis) not in offering("rivals"):
        return enumerate_classes(data, analysis, counts, seed, cores, progress, extend=extend)
    with fitting(data, analysis, counts, seed, cores, progress) as fitter:
        unconditional = analysis.model_copy(update={"predictors": ()})
        screen = Screen(fitter, unconditional, counts, extend=extend)
        chosen, stated = screen.leader, None
        found = _in_full(fitter, screen, chosen, unconditional, counts, extend=extend)
        screen.learn(chosen, found.solutions.values())
        found = fitter.judged(found.analysis, found.solutions.values(), screen.rule)
        if chosen is not screen.stated and (beside or found.recommended is None):
            stated = _in_full(fitter, screen, screen.stated, unconditional, counts, extend=False)
            if found.recommended is None:
                chosen, found, stated = screen.stated, stated, None
        found = found if analysis.predictors else fitter.with_enough_draws(found)
        found = _explained(replace(found, stated=stated), screen, chosen)
        if analysis.predictors:
            found = _with_predictors(fitter, found, analysis)
        return fitter.tested(found)


def _in_full(
    fitter: Fitter, screen: Screen, rival: Rival, stated: Analysis, counts: list[int], *, extend: bool
) -> Enumeration:
    analysis = with_priors(rival.analysis, stated).for_one_data_set()
    changes: dict[str, object] = {"search": False}
    if rival.features and analysis.sampler and analysis.sampler.start:  # they are the stated model's parameters
        changes["sampler"] = analysis.sampler.model_copy(update={"start": {}})
    if rival.features and screen.rule.surcharge and analysis.sampler and analysis.maximum_likelihood is True:
        changes["maximum_likelihood"] = MaximumLikelihood(starts=STARTS_BESIDE_DRAWS)
    label = "Fitting the stated model" if rival is screen.stated else f"Fitting: {rival.name}"
    counts, rule = screen.counts if extend else counts, screen.rule if rival is screen.leader else PLAIN
    restarts = screen.restarts(rival) if rival.features or rule.surcharge else None
    return fitter.enumerated(analysis.model_copy(update=changes), counts, label, rule, restarts, extend=extend)


def _explained(found: Enumeration, screen: Screen, chosen: Rival) -> Enumeration:
    """With the table of the models tried, and a recommendation that takes them into account."""
    count, notes = found.recommendation.classes, list[Caveat]()
    if count is not None:
        screen.follow(chosen, count)
        if found.stated:
            notes += caveats.against_stated(chosen, count, found.stated.recommendation)
        notes += caveats.from_overlap(chosen, count) if screen.stated.analysis.search else []
        notes += [*caveats.from_held_models(screen, chosen, count), *caveats.from_close_models(screen, chosen, count)]
    rows = [
        Tried(
            model=rival.name,
            classes=classes,
            measure=rival.analysis.measure,
            criterion=CRITERION,
            value=screen.value(rival, classes),
            chosen=rival is chosen and classes == count,
            log_likelihood=top.log_likelihood,
            parameters=top.model.free_parameters,
            bic=-2 * top.log_likelihood + top.model.free_parameters * log(found.data.persons),
            eligible=not rival.obstacle and rival.is_sound(classes) and screen.rule.allows(classes),
        )
        for rival in screen.rivals
        for classes, top in rival.maxima.items()
        if classes in screen.counts or classes in found.solutions
    ]
    candidates = (each.candidate() for each in found.solutions.values())
    advice = recommend(candidates, found.recommendation.rule, chosen.phrase, notes)
    return replace(found, recommendation=advice, search=Search(chosen.name, screen.stated.name, tuple(rows)))


def _with_predictors(fitter: Fitter, found: Enumeration, analysis: Analysis) -> Enumeration:
    """Every count refitted with the predictors. The answer stays, since their direct effects can make classes."""

    def refitted(each: Enumeration) -> Enumeration:
        given = each.analysis.model_copy(update={"predictors": analysis.predictors})
        best = each.recommendation.classes or 1
        restarts = {count: int(count == best + 1) for count in each.solutions if count > best}
        again = fitter.enumerated(given, each.solutions, "Adding the predictors", restarts=restarts)
        return replace(each, analysis=given, solutions=again.solutions)

    advice, given = found.recommendation, refitted(found)
    solutions = fitter.with_enough_draws(given, advice.classes).solutions
    notes = ["The model and the number of classes were chosen without the predictors, which were then added."]
    for count, solution in solutions.items():
        shifts = tuple(caveats.shift_flags(found.solutions[count], solution))
        solutions[count] = replace(solution, flags=(*solution.flags, *shifts))
        notes += [flag.message for flag in shifts if count == advice.classes]
    if advice.classes and solutions[advice.classes].failure:
        advice, notes = recommend((each.candidate() for each in solutions.values()), advice.rule), []
    advice = advice._replace(sentences=(*advice.sentences, *notes))
    return replace(given, solutions=solutions, recommendation=advice, stated=found.stated and refitted(found.stated))
