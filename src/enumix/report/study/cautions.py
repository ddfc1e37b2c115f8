"""What a reader must know before trusting a study's numbers."""

from collections.abc import Iterator

import numpy as np

from enumix.enumeration.doubts import is_tiny
from enumix.errors import listing
from enumix.families.population import Population
from enumix.report.study.results import Results
from enumix.report.text import counted
from enumix.study.cautions import design_cautions
from enumix.study.summary.errors import wilson

FEW_EFFECTIVE_DRAWS = 100
FEW_REPLICATES = 50


def cautions(results: Results) -> Iterator[str]:
    yield from design_cautions(results.study)
    for kind in (_few_replicates, _failures, _improper, _recovery, _unscored):
        yield from kind(results)


def _few_replicates(results: Results) -> Iterator[str]:
    fewest = min(each.replicates for each in results.study.conditions)
    if fewest < FEW_REPLICATES and not results.on_one_file:
        half, whole = wilson(np.array([0.5, 1.0]), np.array(fewest))[0]
        yield (
            f"With {counted(fewest, 'replicate')}, rates are rough: one of 50% could be anything from {half:.0%} to "
            f"{1 - half:.0%}, and one of 100% could be as low as {whole:.0%}."
        )


def _failures(results: Results) -> Iterator[str]:
    convergence = results.table("convergence")
    if failed := convergence["failed"].sum():
        reason = convergence.loc[convergence["failed"].idxmax(), "failure"].rstrip(".")
        yield (
            f"{failed:,} of {counted(convergence['fits'].sum(), 'fit')} failed, and a replicate with a failed fit is "
            f"in no criterion's rate. The commonest reason is this: {reason}."
        )


def _improper(results: Results) -> Iterator[str]:
    fits, flags = results.at_true_count("diagnostics"), results.at_true_count("flags")
    if not (improper := fits["improper_fits"].sum()):
        return
    kinds = flags[flags["makes_improper"]].groupby("flag")["flagged_fits"].sum().sort_values(ascending=False)
    reasons = ", ".join(f"{kind.replace('_', ' ')}: {count:,}" for kind, count in kinds.items())
    reasons += "; a fit may have several" * bool(kinds.sum() > improper)
    worst = fits.loc[(fits["improper_fits"] / fits["completed_fits"]).idxmax()]
    where = f" In {worst['condition']} it is {worst['improper_fits']:,} of {worst['completed_fits']:,}."
    left = worst["completed_fits"] - worst["improper_fits"]
    thin = f" The latter rests on as few as {counted(left, 'fit')}." * bool(0 < left < worst["improper_fits"])
    yield (
        f"With the true count, {improper:,} of {counted(fits['completed_fits'].sum(), 'fit')} gave an improper "
        f"solution ({reasons or 'unconverged'}).{where * (len(fits) > 1)} Even one such fit can dominate a mean, so "
        f"read recovery over all fits beside recovery over the proper ones.{thin}"
    )
    flagged = set(flags.loc[flags["flag"] == "tiny_class", "condition"])
    if truly := [name for name, own in _populations(results) if name in flagged and _has_tiny_class(own)]:
        yield (
            f"In {listing(truly, 4)}, the smallest true class is itself about tiny. So a right solution may count as "
            "improper and be passed over by the recommendation, and the proper ones overstate that class's share."
        )


def _populations(results: Results) -> list[tuple[str, Population]]:
    origins = ((each.name, each.origin) for each in results.study.conditions)
    return [(name, origin) for name, origin in origins if isinstance(origin, Population)]


def _has_tiny_class(population: Population) -> bool:
    """In a fair share of its data sets."""
    size = population.n * population.proportions.min()
    return is_tiny(size - size**0.5, population.n)


def _recovery(results: Results) -> Iterator[str]:
    fits, recovery = results.at_true_count("diagnostics"), results.recovery
    if bound := recovery["on_bound"].sum():
        yield (
            f"{bound:,} of {counted(recovery['replicates'].sum(), 'estimate')} lie on a bound, such as a probability "
            "of 0 or 1. Such an estimate has no interval, so it counts as a miss in the coverage. Its threshold is an "
            "arbitrary large number, so prefer the median bias there."
        )
    if len(slow := fits.loc[fits["median_effective_draws"] < FEW_EFFECTIVE_DRAWS, "condition"]):
        where = f" in {listing(slow, 4)}" * (len(slow) < len(fits))
        yield (
            f"Most fits with the true count{where} have under {FEW_EFFECTIVE_DRAWS} effective draws of some parameter, "
            "so their intervals owe something to the length of the chains."
        )
    if len(recovery) and any(own.class_sizes == "fixed" and own.classes > 1 for _, own in _populations(results)):
        yield (
            "With fixed class sizes, the shares vary less between data sets than the fitted model assumes, so their "
            "intervals cover more often than 95% of the time."
        )


def _unscored(results: Results) -> Iterator[str]:
    scored = {name for _, name in results.scored}
    asked = dict.fromkeys([*results.study.figures.criteria, *results.study.own_criteria])
    if results.choosing and (absent := [name for name in asked if name not in scored]):
        yield (
            f"No fit gave a value of {listing(absent)}. A criterion of the maximum needs `maximum_likelihood`, one of "
            "the posterior needs the sampler, and a bootstrap test needs `bootstrap`."
        )
