"""A methodologist's own code: plugins, and the workflow as a module."""

import math
import shutil

import numpy as np
import pandas as pd
import pytest
from pipeline.running import PLUGIN, PLUGIN_STUDY, TABLES_ONLY

from enumix import plugins
from enumix.errors import InputError
from enumix.pipeline.launch import WORKFLOW
from enumix.pipeline.options import Options
from enumix.pipeline.plan import Plan
from enumix.pipeline.sizes import Capacity
from enumix.study.cells import Series
from enumix.study.design import parse_study

HEAD = "import numpy as np, pandas as pd\nfrom enumix.plugins import criterion, generator\n"


@pytest.fixture(autouse=True)
def forget_plugins():
    yield
    plugins.load([])


def test_a_study_with_its_own_generator_and_criteria(fresh):
    shutil.copy(PLUGIN, fresh.folder)
    fresh.edit(**PLUGIN_STUDY)
    fresh.run(batch_size=3)
    fits = fresh.table("fits.parquet")
    values = fresh.table("criteria.parquet").query("likelihood == 'marginal'")
    values = values.pivot(index=["replicate", "classes"], columns="criterion", values="value").reset_index()
    np.testing.assert_allclose(values["hq"], values["min_deviance"] + 2 * fits["parameters"] * math.log(math.log(60)))
    np.testing.assert_allclose(values["ebic"], values["mean_deviance"] + fits["parameters"] * math.log(60))
    rates = fresh.table("selection_rates.csv").query("criterion == 'hq'")
    assert rates["rate"].tolist() == [0, 1]
    intercepts = fresh.table("recovery.csv").query("parameter == 'intercept'")
    assert intercepts["truth"].tolist() == [0, 5]
    assert intercepts["bias"].abs().max() < 0.3
    assert "Hannan-Quinn" in (fresh.results / "report.html").read_text()
    assert (fresh.results / "plugins" / PLUGIN.name).read_text() == PLUGIN.read_text()

    text = PLUGIN.read_text().replace("math.log(math.log(fit.persons))", "fit.nothing")
    (fresh.folder / PLUGIN.name).write_text(text)
    line = 1 + text[: text.index("fit.nothing")].count("\n")
    output = fresh.run(*TABLES_ONLY, batch_size=3, status=1)
    assert output.count(f"{PLUGIN.name}, line {line}: AttributeError") == 1
    assert "Traceback" not in output


def test_an_edit_changes_only_the_cells_that_run_the_file(fresh):
    texts = {
        "peak.py": '@criterion("a")\ndef a(fit):\n    return 1\n',
        "draws.py": '@criterion("b", needs="posterior")\ndef b(fit):\n    return 1\n',
        "unused.py": '@generator("c")\ndef c(rng): ...\n',
    }
    for name, text in texts.items():
        (fresh.folder / name).write_text(HEAD + text)
    ways = {"sampled": {}, "maximised": {"analysis": {"sampler": "none"}}}
    fresh.edit(plugins=list(texts), classes=[2], factors={"size": {"large": None}, "way": ways})

    def names():
        return np.array(list(Plan(Options(study=str(fresh.folder / "tiny.yaml")), Capacity(1)).series))

    for name, changed in zip(texts, ([False, True], [True, False], [False, False]), strict=True):
        before = names()
        (fresh.folder / name).write_text(HEAD + texts[name] + "# edited\n")
        assert (names() != before).tolist() == changed


def generated(folder, body, **keys):
    (folder / "mine.py").write_text(f'{HEAD}@generator("mine")\ndef mine(rng):\n    {body}\n')
    study = parse_study({"plugins": "mine.py", "classes": [2], "population": {"generator": "mine"} | keys}, "s", folder)
    return Series.of(study.conditions[0], 2, study.seed)


def test_a_generators_items_keep_their_true_classes(tmp_path):
    frame = "pd.DataFrame({'id': ids, 'true_class': 1 + ids % 2} | {u: (ids + k) % 2 for k, u in enumerate('abc')})"
    series = generated(tmp_path, f"ids = rng.permutation(40); return {frame}")
    data, classes, _ = series.data_set(1)
    assert (series.family.name, series.population.classes, data.items) == ("lca", 2, ("a", "b", "c"))
    assert classes.tolist() == data.answers[:, 0].tolist() == (data.ids.astype(int) % 2).tolist()
    assert data.ids.tolist() == series.data_set(1).data.ids.tolist() != series.data_set(2).data.ids.tolist()


@pytest.mark.parametrize(
    ("body", "keys", "words"),
    [
        ("return 1 / 0", {}, "mine.py, line 5: ZeroDivisionError"),
        ("return [1]", {}, "mine.py, line 3: a generator must give a pandas data frame"),
        ("return pd.DataFrame({'u': [0, 1], 'true_class': [0, 1]})", {}, "line 3: .* `true_class` of whole numbers"),
        ("return 1", {"gap": 2}, "mine.py, line 3: TypeError: .* 'gap'"),
        ("return 1", {"generator": "mien"}, "there is no `mien`; did you mean `mine`"),
    ],
)
def test_a_fault_in_a_generator_is_refused_before_the_run(tmp_path, body, keys, words):
    with pytest.raises(InputError, match=words):
        generated(tmp_path, body, **keys)


def test_the_workflow_as_a_module_with_a_rule_and_keys_of_ones_own(resumed):
    """The Snakefile and its configuration are those that the manual prints."""
    manual = (WORKFLOW / "docs/extending.md").read_text()
    (resumed.folder / "Snakefile").write_text(manual.split("```snakemake\n")[1].split("```")[0])
    (resumed.folder / "config.yaml").write_text("study: tiny.yaml\ncriterion: loo\n")
    resumed.edit(replicates=4)
    output = resumed.call([*resumed.command()[:3], "--cores", "2"])
    assert "4 of 4 cells" in output
    own = pd.read_csv(resumed.results / "loo_rates.csv")
    assert (set(own["criterion"]), set(own["replicates"])) == ({"loo"}, {4})
