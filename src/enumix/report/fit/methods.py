"""A method section that can go into a paper: what was analysed, how it was estimated, and how the count was chosen."""

from math import isnan

from enumix.data.sets import Panel, Profiles
from enumix.enumeration.results import Enumeration
from enumix.errors import listing
from enumix.report.fit import design
from enumix.report.fit.search import search_in_words
from enumix.report.fit.view import View
from enumix.report.page import software_versions
from enumix.report.text import counted
from enumix.settings import to_yaml

ENGINES = {"gibbs": "Gibbs sampling", "pymc": "the No-U-Turn sampler (Hoffman & Gelman, 2014) in PyMC"}
LONGEST_PRIOR = 50  # characters: a longer statement is left to the table of priors


def method(enumeration: Enumeration, view: View) -> list[str]:
    """A paragraph each on the data, the model, its rivals, its estimation and the rule for choosing."""
    data = enumeration.data
    paragraphs = [
        [view.display.data_in_words(), design.times_in_words(data) if isinstance(data, Panel) else ""],
        _model(enumeration, view),
        [search_in_words(enumeration.search)] if enumeration.search else [],
        _estimation(enumeration, view),
        _selection(enumeration, view),
    ]
    return [text for sentences in paragraphs if (text := " ".join(filter(None, sentences)))]


def settings(enumeration: Enumeration, view: View | None) -> dict[str, str]:
    """By heading, in YAML: the analysis, as a file for `--analysis`, and the numbers that its priors came to."""
    found = {"The analysis": (enumeration.stated or enumeration).analysis.plain()}
    if enumeration.stated:
        found["The recommended model"] = enumeration.analysis.plain()
    if view and view.solution.fit:
        found[f"The priors of the {view.classes}-class model"] = view.model.priors
    return {heading: to_yaml(values) for heading, values in found.items()}


def _model(enumeration: Enumeration, view: View) -> list[str]:
    data, predictors = enumeration.data, enumeration.analysis.predictors
    kind = "latent profile", "Gibson, 1959"
    if isinstance(data, Panel):
        varying = getattr(enumeration.analysis, "random_effects", None)
        kind = ("growth mixture", "Muthén & Shedden, 1999") if varying else ("latent class growth", "Nagin, 1999")
    elif getattr(enumeration.analysis, "trait", False):
        kind = "factor mixture", "Lubke & Muthén, 2005"
    elif not isinstance(data, Profiles):
        kind = "latent class", "Goodman, 1974"
    counts = [count for count, solution in enumeration.solutions.items() if not solution.failure]
    models = f"{kind[0]} models" if len(counts) > 1 else f"a {kind[0]} model"
    numbers = f"{counts[0]} to {counts[-1]}" if 2 < len(counts) == counts[-1] - counts[0] + 1 else listing(counts, 20)
    sentences = [f"We fitted {models} ({kind[1]}) with {numbers} {'class' if counts == [1] else 'classes'}."]
    if failed := [count for count in enumeration.solutions if count not in counts]:
        sentences.append(f"No model with {listing(failed, 20).replace(' and ', ' or ')} classes could be fitted.")
    sentences.append(view.display.model_in_words())
    if predictors:
        sentences.append(
            f"Class membership was regressed on {listing(predictors, 20)} by a multinomial logit, estimated together "
            "with the classes."
            + " The model and the number of classes were first chosen without them."
            * bool(enumeration.search)
        )
    return sentences


def _estimation(enumeration: Enumeration, view: View) -> list[str]:
    fit, peak = view.solution.fit, view.solution.maximum
    how = ENGINES[enumeration.analysis.engine] if fit else "maximum likelihood"
    sentences = [f"Estimation was by {how}, with enumix {software_versions()['enumix']} (seed {enumeration.seed})."]
    if fit:
        chains, draws = fit.theta.shape[:2]
        thinning = f", one in every {fit.thin} iterations," * (fit.thin > 1)
        labelling = "took labels from the priors"
        if view.model.exchangeable:
            labelling = "were relabelled to undo label switching (Stephens, 2000)"
        sentences += [
            _priors(view),
            view.display.priors_origin(),
            f"For the {view.classes}-class model, {counted(chains, 'chain')} kept {draws:,} draws"
            f"{' each' * (chains > 1)}{thinning} after {fit.warmup:,} warm-up iterations"
            + f", and the draws {labelling}" * (view.classes > 1)
            + ".",
            "Convergence was judged by R-hat and the effective sample size (Vehtari et al., 2021), and fit by "
            "posterior predictive checks (Gelman et al., 1996).",
        ]
    if peak:
        sentences.append(
            f"The likelihood was {'also ' * bool(fit)}maximised from "
            f"{counted(peak.starts, 'start')}, of which {peak.replicated} reached the highest value."
        )
    if view.solution.checks and not fit:
        sentences.append("Fit was checked against data sets simulated from the estimates.")
    return sentences


def _priors(view: View) -> str:
    """Each prior by its kind, with its numbers if they are few."""
    priors = view.priors
    short = {
        subject: words if len(words) <= LONGEST_PRIOR and "(" not in words else words.split(" with ")[0].rstrip(",")
        for subject, words in priors.items()
    }
    parts = "; ".join(f"for the {subject}, {words}" for subject, words in short.items())
    parts = parts.replace("Huang and Wand's", "Huang and Wand's (2013)")
    return f"The priors were: {parts}." + " The table of priors gives their numbers." * (short != priors)


def _selection(enumeration: Enumeration, view: View) -> list[str]:
    advice, sentences = enumeration.recommendation, []
    if advice.strength != "none":
        criterion = "the Bayesian information criterion (BIC; Schwarz, 1978)"
        if advice.criterion == "loo":
            criterion = (
                "Pareto-smoothed leave-one-person-out cross-validation (LOO; Vehtari et al., 2017) on the marginal "
                "likelihood (Merkle et al., 2019)"
            )
        sentences.append(
            f"The numbers of classes were compared by {criterion}. Each further class had to lower it by at least "
            f"{advice.margin:.1f} points, and we passed over solutions that were not identified, had not converged, "
            "or had empty, tiny or indistinguishable classes."
        )
    if tested := sorted({test.classes for test in enumeration.tests if not isnan(test.p_value)}):
        pairs = listing((f"{count} against {count + 1}" for count in tested), 20)
        sentences.append(
            f"A parametric bootstrap (McLachlan, 1987) of up to {enumeration.analysis.bootstrap:,} data sets tested "
            f"{pairs} classes; it had no part in that rule."
        )
    return sentences
