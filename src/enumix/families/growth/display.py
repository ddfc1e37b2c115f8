"""A growth mixture in words, and the tables behind its plots."""

from typing import Any, ClassVar

import numpy as np

from enumix.data.sets import Panel
from enumix.errors import listing
from enumix.families.display import REPLICATES, Comparison, Curves, Display, Label, Trajectories, band, spaced
from enumix.numerics.arrays import Array
from enumix.parts.growth.curves import design

CURVE_POINTS = 60
MEMBERS_SHOWN = 100  # in each class
OBSERVATIONS_SHOWN = 2000  # likewise
MOST_TIME_GROUPS = 12
PERCENTILES = (90, 50, 10)

SHAPES = ("flat", "a straight line", "quadratic", "cubic")
RESIDUALS = {"normal": "normal", "student_t": "Student t", "laplace": "Laplace (the median model)"}


class GrowthDisplay(Display[Any]):
    prior_names: ClassVar = Display.prior_names | {
        "means": ("mean growth terms", "normal"),
        "covariance": ("random effects' covariance", "inverse Wishart"),
        "residual_variance": ("residual variance", "inverse gamma"),
        "df": ("degrees of freedom less 2", "gamma"),
    }
    profile_title = "Class trajectories"
    remedies: ClassVar = {
        "mean_curve": "The mean changes over time in a way that these curves cannot follow, and extra classes may be "
        "standing in for a bend. Try a higher degree, or knots.",
        "spread_over_time": "The outcome's spread changes over time in a way that the model does not expect. Try more "
        "random effects, or a residual variance for each occasion (time_specific).",
        "residual_kurtosis": "The residuals have heavier tails than the model expects. Look for errors in the data, "
        "and prefer robust residuals.",
        "residual_skewness": "The residuals are skewed, and extra classes may be standing in for that. Look for a "
        "floor, a ceiling or a bend in the curve, and consider transforming the outcome.",
    }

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
            f"Time is measured by the variable {data.time_name}, which takes {when}."
        )
        if counts.min() < len(times):
            text += (
                " Each person contributes all of their observations, at their own times;"
                " those not made are taken to be missing at random."
            )
        return text

    def model_in_words(self) -> str:
        analysis, data = self.model.analysis, self.model.data
        sentences = [f"Each class has its own mean trajectory of {data.outcome_name}, which is {self._shape()}."]
        if analysis.loadings is None and len(analysis.terms) > 1:
            outside = "" if data.time.min() <= 0 <= data.time.max() else ", which lies outside the times observed"
            bent = analysis.knots and analysis.knots[0] < 0
            level = "the level that its first stretch would reach" if bent else "its level"
            sentences.append(f"The intercept is {level} where {data.time_name} is 0{outside}.")
        if analysis.random_terms:
            sentences.append(
                f"Within a class, persons vary normally in their {listing(map(_term, analysis.random_terms))}, with "
                f"{'variances that are' if len(analysis.random_terms) > 1 else 'a variance that is'} "
                f"{self._sharing('covariance')}."
            )
        else:
            sentences.append("Persons of one class share that trajectory: there are no random effects.")
        tails = ""
        if analysis.residuals == "student_t":
            tails = f" with {f'{analysis.df:g}' if analysis.df else 'estimated'} degrees of freedom"
        over_time = "differs between occasions" if analysis.time_specific else "is constant over time"
        sentences.append(
            f"Residuals are {RESIDUALS[analysis.residuals]}{tails}, and their variance {over_time} and is "
            f"{self._sharing('residual_variance')}."
        )
        return " ".join(sentences)

    def priors_in_words(self) -> dict[str, str]:
        scale = (
            {"residual variance": "residuals' squared scale"} if self.model.analysis.residuals == "student_t" else {}
        )
        return {scale.get(subject, subject): prior for subject, prior in super().priors_in_words().items()}

    def priors_origin(self) -> str:
        priors = self.model.analysis.priors.for_classes(self.model.classes)
        left = [
            key
            for key in ("means", "covariance", "residual_variance")
            if key in self.model.priors and not getattr(priors, key)
        ]
        if priors.preset != "default" or not left:
            return ""
        subjects = listing(self.prior_names[key][0] for key in left)
        return f"The priors on the {subjects} are weakly informative defaults, which take their scale from the data."

    def left_to_author(self) -> list[str]:
        return [
            "The unit of time, and how far the times vary within a wave.",
            "Why observations are missing, and which variables are related to dropout.",
            "Which other shapes of trajectory and other variance structures were tried.",
            "Any covariates, and how they were related to the classes.",
        ]

    def own_labels(self) -> dict[str, Label]:
        terms = self.model.analysis.terms
        sections = {name: "Mean trajectory" if name in terms else "Random effects" for name in self.model.parameters}
        sections |= {name: "Residuals" for name in sections if name.startswith("residual") or name == "df"}
        return {name: Label(_parameter(name), section) for name, section in sections.items() if name != "share"}

    def curves(self, theta: Array) -> Curves:
        analysis, data = self.model.analysis, self.model.data
        if analysis.loadings is None:
            first, last = data.time.min(), data.time.max()
            times = np.union1d(np.linspace(first, last, CURVE_POINTS), np.clip(analysis.knots, first, last))
            occasions = np.zeros(len(times), dtype=int)
        else:
            occasions, index = np.unique(data.occasion, return_inverse=True)
            times = np.bincount(index, data.time) / np.bincount(index)
        terms = self.model.report(spaced(theta))[..., [self.model.parameters.index(term) for term in analysis.terms]]
        values = terms @ design(times, occasions, analysis.degree, analysis.knots, analysis.loadings).T
        return Curves(times, *band(values), data.time_name, data.outcome_name)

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
        data, replicates = self.replicates(theta, rng)
        outcomes = np.array([data.outcome, *(replicate.outcome for replicate in replicates)])
        groups = _time_groups(data.time)
        values = np.stack([np.percentile(outcomes[:, rows], PERCENTILES, axis=1).T for rows in groups], axis=-1)
        times = np.array([data.time[rows].mean() for rows in groups])
        return Comparison(
            Curves(times, values[0], *band(values[1:])[1:], data.time_name, data.outcome_name),
            tuple("Median" if percentile == 50 else f"{percentile}th percentile" for percentile in PERCENTILES),
        )

    def portrait_note(self, sampled: bool) -> str:
        return (
            f"The bold line is the class's mean{', with its 95% credible band' * sampled}. Grey lines are up to "
            f"{MEMBERS_SHOWN} persons, drawn at random from those most likely to belong to it."
            + (" Dashed lines are the other classes." if self.model.classes > 1 else "")
        )

    def comparison_note(self) -> str:
        return (
            "Points are percentiles of the observed outcome over time. Bands hold 95% of the same percentiles in "
            f"{REPLICATES} data sets simulated from the fit, so a point well outside its band shows a misfit."
            + self.sample_note()
        )

    def _shape(self) -> str:
        analysis, time = self.model.analysis, self.model.data.time_name
        if analysis.loadings is not None:
            return f"set by a fixed matrix of loadings on {listing(map(_term, analysis.terms))}"
        if analysis.knots:
            return f"piecewise linear in {time}, bending at {listing(f'{knot:g}' for knot in analysis.knots)}"
        return f"{SHAPES[analysis.degree]} {'in' if analysis.degree else 'over'} {time}"

    def _sharing(self, parameter: str) -> str:
        return "specific to each class" if parameter in self.model.analysis.class_specific else "equal across classes"


def _term(name: str) -> str:
    return f"{name} term" if name in ("quadratic", "cubic") else f"slope {name[5:]}" if name[-1].isdigit() else name


def _parameter(name: str) -> str:
    match name.split("_"):
        case ["df"]:
            return "Degrees of freedom"
        case ["residual", "variance", occasion]:
            return f"Residual variance, occasion {occasion}"
        case [first, second, "covariance"]:
            return f"{_term(first)}\N{EN DASH}{_term(second)} covariance".capitalize()
        case [term, *rest]:
            return " ".join([_term(term), *rest]).capitalize()
    return name


def _time_groups(time: Array) -> list[Array]:
    """The observations at each time or, where times are many, in each of a few stretches that hold equally many."""
    cuts = np.unique(time)[1:]
    if len(cuts) >= MOST_TIME_GROUPS:
        cuts = np.quantile(time, np.arange(1, MOST_TIME_GROUPS) / MOST_TIME_GROUPS)
    group = np.searchsorted(cuts, time, side="right")
    return [np.flatnonzero(group == index) for index in np.unique(group)]


DISPLAY = GrowthDisplay
