"""What a reader must know before trusting a study's numbers."""

from collections.abc import Iterator

from enumix.errors import listing
from enumix.report.study.results import Results
from enumix.report.text import counted
from enumix.study.cautions import design_cautions

FEW_EFFECTIVE_DRAWS = 100


def cautions(results: Results) -> Iterator[str]:
    yield from design_cautions(results.study)
    convergence = results.table("convergence")
    if failed := convergence["failed"].sum():
        reason = convergence.loc[convergence["failed"].idxmax(), "failure"].rstrip(".")
        yield (
            f"{failed:,} of {counted(convergence['fits'].sum(), 'fit')} failed, and a replicate with a failed fit is "
            f"in no rate. The commonest reason is this: {reason}."
        )
    fits, flags = results.at_true_count("diagnostics"), results.at_true_count("flags")
    if improper := fits["improper_fits"].sum():
        kinds = flags[flags["makes_improper"]].groupby("flag")["flagged_fits"].sum().sort_values(ascending=False)
        reasons = ", ".join(f"{kind.replace('_', ' ')}: {count:,}" for kind, count in kinds.items())
        worst = fits.loc[(fits["improper_fits"] / fits["completed_fits"]).idxmax()]
        where = f" In {worst['condition']} it is {worst['improper_fits']:,} of {worst['completed_fits']:,}."
        yield (
            f"With the true count, {improper:,} of {counted(fits['completed_fits'].sum(), 'fit')} gave an improper "
            f"solution ({reasons or 'unconverged'}).{where * (len(fits) > 1)} A few such fits can dominate a mean, so "
            "read recovery over all fits beside recovery over the proper ones."
        )
    recovery = results.recovery
    if bound := recovery["on_bound"].sum():
        yield (
            f"{bound:,} of {counted(recovery['replicates'].sum(), 'estimate')} lie on a bound, such as a probability "
            "of 0 or 1. Such an estimate has no interval, and its threshold is an arbitrary large number, so prefer "
            "the median bias there."
        )
    if len(slow := fits.loc[fits["median_effective_draws"] < FEW_EFFECTIVE_DRAWS, "condition"]):
        where = f" in {listing(slow, 4)}" * (len(slow) < len(fits))
        yield (
            f"Most fits with the true count{where} have under {FEW_EFFECTIVE_DRAWS} effective draws of some parameter, "
            "so their intervals owe something to the length of the chains."
        )
    scored = {name for _, name in results.scored}
    asked = dict.fromkeys([*results.study.figures.criteria, *results.study.own_criteria])
    if results.choosing and (absent := [name for name in asked if name not in scored]):
        yield (
            f"No fit gave a value of {listing(absent)}. A criterion of the maximum needs `maximum_likelihood`, one of "
            "the posterior needs the sampler, and a bootstrap test needs `bootstrap`."
        )
