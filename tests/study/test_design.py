import hashlib
from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enumix import plugins
from enumix.errors import InputError
from enumix.pipeline.launch import WORKFLOW, find_study
from enumix.study.cells import Series
from enumix.study.design import Study, load_study, parse_study
from enumix.study.factors import patched

STUDY = {
    "seed": 3,
    "replicates": 4,
    "classes": [1, 2],
    "population": {
        "family": "growth",
        "times": [0, 1, 2, 3],
        "shares": [0.5, 0.5],
        "means": [[2, 0.5], [1, 0]],
        "covariance": [[0.25, 0], [0, 0.04]],
        "residual_variance": 0.2,
    },
    "factors": {
        "size": {"small": {"population": {"n": 30}}, "large": {"population": {"n": 50}}},
        "model": {"shared": None, "own": {"analysis": {"class_specific": ["covariance"]}}},
    },
}


def study(**patch):
    return parse_study(patched(deepcopy(STUDY), patch), "test")


def names(study):
    return [condition.name for condition in study.conditions]


def series(study, name, classes=2):
    return Series.of(study.condition(name), classes, study.seed)


def test_factors_cross_in_order():
    assert names(study()) == ["small_shared", "small_own", "large_shared", "large_own"]
    assert study().condition("large_own").levels == {"size": "large", "model": "own"}


def test_without_factors_the_condition_is_base():
    assert names(study(factors=None, population={"n": 30})) == ["base"]


def test_mappings_merge_lists_replace_and_null_restores():
    base = {"sampler": {"chains": 1, "draws": 50}, "class_specific": ["covariance"], "degree": 2}
    patch = {"sampler": {"draws": 70}, "class_specific": ["residual_variance"], "degree": None}
    level = {"population": {"n": 30}, "analysis": patch}
    analysis = parse_study(STUDY | {"analysis": base, "factors": {"only": {"a": level}}}, "test").conditions[0].analysis
    assert (analysis.sampler.chains, analysis.sampler.draws, analysis.degree) == (1, 70, 1)
    assert analysis.class_specific == ["residual_variance"]


def test_exclude_leaves_out_conditions_and_unused_levels():
    assert names(study(exclude=[{"size": "small", "model": "own"}])) == ["small_shared", "large_shared", "large_own"]
    assert study(exclude=[{"size": "small", "model": ["own", "shared"]}]).factors["size"] == ("large",)


def test_a_level_sets_its_own_classes_and_replicates():
    values = patched(STUDY, {"factors": {"size": {"large": {"classes": [3, 2], "replicates": 9}}}})
    small, large = parse_study(values, "test").conditions[::2]
    assert (small.classes, small.replicates, large.classes, large.replicates) == ((1, 2), 4, (2, 3), 9)
    assert {each.replicates for each in parse_study(values, "test", replicates=2).conditions} == {2}


def test_the_shorthand_factor_equals_the_long_form():
    sweep = {"small": None, "large": None, "vary": "population.n", "values": [30, 50]}
    assert study(factors={"size": sweep}).factors["size"] == ("n30", "n50")
    assert study(factors={"size": sweep | {"names": ["small", "large"]}}) == study()


def test_a_key_with_nothing_after_it_has_its_default():
    empty = dict.fromkeys(("title", "aims", "exclude", "selection", "format"))
    assert parse_study(STUDY | empty, "s") == parse_study(STUDY, "s")


def test_levels_may_be_named_by_numbers_and_by_no(tmp_path):
    text = (WORKFLOW / "config/studies/paper.yaml").read_text().replace("n300:", "300:").replace("high:", "no:")
    (tmp_path / "s.yaml").write_text(text + "exclude: [{size: 300, balance: unequal}]\n")
    assert names(load_study(tmp_path / "s.yaml"))[0] == "300_no_equal"


