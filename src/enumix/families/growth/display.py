"""A growth mixture's labels, its data and priors in words, and the tables behind its plots."""

from typing import Any, ClassVar

import numpy as np

from enumix.data.sets import Panel
from enumix.errors import listing
from enumix.families.display import REPLICATES, Comparison, Curves, Display, Label, Trajectories, band, spaced
from enumix.families.growth import comparisons, wording
from enumix.families.growth.summaries import piles
from enumix.families.growth.waves import means_by
from enumix.mixture.part import Parameter
from enumix.numerics.arrays import Array
from enumix.numerics.skewed import TAIL_PRIOR

CURVE_POINTS = 60
MEMBERS_SHOWN = 100  # in each class
OBSERVATIONS_SHOWN = 2000  # likewise
MOST_TIME_GROUPS = 12
BEYOND_CURVE = 0.005  # the share of a class's observations that may lie before its curve begins, or after it ends
MEMBERSHIP_DRAWS = 16

# A table's sections in order, each with its kinds of parameter. Those of the first four are on the model's scale.
SECTIONS = {
    "Mean trajectory": ("mean",),
    "Effects of covariates": ("effect",),
    "Random effects": ("variance", "covariance", "skewness", "tail_weight"),
    "Residuals": ("residual_variance", "df", "correlation"),
    "Time scores": ("loading",),
    "Thresholds": ("threshold",),
    "Transformation": ("bend",),
    "Counts": ("dispersion", "probability"),
}
HALF_T = {
    "huang_wand": "Huang and Wand's half-t",
    "half_t": "half-t",
    "half_normal": "half-normal",
    "half_cauchy": "half-Cauchy",
}


