"""A results section that can go into a paper. It leaves out no failed check, and gives the worst diagnostics."""

from math import inf, isnan

import numpy as np

from enumix.data.sets import Panel
from enumix.enumeration.frames import scale_name
from enumix.enumeration.recommendation import DOUBTFUL
from enumix.enumeration.results import Enumeration, Solution
from enumix.errors import listing
from enumix.report.fit import design
from enumix.report.fit.search import nearest_rival_in_words
from enumix.report.fit.view import View
from enumix.report.sensitivity_findings import Findings
from enumix.report.text import counted, interval, number, odds, p_value, percent

MOST_PARAMETERS = 4  # by which the text describes each class
MOST_EFFECTS = 8
DOUBTS = {
    "not_identified": "was not identified",
    "unconverged": "did not converge",
    "empty_class": "had an all but empty class",
    "tiny_class": "had a tiny class",
    "twin_classes": "had two indistinguishable classes",
    "vanishing_class": "had a class that was all but empty in some of the draws",
    "collapsed_class": "had a class that collapsed on tied values",
    "runaway_loading": "had a loading without bound",
    "unstable_classes": "had class parameters whose chains had not converged",
    "classes_shift": "had other classes once the predictors were added",
    "small_class": "had a class of under 5% of the persons",
    "rival_modes": "had further modes, which fitted worse",
    "divergences": "had divergent transitions",
    "singular_covariance": "had a nearly singular covariance matrix",
    "prior_conflict": "showed a conflict between the priors and the data",
    "maximum_not_replicated": "reached its highest likelihood from one start only",
}


def results(enumeration: Enumeration, view: View, findings: Findings | None) -> list[str]:
    """A paragraph each on the number of classes, the classes, their predictors, dropout, and the diagnostics."""
    data = enumeration.data
    paragraphs = [
        _number_of_classes(enumeration, view),
        _classes(view),
        _predictors(view),
        [design.dropout_in_words(view, data)] if isinstance(data, Panel) else [],
        [*_convergence(view), *_checks(view), findings.summary() if findings else ""],
    ]
    return [text for sentences in paragraphs if (text := " ".join(filter(None, sentences)))]


def _number_of_classes(enumeration: Enumeration, view: View) -> list[str]:
    advice, solutions = enumeration.recommendation, enumeration.solutions
    best, name = advice.classes, advice.criterion.upper()
    if best is None or advice.strength == "none":
        return [f"Only the {view.classes}-class model was fitted, so no numbers of classes were compared."]
    values = {count: each.marginal[advice.criterion] for count, each in solutions.items() if each.marginal}
    others = [f"{number(values[count], 1)} with {count}" for count in (best - 1, best + 1) if count in values]
    sentences = [
        f"The data favoured {'at least ' * advice.try_more}{counted(best, 'class')}, on {advice.strength} evidence "
        f"({name} = {number(values[best], 1)}{f', against {listing(others)}' * bool(others)})."
    ]
    if advice.close:
        sentences.append(f"They could not clearly tell that number from {' or '.join(map(str, advice.close))}.")
    for count in advice.passed_over:
        sentences.append(f"The {count}-class solution scored better but {_doubts(solutions[count], DOUBTFUL)}.")
    if values.get(best + 1, inf) < values[best] and best + 1 not in advice.passed_over:
        reason = _doubts(solutions[best + 1], DOUBTFUL) or "not by enough for the rule to accept it"
        sentences.append(f"The {best + 1}-class solution scored better but {reason}.")
    if advice.try_more:
        sentences.append("This was the largest number fitted, so a larger one cannot be ruled out.")
    bic = {count: each.marginal["bic"] for count, each in solutions.items() if "bic" in each.marginal}
    if advice.criterion != "bic" and len(bic) > 1:
        lowest = min(bic, key=bic.__getitem__)
        sentences.append(f"BIC was {'also ' * (lowest == best)}lowest with {counted(lowest, 'class')}.")
    if enumeration.stated and (stated := enumeration.stated.recommendation.classes):
        more = enumeration.stated.recommendation.try_more
        also = "also " * (stated == best and not more)
        sentences.append(
            f"The model first specified would {also}have suggested {'at least ' * more}{counted(stated, 'class')}."
        )
    if enumeration.search:
        sentences.append(nearest_rival_in_words(enumeration.search))
    if view.classes != best:
        sentences.append(f"We report the {view.classes}-class solution instead, because [give your reasons].")
    return sentences


