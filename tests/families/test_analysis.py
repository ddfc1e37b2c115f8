"""The keys of the analysis block that every family shares."""

import pytest

from enumix.errors import InputError
from enumix.families.analysis import Analysis


def test_switches_left_out_are_on_for_one_data_set_only():
    assert Analysis().starts == 0 and not Analysis().searches
    resolved = Analysis().for_one_data_set()
    assert resolved.starts and resolved.searches and resolved.wanted_draws
    fixed = Analysis.parse({"maximum_likelihood": False, "sampler": {"draws": 1000}}).for_one_data_set()
    assert fixed.starts == 0 and not fixed.wanted_draws


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"sampler": "none", "maximum_likelihood": False}, "nothing to fit"),
        ({"sampler": {"draws": 10**6}}, "raise thin"),
        ({"sampler": {"until": {"max_draws": 500}}}, "below draws"),
        ({"sampler": {"start": {"a": [1], "b": [1, 2]}}}, "differ in length"),
        ({"maximum_likelihood": {"starts": 0}}, "maximum_likelihood.starts"),
        ({"bootstrap": 10}, "at least 19"),
    ],
)
def test_impossible_settings_are_refused(values, message):
    with pytest.raises(InputError, match=message):
        Analysis.parse(values)
