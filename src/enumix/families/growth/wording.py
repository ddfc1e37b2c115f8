"""A growth model in words fit for a methods section, and what to do when one of its checks fails."""

from enumix.data.sets import Panel
from enumix.errors import listing
from enumix.parts.growth.spec import COUNTS, GrowthKeys

SHAPES = ("flat", "a straight line", "quadratic", "cubic")
RESIDUALS = {"normal": "normal", "student_t": "Student t", "laplace": "Laplace (the median model)"}

# By check: what its failure means, and the changes that may mend it, as words and keys.
MISFITS: dict[str, tuple[str, dict[str, dict[str, object]]]] = {
    "mean_curve": (
        "The mean changes over time in a way that these curves cannot follow, and extra classes may be standing in "
        "for a bend.",
        {"a higher `degree`": {}, "`knots`": {}, "`loadings: free`": {"loadings": "free"}},
    ),
    "spread_over_time": (
        "The outcome's spread changes over time in a way that the model does not expect.",
        {
            "more `random_effects`": {},
            "`time_specific: [residual_variance]`": {"time_specific": ["residual_variance"]},
        },
    ),
    "piles": (
        "The model gets the share of scores at the lowest or the highest value wrong, and extra classes may be "
        "standing in for that pile.",
        {
            "a `floor` or a `ceiling`": {"floor": 0},
            "`outcome_type: ordinal` for ratings": {"outcome_type": "ordinal"},
            "`outcome_type: zero_inflated_poisson` for counts": {"outcome_type": "zero_inflated_poisson"},
        },
    ),
    "skewness": (
        "The outcome's skew at each wave is not what the model expects, and extra classes may be standing in for that.",
        {"`transform: true`": {"transform": True}, "`effects: skewed`": {"effects": "skewed"}},
    ),
    "distribution": (
        "The outcome's distribution at each wave has another shape than the model gives it. Look at the figure of "
        "the data beside the fit.",
        {
            "`transform: true`": {"transform": True},
            "`outcome_type: ordinal` where values are few": {"outcome_type": "ordinal"},
            "another number of classes": {},
        },
    ),
    "correlations": (
        "The waves are not correlated as the model expects, and extra classes may be standing in for that.",
        {
            "more `random_effects`": {},
            "`residual_correlation: ar1`": {"residual_correlation": "ar1"},
            "`time_specific: [residual_variance]`": {"time_specific": ["residual_variance"]},
        },
    ),
    "residual_kurtosis": (
        "Scores jump away from a person's neighbouring scores more often, or less often, than the model expects. "
        "Look for errors in the data.",
        {
            "`residuals: student_t`": {"residuals": "student_t"},
            "`class_specific: [residual_variance]`": {"class_specific": ["residual_variance"]},
        },
    ),
    "residual_skewness": (
        "Scores jump further to one side of a person's neighbouring scores than the model expects, and extra classes "
        "may be standing in for that. Look for errors in the data.",
        {"`transform: true`": {"transform": True}, "a `floor` or a `ceiling`": {"floor": 0}},
    ),
}


def remedy(check: str, keys: GrowthKeys) -> str:
    """It leaves out what the model already has, and what only another type of outcome can have."""
    meaning, changes = MISFITS[check]
    if keys.outcome_type in COUNTS and check not in ("mean_curve", "correlations"):
        changes = {f"`outcome_type: {kind}`": {"outcome_type": kind} for kind in COUNTS[1:]}

    def is_open(key: str, value: object) -> bool:
        if key == "outcome_type":
            return keys.outcome_type not in (value, "ordinal")
        present = keys.bounds != (None, None) if key == "floor" else getattr(keys, key) == value
        return keys.outcome_type == "continuous" and not present

    left = [words for words, change in changes.items() if all(is_open(*pair) for pair in change.items())]
    either = f"{', '.join(left[:-1])}{',' * (len(left) > 2)} or " * (len(left) > 1)
    return f"{meaning} Try {either}{left[-1]}." if left else meaning


def term_in_words(keys: GrowthKeys, term: int) -> str:
    if term < 2:
        return keys.terms[term]
    return f"{keys.terms[term]} term" if keys.degree > 1 else f"slope {term}"


def scale_of(keys: GrowthKeys) -> str:
    """The scale of the means and variances, or nothing for the outcome's own."""
    if keys.outcome_type != "continuous":
        return "log" if keys.outcome_type in COUNTS else keys.link
    return "transformed" if keys.transform else "uncensored" if keys.bounds != (None, None) else ""


