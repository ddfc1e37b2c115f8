"""The WAMBS checklist of Depaoli and van de Schoot, filled in where a computation can answer it."""

from collections.abc import Callable

from enumix.enumeration.sensitivity import NOTABLE_SHIFT
from enumix.errors import listing
from enumix.families.analysis import EFFECTIVE_DRAWS
from enumix.report.fit.view import View
from enumix.report.sensitivity_findings import Findings
from enumix.report.table import Column, Strong, Table
from enumix.report.text import counted, number

RHAT = 1.05
EFFICIENCY = 0.02  # effective draws per kept draw
DOUBLED_SHIFT = 0.25  # posterior SDs: well above the Monte Carlo error of EFFECTIVE_DRAWS draws

PASSED, LOOK, AUTHOR = "passed", Strong("look closer"), "for the author"
NOT_RUN = "not run", "Fit again with `sensitivity: true`."


def checklist(view: View, findings: Findings | None, typed: Callable[[str], str]) -> Table | None:
    """`typed` writes a setting as its reader would type it."""
    if view.solution.fit is None:
        return None
    points = {
        "The priors are understood": (AUTHOR, "The table of priors lists them. Say where each comes from."),
        "The chains converge": _convergence(view),
        "Twice the iterations give the same answer": _under(findings, "length", DOUBLED_SHIFT),
        "There are enough draws for smooth histograms": _enough_draws(view),
        "Autocorrelation is tolerable": _autocorrelation(view),
        "The posteriors make substantive sense": (AUTHOR, "Judge the estimates and the classes against what is known."),
        "Other priors on the variances change little": _under(findings, "variance"),
        "Non-informative priors change little": _under(findings, "diffuse"),
        "Other settings of the priors change little": _under(findings, "setting"),
        "The reporting is Bayesian": (
            AUTHOR,
            "Give credible intervals, the priors and these checks; see the write-up.",
        ),
    }
    rows = [
        [f"{index}. {point}", status, typed(evidence)]
        for index, (point, (status, evidence)) in enumerate(points.items(), start=1)
    ]
    columns = [Column(heading, numeric=False) for heading in ("Point", "Status", "Evidence")]
    return Table(f"WAMBS checklist for the {view.classes}-class model", columns, rows)


def _convergence(view: View) -> tuple[str, str]:
    rhat, name = view.worst_rhat
    status = PASSED if view.solution.converged and rhat <= RHAT else LOOK
    evidence = f"The largest R-hat of a parameter is {number(rhat, 3)} ({view.in_prose(name)}); up to {RHAT} passes."
    return status, f"{view.solution.verdict.capitalize()}. {evidence} See the trace plots too."


def _enough_draws(view: View) -> tuple[str, str]:
    ess, name = view.worst_ess
    remedy = f"{EFFECTIVE_DRAWS} or more pass" + "; raise `thin` or `draws`" * (ess < EFFECTIVE_DRAWS)
    evidence = f"The fewest effective draws are {ess:,.0f} ({view.in_prose(name)}); {remedy}."
    return PASSED if ess >= EFFECTIVE_DRAWS else LOOK, evidence


def _autocorrelation(view: View) -> tuple[str, str]:
    ess, name = view.worst_ess
    efficiency = ess / len(view.solution.theta)
    evidence = (
        f"At worst, {number(1 / efficiency, 1)} kept draws are worth one independent draw ({view.in_prose(name)})"
    )
    return PASSED if efficiency >= EFFICIENCY else LOOK, f"{evidence}; up to {1 / EFFICIENCY:.0f} pass."


def _under(findings: Findings | None, kind: str, limit: float = NOTABLE_SHIFT) -> tuple[str, str]:
    if findings is None:
        return NOT_RUN
    if not (names := findings.others(kind)):
        return "does not apply", "No such priors could be tried on this model."
    tried = f"{counted(len(names), 'set')} tried: {listing(names)}. " * (kind != "length")
    return PASSED if findings.stable(names, limit) else LOOK, tried + findings.in_words(names)