def _doubts(solution: Solution, among: frozenset[str]) -> str:
    kinds = dict.fromkeys(flag.kind for flag in solution.flags if flag.kind in among)
    if "empty_class" in kinds:
        kinds.pop("vanishing_class", None)
    return listing(DOUBTS.get(kind, f"was flagged for {kind.replace('_', ' ')}") for kind in kinds)


def _classes(view: View) -> list[str]:
    estimates, table, sentences = view.estimates, view.classification, []
    spread = "Brackets hold 95% credible intervals." if view.solution.fit else "Brackets hold 95% confidence intervals."
    shown = view.telling(MOST_PARAMETERS)
    for index, name in enumerate(view.names):
        parts = []
        for parameter in shown:
            at, decimals = (index, view.column[parameter]), view.decimals(parameter)
            ends = "" if isnan(estimates.lower[at]) else interval(estimates.lower[at], estimates.upper[at], decimals)
            parts.append(f"{view.in_prose(parameter)} = {number(estimates.estimate[at], decimals)} {ends}".strip())
        size = f"{percent(view.shares[index])} of the persons (n = {table.assigned[index]:,.0f} by most likely class)"
        subject = f"{f'The class “{name}”' if view.given_names else name} held {size}, with"
        sentences.append(f"{subject if view.classes > 1 else 'The estimates were'} {listing(parts)}.")
    scale = scale_name(view.model.analysis)
    sentences += [f"These estimates are on the {scale} scale."] * (scale != "original") + [spread]
    if view.classes > 1:
        certainty = np.diag(table.table)[table.assigned > 0]
        span = " to ".join(dict.fromkeys(map(number, (certainty.min(), certainty.max()))))
        sentences.append(
            f"Entropy was {number(table.entropy)}, and the mean probability of a person's most likely class was "
            f"{span} over the classes."
        )
    return sentences


def _predictors(view: View) -> list[str]:
    if not view.logits:
        return []
    estimates, names, clear = view.estimates, view.names_in_prose, []
    for term, column in view.logits.items():
        for index in range(1, view.classes):
            lower, upper = estimates.lower[index, column], estimates.upper[index, column]
            if lower > 0 or upper < 0:
                ratio, ends = odds(estimates.estimate[index, column], lower, upper)
                clear.append(f"{term} in {names[index]} ({ratio} {ends})")
    if not clear:
        return ["No predictor's odds ratio had a 95% interval that excluded 1."]
    return [
        f"Relative to {names[0]}, the odds ratios whose 95% intervals excluded 1 were those of "
        f"{listing(clear, MOST_EFFECTS)}."
    ]


def _convergence(view: View) -> list[str]:
    fit, sentences = view.solution.fit, []
    if fit:
        (rhat, slowest), (ess, fewest) = view.worst_rhat, view.worst_ess
        sentences.append(
            f"The chains of the {view.classes}-class model {'converged' if fit.converged else 'did not converge'} on "
            f"quantities that ignore class labels (R-hat at most {number(fit.rhat, 3)}). Over its parameters, the "
            f"largest R-hat was {number(rhat, 3)} ({view.in_prose(slowest)}) and the smallest effective sample size "
            f"{ess:,.0f} ({view.in_prose(fewest)})."
        )
    if doubts := _doubts(view.solution, DOUBTFUL.union(DOUBTS) - {"unconverged"}):
        sentences.append(f"This solution {doubts}.")
    for flag in view.solution.flags:
        if flag.kind == "high_pareto_k":
            sentences.append(f"The Pareto diagnostic marked {counted(len(flag.ids), 'person')} as highly influential.")
    return sentences


def _checks(view: View) -> list[str]:
    checks, kind = view.solution.checks, "posterior " * bool(view.solution.fit) + "predictive check"
    failed = [
        f"{check.name.replace('_', ' ')} (p {p_value(check.p_value, 2, least=1 / len(check.replicated), sign=True)})"
        for check in checks
        if check.rejected
    ]
    if failed:
        return [f"Of {counted(len(checks), kind)}, {len(failed)} showed misfit: {listing(failed)}."]
    if checks:
        names = listing(check.name.replace("_", " ") for check in checks)
        least = number(min(check.p_value for check in checks))
        return [f"No {kind} showed misfit ({names}; smallest p = {least})."]
    return []