def model_in_words(keys: GrowthKeys, data: Panel) -> str:
    where = f"on the {scale} scale" if (scale := scale_of(keys)) else f"of {data.outcome_name}"
    sentences = [
        *_measurement(keys, data.outcome_name),
        f"Each class has its own mean trajectory {where}, which is {_shape(keys, data.time_name)}.",
        _intercept(keys, data),
        _covariates(keys),
        _random_effects(keys),
        _residuals(keys, data.time_name) if keys.outcome_type == "continuous" else "",
    ]
    return " ".join(filter(None, sentences))


def _sharing(keys: GrowthKeys, parameter: str) -> str:
    return "specific to each class" if parameter in keys.class_specific else "equal across classes"


def _measurement(keys: GrowthKeys, name: str) -> list[str]:
    if keys.outcome_type == "ordinal":
        return [
            f"The outcome {name} is ordinal, with a cumulative {keys.link} link. Its thresholds are equal across "
            "classes and over time, and the first is fixed at 0."
        ]
    if keys.outcome_type in COUNTS:
        kind = {
            "poisson": "a Poisson count",
            "negative_binomial": "a negative binomial count, with a dispersion that is "
            f"{_sharing(keys, 'residual_variance')},",
            "zero_inflated_poisson": "a Poisson count, with a chance of an excess zero that is specific to each class,",
        }[keys.outcome_type]
        return [f"The outcome {name} is {kind} {'with' if keys.outcome_type == 'poisson' else 'and has'} a log link."]
    named = zip(("floor", "ceiling"), keys.bounds, strict=True)
    bounds = listing(f"a {key} of {value:g}" for key, value in named if value is not None)
    return [
        f"The outcome {name} is censored at {bounds}: a score at a bound stands for any at or beyond it."
        * bool(bounds),
        f"Each score of {name} is a whole number, and stands for the interval that rounds to it." * keys.whole_numbers,
        (
            f"A rising transformation of {name}, logarithmic between a few knots and equal across classes, is "
            "estimated with the model. It keeps the outcome's units over the central 90% of the scores."
        )
        * keys.transform,
    ]


def _shape(keys: GrowthKeys, time: str) -> str:
    if keys.loadings == "free":
        return "set by estimated time scores, 0 at the first wave and 1 at the last (a latent basis)"
    if keys.loadings is not None:
        return f"set by a fixed matrix of loadings on {listing(term_in_words(keys, k) for k in range(len(keys.terms)))}"
    if keys.knots:
        return f"piecewise linear in {time}, bending at {listing(f'{knot:g}' for knot in keys.knots)}"
    return f"{SHAPES[keys.degree]} {'in' if keys.degree else 'over'} {time}"


def _intercept(keys: GrowthKeys, data: Panel) -> str:
    if keys.loadings == "free":
        return "The intercept is its level at the first wave, and the slope is its whole change."
    if keys.loadings is not None or len(keys.terms) == 1:
        return ""
    outside = "" if data.time.min() <= 0 <= data.time.max() else ", which lies outside the times observed"
    level = "the level that its first stretch would reach" if keys.knots and keys.knots[0] < 0 else "its level"
    return f"The intercept is {level} where {data.time_name} is 0{outside}."


def _covariates(keys: GrowthKeys) -> str:
    named = {"level": keys.covariates, "slope": keys.slope_covariates}
    if not (parts := [f"its {what} on {listing(names, len(names))}" for what, names in named.items() if names]):
        return ""
    return (
        f"The trajectory is adjusted by regressing {', and '.join(parts)}, with effects that are "
        f"{_sharing(keys, 'covariates')}; the means are those at covariates of 0, or at their reference categories."
    )


def _random_effects(keys: GrowthKeys) -> str:
    if not (count := len(keys.random_terms)):
        return "Persons of one class share that trajectory: there are no random effects."
    terms, sharing = listing(term_in_words(keys, k) for k in range(count)), _sharing(keys, "covariance")
    if keys.effects == "skewed":
        return (
            f"Within a class, persons vary in their {terms}, with variances and skewness that are {sharing}. These "
            "random effects may be skewed and heavy-tailed: each is the sum of a normal part and a multiple of one "
            "exponential variable, both scaled by a lognormal factor for each person."
        )
    variances = "variances that are" if count > 1 else "a variance that is"
    return f"Within a class, persons vary normally in their {terms}, with {variances} {sharing}."


def _residuals(keys: GrowthKeys, time: str) -> str:
    tails = f" with {f'{keys.df:g}' if keys.df else 'estimated'} degrees of freedom" * (keys.residuals == "student_t")
    over_time = "differs between occasions" if keys.time_specific else "is constant over time"
    serial = (
        " They follow a first-order autoregression: two of a person's residuals have the correlation that is "
        f"estimated for one unit of {time}, to the power of the time between them."
    )
    return (
        f"Residuals are {RESIDUALS[keys.residuals]}{tails}, and their variance {over_time} and is "
        f"{_sharing(keys, 'residual_variance')}.{serial * bool(keys.residual_correlation)}"
    )
