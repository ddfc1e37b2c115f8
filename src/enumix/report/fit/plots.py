"""Which figures a report has."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from enumix.enumeration import frames
from enumix.enumeration.predictors import probability_curves
from enumix.enumeration.results import Enumeration
from enumix.families.display import REPLICATES
from enumix.families.growth.display import GrowthDisplay
from enumix.report import sensitivity_figures
from enumix.report.fit import classes, criteria, rivals, traces
from enumix.report.fit.view import View
from enumix.report.names import FIGURES
from enumix.report.predictors import predictors_figure
from enumix.report.sensitivity_findings import Findings
from enumix.report.text import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Plot(NamedTuple):
    """A figure that has not been drawn yet."""

    title: str
    note: str
    draw: Callable[[], "Figure"]


def plots(enumeration: Enumeration, view: View, findings: Findings | None) -> dict[str, Plot]:
    """The figures that apply to this solution, by name."""
    advice, display, sampled = enumeration.recommendation, view.display, view.solution.fit is not None
    solutions = enumeration.solutions
    views = [each for solution in solutions.values() if (each := View.of(solution))]
    found = {
        "classes": Plot(
            f"{display.profile_title} of the {view.classes}-class model",
            display.portrait_note(sampled),
            lambda: classes.classes_figure(view),
        ),
        "fit": Plot(
            "The data against data simulated from the fit",
            display.comparison_note(),
            lambda: classes.comparison_figure(view),
        ),
    }
    if pair := _chosen_and_stated(enumeration, view):
        found["models"] = Plot(
            "The chosen and the stated model against the data",
            f"Bars hold 95% of {REPLICATES} data sets simulated from each fit, so a point well outside its bar shows a "
            "misfit.",
            lambda: rivals.rivals_figure(pair),
        )
    if isinstance(display, GrowthDisplay) and _shape_matters(view):
        found["distribution"] = Plot(
            "The outcome's distribution at each wave",
            "Points are the shares of the observed scores, and bars hold 95% of the same shares in data simulated from "
            "the fit." + display.sample_note(),
            lambda: rivals.distribution_figure(display.histograms(view.solution.theta, view.rng())),
        )
    if view.logits:
        found["predictors"] = Plot(
            "Class probabilities by predictor",
            "In each panel the other predictors are held at their means."
            + " Bands and bars are 95% credible intervals." * sampled,
            lambda: predictors_figure(probability_curves(view.model, view.solution.theta), view.class_names),
        )
    if len(views) > 1:
        found["criteria"] = Plot(
            "Marginal criteria by number of classes",
            "Each criterion is 0 at the number that it prefers, and the recommended number is shaded. "
            f"The scale is logarithmic above {criteria.LINEAR_UP_TO}.",
            lambda: criteria.criteria_figure(frames.enumeration_table(solutions), advice.criterion, advice.classes),
        )
        found["solutions"] = Plot(
            f"{display.profile_title} for each number of classes",
            "The larger a class, the thicker its line.",
            lambda: classes.solutions_figure(views),
        )
    if sampled:
        some = " The parameters shown include those with the fewest effective draws." * (
            len(view.labels) >= traces.PANELS
        )
        found["traces"] = Plot(
            "Trace plots",
            "The chains stand side by side, thinned for display. Each colour should form one level band across all of "
            "them. Black is common to the classes." + some,
            lambda: traces.trace_figure(view.solution, view.given_names),
        )
        found["priors"] = Plot(
            "Priors over posteriors",
            "A prior that is low and flat beside the posterior has had little say. Improper priors are not drawn."
            + some * (len(view.labels) > traces.PANELS + 1),
            lambda: traces.prior_figure(view),
        )
    if findings:
        found |= _sensitivity_plots(findings)
    return {name: found[name] for name in FIGURES if name in found}


def _chosen_and_stated(enumeration: Enumeration, view: View) -> dict[str, View]:
    """By title: this solution, and the stated model with as many classes and with the number that it would suggest."""
    stated = enumeration.stated
    if stated is None:
        return {}
    counts = sorted({view.classes, stated.recommendation.classes or view.classes})
    others = [other for count in counts if (other := View.of(stated.solutions.get(count)))]
    titled = {f"Stated model, {counted(other.classes, 'class')}": other for other in others}
    return titled and {f"Chosen model, {counted(view.classes, 'class')}": view} | titled


def _shape_matters(view: View) -> bool:
    """Whether the outcome is modelled as other than normal, or perhaps should be."""
    is_normal = frames.scale_name(view.model.analysis) == "original" and view.model.analysis.measure == "density"
    return not is_normal or any(check.rejected for check in view.solution.checks)


def _sensitivity_plots(findings: Findings) -> dict[str, Plot]:
    return {
        "sensitivity": Plot(
            "How far each estimate moves",
            f"In posterior SDs of the baseline, for up to {sensitivity_figures.ROWS} estimates that move most. "
            "Shifts below 0.1 are left blank.",
            lambda: sensitivity_figures.shift_figure(findings),
        ),
        "sensitivity_priors": Plot(
            "Prior and posterior of the estimates that move most",
            "A grey bar is cut off where it runs far beyond the posteriors. An improper prior has none.",
            lambda: sensitivity_figures.interval_figure(findings),
        ),
    }
