"""A methods section to adapt for a paper: what the GRoLTS checklist asks for, as far as the fit knows it."""

from math import isnan

from enumix.enumeration.results import Enumeration
from enumix.errors import listing
from enumix.posterior.criteria import labels, selecting
from enumix.report.fit.view import View
from enumix.report.page import software_versions
from enumix.report.sensitivity import Findings
from enumix.report.text import counted, number, percent
from enumix.settings import to_yaml

ENGINES = {"gibbs": "Gibbs sampling", "pymc": "the No-U-Turn sampler in PyMC"}


def methods(enumeration: Enumeration, view: View, findings: Findings | None) -> list[str]:
    """Paragraphs on the data and model, on estimation, and on the choice."""
    return [
        f"{view.display.data_in_words()} {view.display.model_in_words()}",
        " ".join(_estimation(enumeration, view)),
        " ".join(_selection(enumeration, view, findings)),
    ]


def settings(enumeration: Enumeration, view: View | None) -> dict[str, str]:
    """By heading, in YAML: the analysis, as a file for `--analysis`, and the numbers that its priors came to."""
    found = {"The analysis": enumeration.analysis.plain()}
    if view and view.solution.fit:
        found[f"The priors of the {view.classes}-class model"] = view.model.priors
    return {heading: to_yaml(values) for heading, values in found.items()}


def _estimation(enumeration: Enumeration, view: View) -> list[str]:
    fit, peak, analysis = view.solution.fit, view.solution.maximum, enumeration.analysis
    counts = [count for count, solution in enumeration.solutions.items() if not solution.failure]
    models = f"Models with {listing(counts, 20)} classes were" if len(counts) > 1 else f"A {counts[0]}-class model was"
    how = ENGINES[analysis.engine] if fit else "maximum likelihood"
    version = software_versions()["enumix"]
    sentences = [f"{models} fitted by {how} with enumix {version} (seed {enumeration.seed})."]
    if failed := [count for count in enumeration.solutions if count not in counts]:
        sentences.append(f"No model with {listing(failed, 20).replace(' and ', ' or ')} classes could be fitted.")
    if fit:
        priors = "; ".join(f"{subject}, {prior}" for subject, prior in view.display.priors_in_words().items())
        chains, draws = fit.theta.shape[:2]
        thinning = f", one in every {fit.thin} iterations," * (fit.thin > 1)
        labelling = (
            "were relabelled to undo label switching" if view.model.exchangeable else "took labels from the priors"
        )
        sentences += [
            f"The priors were: {priors}. {view.display.priors_origin()}".strip(),
            f"For the {view.classes}-class model, {counted(chains, 'chain')} kept {draws:,} draws"
            f"{' each' * (chains > 1)}{thinning} after {fit.warmup:,} warm-up iterations"
            + f", and the draws {labelling}" * (view.classes > 1)
            + ".",
            f"Sampling {'converged' if fit.converged else 'did not converge'}, judged on quantities that ignore class "
            f"labels (largest R-hat {number(fit.rhat, 3)}, at least {fit.ess:,.0f} effective draws).",
        ]
    if peak:
        sentences.append(
            f"The likelihood was {'also ' * bool(fit)}maximised by EM from {counted(peak.starts, 'start')}; the best "
            f"log-likelihood, {number(peak.log_likelihood, 3)}, was reached {counted(peak.replicated, 'time')}."
        )
    return sentences


def _selection(enumeration: Enumeration, view: View, findings: Findings | None) -> list[str]:
    advice, sentences = enumeration.recommendation, []
    if advice.strength != "none":
        criterion = labels()[advice.criterion]
        spelled = (
            "Pareto-smoothed leave-one-person-out cross-validation (LOO)" if advice.criterion == "loo" else criterion
        )
        sentences.append(
            f"The number of classes was chosen by {spelled} on the marginal likelihood. Each further class had to "
            f"lower it by at least {advice.margin:.1f} points, and we passed over solutions that were not identified, "
            "had not converged, or had empty, tiny or indistinguishable classes."
        )
        if others := [
            labels()[name] for name in selecting() if name in view.solution.marginal and name != advice.criterion
        ]:
            sentences.append(f"{listing(others)} were computed too.")
    if tested := sorted({test.classes for test in enumeration.tests if not isnan(test.p_value)}):
        pairs = listing((f"{count} against {count + 1}" for count in tested), 20)
        sentences.append(
            f"A parametric bootstrap of up to {enumeration.analysis.bootstrap:,} data sets tested {pairs} classes; "
            "it had no part in the choice."
        )
    sentences += advice.sentences
    if view.classes > 1:
        sizes = listing((f"{size:,.0f}" for size in view.classification.assigned), 20)
        sentences.append(
            f"The classes' estimated shares were {listing(map(percent, view.shares), 20)} ({sizes} "
            f"persons by most likely class), and the entropy was {number(view.classification.entropy)}."
        )
    if findings:
        sentences.append(findings.summary())
    return sentences