@pytest.mark.parametrize(
    ("patch", "words"),
    [
        ({"replicate": 5}, ["replicate", "unknown key"]),
        ({"replicates": 0}, ["replicates", "at least 1"]),
        ({"classes": [1, 1]}, ["classes", "twice"]),
        ({"classes": None}, ["classes", "missing"]),
        ({"population": {"family": "groth"}}, ["population.family", "growth or lca"]),
        ({"population": {"shares": [0.5, 0.6]}}, ["population", "shares", "sum to 1"]),
        ({"population": {"covariance": [[1, 2], [2, 1]]}}, ["population", "covariance", "eigenvalue"]),
        ({"population": {"means": [[2, 0.5], [1]]}}, ["population", "means", "ragged"]),
        ({"analysis": {"sampler": {"chain": 2}}}, ["analysis", "sampler.chain", "unknown key"]),
        ({"factors": {"model": {"own": {"analyses": {}}}}}, ["factors.model.own", "analyses"]),
        ({"factors": {"model": {"own": {"population": {"n": 9}}}}}, ["size.small", "model.own", "population.n"]),
        ({"factors": {"rate": {"a": {}}}}, ["factors.rate", "column"]),
        ({"factors": {"more": {}}}, ["factors.more", "no levels"]),
        ({"factors": {"x": {"a_b": {}, "a": {}}, "y": {"c": {}, "b_c": {}}}}, ["both give the name"]),
        ({"factors": {name: {"vary": "replicates", "values": list(range(1, 40))} for name in "abc"}}, ["limit"]),
        ({"factors": {"more": [100, 200]}}, ["more is a list", "vary"]),
        ({"factors": {"more": {"vary": "n", "values": [9]}}}, ["factors.more", "must begin with", "population"]),
        ({"factors": {"more": {"values": [9]}}}, ["factors.more", "vary: is required"]),
        ({"factors": {"more": {1: {}, "1": {"replicates": 2}}}}, ["the name 1 is given twice"]),
        ({"format": 2, "novelty": 1}, ["later release"]),
        ({"exclude": [{"size": "tiny"}]}, ["exclude", "no level tiny"]),
        ({"exclude": [{"size": ["small", "large"]}]}, ["exclude", "no condition"]),
        ({"data": {"file": "a.csv", "outcome": "y"}}, ["either `population`"]),
        ({"selection": {"unconverged": "drop"}}, ["selection.unconverged", "drop_fit"]),
    ],
)
def test_a_fault_gets_one_line_with_its_place_and_cause(patch, words):
    with pytest.raises(InputError) as refusal:
        study(**patch)
    assert "\n" not in str(refusal.value)
    assert all(word in str(refusal.value) for word in words), refusal.value


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 5) | st.sampled_from(["growth", "size", "small", "population.n", ""]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["vary", "values", "size", "family", "population", "n", 1]), inner, max_size=2
        )
    ),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.sampled_from([*STUDY, "exclude", "analysis", "selection", "data"]), VALUES)
def test_any_value_is_taken_or_refused_without_a_traceback(key, value):
    try:
        assert study(**{key: value}).conditions
    except InputError as refusal:
        assert str(refusal)


@pytest.mark.parametrize("path", sorted((WORKFLOW / "config").glob("[st]*/*.yaml")), ids=lambda path: path.stem)
def test_shipped_files_resolve_and_parse_back(path):
    loaded = load_study(path)
    assert Study.from_resolved(loaded.resolved()).resolved() == loaded.resolved()
    for condition in loaded.conditions:
        first = Series.of(condition, condition.classes[0], loaded.seed)
        assert Series.parse(first.plain()).name == first.name
    plugins.load([])


def test_cells_ignore_names_order_and_other_conditions():
    renamed = {
        "size": {"small": None, "large": None, "huge": {"population": {"n": 99}}, "x": {"population": {"n": 50}}}
    }
    other = study(factors=renamed, replicates=50, classes=[2, 3], selection={"unconverged": "drop_fit"})
    assert series(other, "x_own").name == series(study(), "large_own").name


def test_anything_that_changes_a_cell_changes_its_name():
    changed = [{"seed": 4}, {"population": {"residual_variance": 0.3}}, {"analysis": {"sampler": {"thin": 2}}}, {}]
    found = {series(study(**patch), "small_own", classes).name for patch in changed for classes in (1, 2)}
    assert len(found) == 8


def test_priors_for_one_count_leave_the_other_counts_alone():
    other = study(analysis={"priors": {"by_classes": {2: {"shares": {"concentration": [75, 25]}}}}})
    assert series(other, "small_own", 1).name == series(study(), "small_own", 1).name
    assert series(other, "small_own", 2).name != series(study(), "small_own", 2).name


def test_a_larger_count_adds_a_bootstrap_test_to_the_largest():
    two, three = (study(analysis={"bootstrap": 19}, classes=counts) for counts in ([1, 2], [1, 2, 3]))
    assert series(two, "small_own", 1).name == series(three, "small_own", 1).name
    assert series(two, "small_own", 2).name != series(three, "small_own", 2).name


@pytest.mark.parametrize("name", ["paper", "paper_shared"])
def test_the_papers_data_sets_are_bit_for_bit_what_they_were(name):
    paper, found = load_study(find_study(name)), hashlib.sha256()
    for condition in paper.conditions:
        for replicate in (1, 2, 200):
            data, classes, _ = Series.of(condition, 1, paper.seed).data_set(replicate)
            found.update(data.outcome.astype("<f8").tobytes() + data.time.astype("<f8").tobytes())
            found.update(classes.astype("<i8").tobytes())
    assert found.hexdigest()[:16] == "510c2a088428a770"


def test_a_study_beyond_the_limit_of_cells_is_refused_before_its_conditions_are_read():
    sizes = {"vary": "population.n", "values": list(range(100, 1100))}
    values = {"replicates": 100_000, "classes": [1, 2], "population": {"family": "unread"}, "factors": {"n": sizes}}
    with pytest.raises(InputError, match=r"200,000,000 cells .* the limit is 2,000,000"):
        parse_study(values, "huge")


@pytest.mark.parametrize(
    ("figures", "words"),
    [
        ({"criteria": ["bicc"]}, "figures.criteria: there is no `bicc`; did you mean `bic`"),
        ({"labels": {"n.n3": "Three"}}, "figures.labels: there is no `n.n3`"),
        ({"x": "n", "rows": "n"}, "`n` is given twice"),
    ],
)
def test_a_figures_block_is_checked(figures, words):
    with pytest.raises(InputError, match=words):
        parse_study({"factors": {"n": {"vary": "population.n", "values": [1, 2]}}, "figures": figures}, "s")
