import pytest

from enumix.errors import InputError
from enumix.families.growth.spec import GrowthAnalysis
from enumix.settings import parse_yaml, read_yaml, to_yaml


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("degre: 1", "degre: unknown key; did you mean `degree`?"),
        ("sampler: {chain: 2}", "sampler.chain: unknown key; did you mean `chains`?"),
        ("priors: {covariance: {df: 2, scal: 1}}", "priors.covariance.scal: unknown key; did you mean `scale`?"),
        ("priors: {covariance: {df: 2}}", "priors.covariance.scale: is required"),
        ("degree: true", "degree: cannot be true or false"),
        ("priors: {means: {mean: [1, true], variance: 1}}", "priors.means.mean: cannot be true or false"),
        ("degree: 1.5", "degree: must be a whole number, not 1.5"),
        ("degree: 4", "degree: must be at most 3, not 4"),
        ("sampler: 3", "sampler: must be `key: value` pairs, not 3"),
        ("priors: {means: {mean: x, variance: 1}}", "priors.means.mean: must be a number or a list, not `x`"),
        ("priors: {means: {variance: -1}}", "priors.means.variance: must be above 0, not -1"),
        ("priors: {means: {variance: [1, -1]}}", "priors.means.variance (entry 2): must be above 0, not -1"),
        (
            "priors: {means: {mean: [[1, 2], [3, x]], variance: 1}}",
            "priors.means.mean (row 2, entry 2): must be a number, not `x`",
        ),
        ("priors: {means: {mean: .inf, variance: 1}}", "priors.means.mean: must be a finite number, not Infinity"),
        ("residuals: t", "residuals: must be `normal`, `student_t` or `laplace`, not `t`"),
        ("knots: [2, 1]", "knots must rise"),
    ],
)
def test_a_fault_gets_its_place_and_cause(text, message):
    with pytest.raises(InputError) as caught:
        GrowthAnalysis.parse(parse_yaml(text, ""), "a.yaml")
    assert str(caught.value) == f"a.yaml: {message}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("# nothing\n", "is empty"),
        ("- 1\n", "must hold `key: value` pairs"),
        ("a: 1\nb: 2\na: 3\n", "line 3: the key `a` is given twice"),
        ("a:\n\tb: 1\n", "line 2: indent with spaces"),
        ("a: [1, 2\nb: 3\n", "begins on line 1"),
    ],
)
def test_a_broken_file_gets_one_line(tmp_path, text, message):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match=message) as caught:
        read_yaml(tmp_path / "a.yaml")
    assert "\n" not in str(caught.value)


def test_yaml_is_version_1_2_both_ways():
    assert parse_yaml("a: 1e10\nno: no", "") == {"a": 1e10, "no": "no"}
    row = [1e-12, 2.5]
    values = {"z": "007", "a": {"table": [row, row]}, "text": "1e5", 2: None}
    assert list(parse_yaml(to_yaml(values), "").items()) == list(values.items())
    assert "&" not in to_yaml(values)
