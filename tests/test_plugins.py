import math

import numpy as np
import pytest

from enumix import plugins
from enumix.posterior.blocks import Block
from enumix.posterior.criteria import MAXIMUM, Peak, labels, rows
from enumix.posterior.reduction import criteria_rows

HEAD = "import math\nfrom enumix.plugins import criterion, generator\n"
PEAK = Peak(100.0, 3, 5, np.array([[1.0, 0.0], [0.25, 0.75]]), np.array([1, 4]))


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "mine.py").write_text(HEAD + text)
        return plugins.load(["mine.py"], tmp_path)

    yield load
    plugins.load([])


def at_peak():
    return {row.criterion: row.value for row in rows(MAXIMUM, PEAK, "marginal")}


def test_a_criterion_of_the_maximum_sees_every_person(load):
    load('@criterion("mine", label="Mine")\ndef f(fit):\n    return fit.min_deviance + fit.membership[:, 1].sum()')
    assert at_peak()["mine"] == 103
    assert labels()["mine"] == "Mine"


def test_a_criterion_of_the_posterior_can_rebuild_waic(load):
    load('@criterion("mine", needs="posterior")\ndef f(fit):\n    return -2 * (fit.predictive - fit.variance).sum()')
    values = np.random.default_rng(1).normal(size=(3, 200)).astype(np.float32)
    found = {row.criterion: row.value for row in criteria_rows([Block("marginal", values, np.array([1, 5, 2]), None)])}
    assert found["mine"] == pytest.approx(found["waic"])


def test_an_edited_file_replaces_what_it_registered(load):
    load('@criterion("first")\ndef f(fit):\n    return 1')
    load('@criterion("other")\ndef f(fit):\n    return 2')
    assert (at_peak().get("first"), at_peak()["other"]) == (None, 2)
    plugins.load([])
    assert "other" not in labels()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("def f(:\n", r"mine.py, line 3: SyntaxError"),
        ("\nimport no_such_package\n", r"mine.py, line 4: ModuleNotFoundError"),
        ('@criterion("bic")\ndef f(fit): ...', r"mine.py, line 3: enumix has its own `bic`"),
        ('@criterion("a", needs="mode")\ndef f(fit): ...', r"mine.py, line 3: `needs` must be"),
        ("@criterion\ndef f(fit): ...", r"mine.py, line 3: give a name"),
        ('@generator("a")\ndef f(rng): ...\n@generator("a")\ndef g(rng): ...', r"line 5: `a` is registered .* line 3"),
        ("x = 1", r"mine.py registers nothing"),
        ('@criterion("a")\ndef f(fit):\n    return math.log(0)', r"mine.py, line 5: ValueError"),
        ('@criterion("a")\ndef f(fit):\n    return fit.membership', r"mine.py, line 3: .* must give one number"),
    ],
)
def test_a_fault_names_its_file_and_line(load, text, words):
    with pytest.raises(plugins.PluginError, match=words):
        load(text)
        at_peak()


def test_caic_and_icl_bic():
    found = at_peak()
    assert found["caic"] == pytest.approx(100 + 3 * (math.log(5) + 1))
    assert found["icl_bic"] == pytest.approx(found["bic"] - 2 * 4 * (0.25 * math.log(0.25) + 0.75 * math.log(0.75)))