class GrowthDisplay(Display[Any]):
    prior_names: ClassVar = Display.prior_names | {
        "means": ("mean growth terms", "normal"),
        "covariates": ("covariates' effects", "normal"),
        "covariance": ("random effects' covariance", "inverse Wishart"),
        "residual_variance": ("residual variance", "inverse gamma"),
        "df": ("degrees of freedom less 2", "gamma"),
        "residual_correlation": ("residuals' correlation", "beta"),
        "loadings": ("time scores", "normal"),
        "thresholds": ("log distances between thresholds", "normal"),
        "transform": ("transformation's bends", "normal"),
        "dispersion": ("dispersion", "gamma"),
        "zero_probability": ("chance of an excess zero", "beta"),
    }
    profile_title = "Class trajectories"
    remedies: ClassVar = {check: meaning for check, (meaning, _) in wording.MISFITS.items()}

    def title(self) -> str:
        kind = "Growth mixture analysis" if self.model.analysis.random_terms else "Latent class growth analysis"
        return f"{kind} of {self.model.data.outcome_name}"

    def data_in_words(self) -> str:
        data: Panel = self.model.data
        counts, times, outcome = np.bincount(data.person), np.unique(data.time), data.outcome
        each = f"{counts[0]}" if np.ptp(counts) == 0 else f"{counts.min()} to {counts.max()}, mean {counts.mean():.1f},"
        when = (
            f"the values {listing((f'{time:.6g}' for time in times), MOST_TIME_GROUPS)}"
            if len(times) <= MOST_TIME_GROUPS
            else f"{len(times):,} different values from {times[0]:.6g} to {times[-1]:.6g}"
        )
        skewness = np.mean((outcome - outcome.mean()) ** 3) / outcome.std() ** 3
        text = (
            f"The data are {data.observations:,} observations of {data.outcome_name} ({each} per person) from "
            f"{data.persons:,} persons. The outcome ranges from {outcome.min():.6g} to {outcome.max():.6g}, with mean "
            f"{outcome.mean():.4g}, SD {outcome.std(ddof=1):.4g} and skewness {skewness:z.2f}. "
            f"{_piles_in_words(outcome)}Time is measured by the variable {data.time_name}, which takes {when}."
        )
        if counts.min() < len(times):
            text += (
                " Each person contributes all of their observations, at their own times;"
                " those not made are taken to be missing at random."
            )
        return text

    def model_in_words(self) -> str:
        return wording.model_in_words(self.model.analysis, self.model.data)

    def remedy(self, discrepancy: str, theta: Array) -> str:
        if discrepancy not in self.remedies:
            return super().remedy(discrepancy, theta)
        return wording.remedy(discrepancy, self.model.analysis)

    def priors_in_words(self) -> dict[str, str]:
        analysis, words = self.model.analysis, super().priors_in_words()
        if "distribution" in (prior := self.model.priors.get("covariance") or {}):
            words[self.prior_names["covariance"][0]] = _half_t_in_words(prior, self.model.data.time_name)
        if analysis.effects == "skewed":
            words["random effects' skew"] = "uniform over the standardised loadings of the exponential variable"
            words["two tail weights"] = f"beta with a 1 and b {TAIL_PRIOR:g}"
        scale = {"residual variance": "residuals' squared scale"} if analysis.residuals == "student_t" else {}
        return {scale.get(subject, subject): prior for subject, prior in words.items()}

    def priors_origin(self) -> str:
        priors = self.model.analysis.priors.for_classes(self.model.classes)
        left = [
            key
            for key in ("means", "covariates", "covariance", "residual_variance")
            if key in self.model.priors and not getattr(priors, key)
        ]
        if priors.preset != "default" or not left:
            return ""
        subjects = listing(self.prior_names[key][0] for key in left)
        return f"The priors on the {subjects} are weakly informative defaults, which take their scale from the data."

    def left_to_author(self) -> list[str]:
        return ["The unit of time.", "Why observations are missing."]

    def own_labels(self) -> dict[str, Label]:
        scale, labels = wording.scale_of(self.model.analysis), {}
        for place, (section, kinds) in enumerate(SECTIONS.items()):
            heading = f"{section} ({scale} scale)" if scale and place < 4 else section
            for record in self.model.part.parameters:
                if record.kind in kinds:
                    text = self._label(record)
                    labels[record.name] = Label(text[0].upper() + text[1:], heading)
        return labels

    def _label(self, record: Parameter) -> str:
        analysis, data, index = self.model.analysis, self.model.data, record.index
        match record.kind:
            case "mean":
                return wording.term_in_words(analysis, *index)
            case "variance" | "covariance" | "skewness":
                return "\N{EN DASH}".join(wording.term_in_words(analysis, k) for k in index) + f" {record.kind}"
            case "effect":
                names = data.design((analysis.covariates, analysis.slope_covariates)[index[0]]).names
                return f"{('level', 'slope')[index[0]]} on {names[index[1]]}"
            case "threshold":
                return f"threshold above {np.unique(data.outcome)[index]:g}"
            case "tail_weight":
                return ("tail weight", "long tail weight")[index[0]]
        text = {
            "df": "degrees of freedom",
            "correlation": f"correlation over one unit of {data.time_name}",
            "loading": "time score",
            "probability": "chance of an excess zero",
        }.get(record.kind, record.kind.replace("_", " "))
        return f"{text}{' ' if record.kind == 'bend' else ', occasion '}{index[0] + 1}" if index else text

    def curves(self, theta: Array) -> Curves:
        """The expected outcome. A class's curve is NaN outside the times at which its members were seen."""
        model, analysis, data = self.model, self.model.analysis, self.model.data
        first, last = self._own_times(theta)
        if analysis.loadings is None:
            grid = np.linspace(first.min(), last.max(), CURVE_POINTS)
            times = np.unique(np.r_[grid, first, last, np.clip(analysis.knots, grid[0], grid[-1])])
            occasions = data.occasion[_nearest(data.time, times)]
        else:
            occasions, wave = np.unique(data.occasion, return_inverse=True)
            times = means_by(wave, data.time)
            first, last = (times[_nearest(times, end)] for end in (first, last))
        values = model.part.mean_curves(model.own(spaced(theta), model.part), times, occasions)
        mean, lower, upper = band(values)
        centre = np.median(values, axis=0) if wording.scale_of(analysis) else mean  # a mean of exponentials may be wild
        own = (first[:, None] <= times) & (times <= last[:, None])
        centre, lower, upper = (np.where(own, line, np.nan) for line in (centre, lower, upper))
        return Curves(times, centre, lower, upper, data.time_name, data.outcome_name)

    def _own_times(self, theta: Array) -> Array:
        """(2, classes) the first and the last time of each class, but for a stray observation."""
        model, data = self.model, self.model.data
        if model.classes == 1:
            return np.array([[data.time.min()], [data.time.max()]])
        chances = model.membership(spaced(theta, MEMBERSHIP_DRAWS))[model.point][data.person] + 1e-9
        ends = [BEYOND_CURVE, 1 - BEYOND_CURVE]
        return np.column_stack([np.quantile(data.time, ends, weights=own, method="inverted_cdf") for own in chances.T])

    def portrait(self, theta: Array, assigned: Array) -> Trajectories:
        data: Panel = self.model.data
        starts = np.searchsorted(data.person, np.arange(data.persons + 1))
        most = int(np.clip(OBSERVATIONS_SHOWN * data.persons // data.observations, 5, MEMBERS_SHOWN))
        order = np.random.default_rng(0).permutation(data.persons)
        points = np.column_stack([data.time, data.outcome])
        members = []
        for index in range(self.model.classes):
            own = (points[starts[person] : starts[person + 1]] for person in order[assigned[order] == index][:most])
            members.append([curve[np.argsort(curve[:, 0])] for curve in own])
        return Trajectories(self.curves(theta), members)

    def comparison(self, theta: Array, rng: np.random.Generator) -> Comparison:
        return comparisons.over_time(*self._outcomes(theta, rng))

    def histograms(self, theta: Array, rng: np.random.Generator) -> Comparison:
        return comparisons.at_each_wave(*self._outcomes(theta, rng))

    def _outcomes(self, theta: Array, rng: np.random.Generator) -> tuple[Panel, Array]:
        data, replicates = self.replicates(theta, rng)
        return data, np.array([data.outcome, *(replicate.outcome for replicate in replicates)])

    def portrait_note(self, sampled: bool) -> str:
        analysis = self.model.analysis
        scale = " on the outcome's own scale" * bool(wording.scale_of(analysis))
        covariates = " at average covariates" * bool(analysis.covariates or analysis.slope_covariates)
        return (
            f"The bold line is the class's mean{scale}{covariates}{', with its 95% credible band' * sampled}. Grey "
            f"lines are up to {MEMBERS_SHOWN} persons, drawn at random from those most likely to belong to it."
            + (" Dashed lines are the other classes." if self.model.classes > 1 else "")
        )

    def comparison_note(self) -> str:
        data: Panel = self.model.data
        what = "shares" if comparisons.has_few_values(data) else "percentiles"
        weighted = " Both are weighted to undo dropout that follows from the last outcome seen."
        return (
            f"Points are {what} of the observed outcome over time. Bands hold 95% of the same {what} in "
            f"{REPLICATES} data sets simulated from the fit, so a point well outside its band shows a misfit."
            + weighted * bool(np.ptp(np.bincount(data.person)))
            + self.sample_note()
        )


def _nearest(among: Array, wanted: Array) -> Array:
    """The index of the entry nearest to each wanted value."""
    return np.array([np.abs(among - value).argmin() for value in wanted])


def _piles_in_words(outcome: Array) -> str:
    ends = zip(("lowest", "highest"), (outcome.min(), outcome.max()), piles(outcome), strict=True)
    found = [f"{np.mean(outcome == value):.0%} lie at the {end} value" for end, value, piled in ends if piled]
    return f"Of the observations, {listing(found)}. " if found else ""


def _half_t_in_words(prior: dict[str, Any], time: str) -> str:
    rows = dict.fromkeys(listing(f"{scale:.3g}" for scale in row) for row in np.atleast_2d(prior["scale"]))
    text = f"{HALF_T[prior['distribution']]} on each standard deviation, with "
    text += f"df {prior['df']:g} and " if "df" in prior else ""
    text += f"scale {'; '.join(rows)}{' by class' * (len(rows) > 1)}"
    text += f", counting {time} from {prior['origin']:g}" if prior.get("origin") else ""
    return text + (f", and LKJ({prior['lkj']:g}) on the correlations" if "lkj" in prior else "")


DISPLAY = GrowthDisplay
