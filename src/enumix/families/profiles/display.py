"""A latent profile model in words, and the tables behind its plots."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from enumix.errors import listing
from enumix.families.display import REPLICATES, Curves, Display, Label, band, spaced
from enumix.families.lca.display import LatentClassDisplay
from enumix.numerics.arrays import Array

HISTOGRAM_BINS, MOST_VALUES = 16, 26  # scores with no more distinct values than that get a bin for each
MOST_HISTOGRAMS = 12


class IndicatorMeans(NamedTuple):
    """Each class's profile over the indicators and any items' categories."""

    raw: Curves
    standardised: Curves
    alike: bool  # whether one axis can show all the raw values


class Histograms(NamedTuple):
    """Each indicator's counts, as the one line of a `Curves` whose band holds those of simulated data."""

    indicators: list[Curves]


class LatentProfileDisplay(Display[Any]):
    prior_names: ClassVar = LatentClassDisplay.prior_names | {
        "means": ("indicators' means", "normal"),
        "variance": ("indicators' variances", "inverse gamma"),
        "covariance": ("indicators' covariance matrix", "inverse Wishart"),
        "transform": ("transformations' bends", "normal about 0"),
    }
    profile_title = "Profiles"

    def title(self) -> str:
        data = self.model.data
        items = f" and {_counted(len(data.items), 'item')}" if data.items else ""
        return f"Latent profile analysis of {_counted(len(data.indicators), 'indicator')}{items}"

    def data_in_words(self) -> str:
        data = self.model.data
        text = f"The data are the scores of {data.persons:,} persons on "
        text += f"{_counted(len(data.indicators), 'continuous indicator')} ({listing(data.indicators, 12)})"
        if data.items:
            text += (
                f", and their answers to {_counted(len(data.items), 'categorical item')} ({listing(data.items, 12)})"
            )
        gaps = np.hstack([np.isnan(data.scores), data.answers < 0])
        if not gaps.any():
            return f"{text}. No value is missing."
        return (
            f"{text}. Of the values, {gaps.mean():.1%} are missing, and {(~gaps.any(axis=1)).sum():,} persons have "
            "them all. Each person contributes the values that they have; the rest are taken to be missing at random."
        )

    def model_in_words(self) -> str:
        analysis, part = self.model.analysis, self.model.gaussian
        if part.layout.correlated:
            whose = (
                "Each class has its own covariance matrix" if part.own else "The classes share one covariance matrix"
            )
        else:
            whose = "Each class has its own variances" if part.own else "The classes share the variances"
        text = (
            "Each class has its own mean on each indicator. Within a class, the indicators are normal and "
            f"{'may be correlated' if part.layout.correlated else 'independent'}. {whose}."
        )
        if analysis.transform:
            text += (
                " All this holds after an estimated rising transformation of each indicator, which the classes share "
                "and which keeps about the scores' mean and SD. Means and variances are on that scale."
            )
        if self.model.data.items:
            text += " Each class has its own probabilities of each answer, and the items are independent within it."
        return text

    def priors_origin(self) -> str:
        stated = self.model.analysis.priors.for_classes(self.model.classes)
        defaults = stated.preset == "default" and not (stated.means and (stated.variance or stated.covariance))
        sentences = ["Priors that were not stated are weak, and take their scale from each indicator's mean and SD."]
        sentences *= defaults
        if self.model.gaussian.units.floor.any():
            sentences.append("Where scores are tied, a variance's prior is cut off below the least that they can show.")
        return " ".join(sentences)

    def left_to_author(self) -> list[str]:
        return [
            "Why these indicators were chosen, how they were scored, and how reliable they are.",
            "Why values are missing, if any are.",
            *(["Any covariates, and how they were related to the classes."] * (not self.model.analysis.predictors)),
        ]

    def remedy(self, discrepancy: str, theta: Array) -> str:
        if "item" in discrepancy:
            return "Even within classes, some items are associated. If two ask nearly the same thing, drop one."
        model, names, middle = self.model, self.model.data.indicators, theta.mean(axis=0)
        distributions, correlations = model.gaussian.misfits(
            model.data, middle[:, 0], model.own(middle, model.gaussian)
        )
        if "distribution" in discrepancy:
            cure = "" if model.analysis.transform else "try `transform: true`, and "
            return (
                f"The classes do not reproduce the indicators' distributions, least of all that of "
                f"{names[distributions.argmax()]}. Skew or a pile of equal scores can pass for classes: {cure}"
                "name any indicator that has few values in `items`."
            )
        pair = listing(names[j] for j in np.unravel_index(correlations.argmax(), correlations.shape))
        cure = (
            "there may be more classes" if model.analysis.correlated else "try `correlated: true` before adding classes"
        )
        return f"The classes do not reproduce the correlations, least of all that of {pair}: {cure}."

    def own_labels(self) -> dict[str, Label]:
        names, labels = self.model.data.indicators, {}
        scale = " on the transformed scale" * self.model.analysis.transform
        sections = {kind: f"{kind.title()}s{scale}" for kind in ("mean", "variance", "covariance")}
        for record in self.model.gaussian.parameters:
            if record.kind == "bend":
                labels[record.name] = Label(f"{names[record.index[0]]}, bend {record.index[1] + 1}", "Transformations")
            else:
                text = "\N{EN DASH}".join(names[j] for j in record.index) + f" {record.kind}" * (record.kind != "mean")
                labels[record.name] = Label(text, sections[record.kind])
        return labels | (LatentClassDisplay(self.model).own_labels() if self.model.data.items else {})

    def _profiles(self, theta: Array) -> tuple[tuple[str, ...], Array, Array]:
        """The points' names, their values (draws, classes, points) in the user's units, and the same standardised."""
        model, part, theta = self.model, self.model.gaussian, spaced(theta)
        own, data = model.own(theta, part), model.data
        standard = part.from_normal(part.layout.means(own), own)
        names, raw, standardised = list(data.indicators), [part.units.centre + part.units.scale * standard], [standard]
        values = model.report(theta)
        for column, record in enumerate(model.records):
            if record.kind == "probability" and (record.index[1] or len(data.categories[record.index[0]]) > 2):
                answers = data.answers[:, record.index[0]]
                chosen = answers[answers >= 0] == record.index[1]
                names.append(f"{data.items[record.index[0]]} = {data.categories[record.index[0]][record.index[1]]}")
                raw.append(values[..., column, None])
                standardised.append((raw[-1] - chosen.mean()) / (chosen.std() or 1.0))
        return tuple(names), np.concatenate(raw, axis=-1), np.concatenate(standardised, axis=-1)

    def curves(self, theta: Array) -> Curves:
        return self.portrait(theta, np.empty(0)).standardised

    def portrait(self, theta: Array, assigned: Array) -> Any:
        names, raw, standardised = self._profiles(theta)
        x, (centre, scale) = np.arange(len(names)), self.model.gaussian.units[:2]
        what = "Median" if self.model.analysis.transform else "Mean"
        alike = not self.model.data.items and np.ptp(np.append(centre - scale, centre + scale)) < 10 * scale.min()
        return IndicatorMeans(
            Curves(x, *band(raw), "", f"{what} score", names),
            Curves(x, *band(standardised), "", "SDs from the sample's mean", names),
            bool(alike),
        )

    def comparison(self, theta: Array, rng: np.random.Generator) -> Any:
        from enumix.parts.gaussian.checks import between

        model, middle = self.model, theta.mean(axis=0)
        misfits = model.gaussian.misfits(model.data, middle[:, 0], model.own(middle, model.gaussian))[0]
        data, replicates = self.replicates(theta, rng)
        scores, histograms = np.array([each.scores for each in (data, *replicates)]), []
        for j in np.sort(np.argsort(-misfits)[:MOST_HISTOGRAMS]):
            distinct = np.unique(model.data.scores[:, j][~np.isnan(model.data.scores[:, j])])
            edges = between(distinct)
            if len(distinct) > MOST_VALUES:  # even bins, whose edges still lie between values
                low, high = np.quantile(distinct, [0.002, 0.998], method="nearest")
                even = np.linspace(low, high, HISTOGRAM_BINS + 1)
                edges = edges[
                    np.unique(np.append(np.searchsorted(distinct, even[:-1]), distinct.searchsorted(even[-1]) + 1))
                ]
            widths = np.diff(edges)
            edges = np.concatenate([[edges[0] - np.median(widths)], edges, [edges[-1] + np.median(widths)]])
            counts = np.array([np.histogram(each[:, j], edges)[0] for each in scores])[:, None]
            heights = counts * np.median(widths) / np.diff(edges)
            histograms.append(Curves(edges, heights[0], *band(heights[1:])[1:], data.indicators[j], "Persons"))
        return Histograms(histograms)

    def portrait_note(self, sampled: bool) -> str:
        what = "median" if self.model.analysis.transform else "mean"
        items = ", and its chance of each answer to the items" * bool(self.model.data.items)
        return (
            f"Each class's {what} on each indicator{items}{', with 95% credible intervals' * sampled}. The upper part "
            "is in standard deviations of the whole sample, and the lower part in the scores' own units."
        )

    def comparison_note(self) -> str:
        some = f" These are the {MOST_HISTOGRAMS} indicators that fit worst."
        return (
            f"Lines count the persons with each score. The band holds 95% of the counts in {REPLICATES} data sets "
            "simulated from the fit. A line well outside it shows skew or a pile that the classes do not explain."
            + some * (len(self.model.data.indicators) > MOST_HISTOGRAMS)
            + self.sample_note()
        )


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


DISPLAY = LatentProfileDisplay
