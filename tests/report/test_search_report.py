"""What the search found is shown, and models on different measures are never ranked together."""

from dataclasses import replace

import numpy as np
import pytest
import reported

from enumix.enumeration import frames
from enumix.enumeration.comparison import compare
from enumix.enumeration.replicated import summaries
from enumix.enumeration.results import Search, Tried
from enumix.errors import InputError
from enumix.report.fit import Report
from enumix.report.fit.search import models_table, nearest_rival_in_words
from enumix.report.table import Strong
from enumix.report.text import ABSENT


def tried(model, classes, value, measure="probability", *, chosen=False, eligible=True):
    return Tried(model, classes, measure, "priced_deviance", value, chosen, -value / 2, 5, value, eligible)


SEARCH = Search(
    "ordinal",
    "as stated",
    (
        tried("as stated", 1, 100, "density"),
        tried("as stated", 2, 60, "density"),
        tried("Poisson", 1, 503),
        tried("ordinal", 1, 520),
        tried("ordinal", 2, 500, chosen=True),
        tried("ordinal", 3, 490, eligible=False),
    ),
)


def test_each_measure_is_ranked_apart():
    table = models_table(SEARCH)
    own, ordinal, poisson, other, stated = table.rows
    assert "probability" in own[0] and "not comparable" in other[0]
    assert ordinal == ["Ordinal", "20.0", "0.0", "(\N{MINUS SIGN}10.0)"] and table.highlight == 1
    assert poisson == ["Poisson", "3.0", ABSENT, ABSENT]
    assert stated == ["As stated", "40.0", "0.0", ABSENT]
    assert [cell for row in table.rows for cell in row if isinstance(cell, Strong)] == ["0.0"]


def test_the_results_name_a_rival_that_needs_fewer_classes():
    assert nearest_rival_in_words(SEARCH) == "Another model (Poisson) fitted about as well with 1 class."
    assert not nearest_rival_in_words(SEARCH._replace(rows=tuple(r for r in SEARCH.rows if r.model != "Poisson")))


def test_the_report_says_that_it_is_conditional_on_the_chosen_model():
    searched, alone = Report(reported.with_outliers()), Report(reported.growth())
    for text in (" ".join(searched.writeup["Method"]), searched.summary_html()):
        assert "are conditional on the model that was chosen" in text
    assert "models" in searched.figure_names and searched.tables["models"]
    assert "models" not in alone.figure_names and "conditional on" not in alone.html()


def test_without_a_search_the_models_are_the_stated_ones_counts():
    table = frames.models_table(reported.growth())
    assert table["value"].tolist() == [each.marginal["loo"] for each in reported.growth().solutions.values()]
    assert table.query("chosen")[["model", "classes", "criterion"]].values.tolist() == [["as stated", 2, "loo"]]


def test_estimates_name_their_scale_and_a_censored_fit_is_not_compared_with_a_plain_one():
    data = reported.panel(80)
    data = replace(data, outcome=data.outcome.clip(min=1))
    plain, censored = (reported.fit("growth", data, [1], sampler="none", **keys) for keys in ({}, {"floor": 1}))
    for fit, scale in ((plain, "original"), (censored, "uncensored")):
        scales = frames.estimates_table(fit.solutions).set_index("parameter")["scale"]
        assert scales[["share", "slope", "residual_variance"]].tolist() == ["probability", scale, scale]
    report = Report(censored)
    assert "on the uncensored scale" in " ".join(report.writeup["Results"])
    assert len(report.figure("distribution").axes) == 4
    with pytest.raises(InputError, match="a probability where the other gives them a density"):
        compare({"plain": plain, "censored": censored})


def test_a_pile_has_a_bin_of_its_own_beside_what_a_model_puts_beyond_it():
    data = reported.panel()
    piled = replace(data, outcome=data.outcome.clip(min=2))
    curves = summaries(piled, [[piled] * 3, [data] * 3])[0]
    at = np.flatnonzero(np.isclose(curves.x, 2))[0]
    assert curves.centre[0, at] >= (piled.outcome == 2).sum() and curves.centre[0].sum() == data.observations
    assert np.array_equal(curves.lower[0], curves.centre[0])
    assert curves.centre[0, :at].sum() == 0 < curves.lower[1, :at].sum()


def test_unevenly_spaced_scores_leave_no_bin_empty():
    data = reported.panel()
    scores = replace(data, outcome=np.exp((2 * data.outcome).round() / 10))
    curves = summaries(scores, [[scores] * 3])[0]
    assert (curves.centre > 0).all() and set(curves.x) <= set(scores.outcome)
