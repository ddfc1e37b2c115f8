"""From one wave's fit to the next wave's priors."""

import pandas as pd
import pytest

import enumix
from enumix.cli import main
from enumix.settings import read_yaml

ITEMS = ["u1", "u2", "u3", "u4", "u5", "u6"]
SAMPLER = {"chains": 2, "warmup": 300, "draws": 500}


@pytest.fixture(scope="module")
def waves(request, tmp_path_factory):
    """The first wave's folder and result, and a small second wave whose items come in another order."""
    frame, folder = pd.read_csv(request.config.rootpath / "tests/fixtures/lca.csv"), tmp_path_factory.mktemp("wave1")
    analysis = {"sampler": SAMPLER | {"start": {"share": [0.7, 0.3]}}, "priors": {"thresholds": {"variance": 5}}}
    first = enumix.fit(frame[:540], items=ITEMS, classes=[1, 2], analysis=analysis, search=False)
    first.save(folder)
    return folder, first, frame[540:]


def test_the_second_wave_builds_on_the_first(waves, tmp_path, capsys):
    folder, first, frame = waves
    file = tmp_path / "wave2.yaml"
    assert main(["priors", str(folder), "--widen", "4", "--out", str(file)]) == 0
    assert "priors for 1 and 2 classes" in capsys.readouterr().out
    block = read_yaml(file)
    assert block["sampler"] == SAMPLER
    earlier = first.estimates.query("classes == 2 and parameter == 'u1$1'")
    thresholds = block["priors"]["by_classes"][2]["thresholds"]
    assert thresholds["mean"]["u1"] == pytest.approx(earlier["mean"].tolist(), abs=1e-3)
    assert thresholds["variance"]["u1"] == pytest.approx((4 * earlier["sd"] ** 2).tolist(), rel=0.01)

    second = enumix.fit(frame, items=ITEMS[::-1], classes=[1, 2, 3], analysis=file, draws=5000, search=False)
    later = second.estimates.query("classes == 2 and parameter == 'u1$1'")
    assert (abs(later["mean"].to_numpy() - earlier["mean"]) < 4 * earlier["sd"]).all()
    assert (later["sd"].to_numpy() < 2.1 * earlier["sd"]).all()
    assert second.solution(3).model.exchangeable
    assert "Dirichlet with concentration" in second.choose(2).report.html()


@pytest.mark.parametrize(
    ("flags", "message"), [([], "add --force"), (["--force", "--widen", "0.5"], "1 or more"), (["--widen=nan"], "nan")]
)
def test_a_refusal_leaves_the_file_alone(waves, tmp_path, capsys, flags, message):
    file = tmp_path / "mine.yaml"
    file.write_text("degree: 2\n")
    assert main(["priors", str(waves[0]), "--out", str(file), *flags]) == 2
    assert message in capsys.readouterr().err
    assert file.read_text() == "degree: 2\n"
