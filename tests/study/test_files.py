"""The files between stages, and data to and from other programs."""

import numpy as np
import pandas as pd
import pytest

from enumix.cli import main
from enumix.errors import InputError
from enumix.posterior.blocks import Block
from enumix.study import pointwise
from enumix.study.cells import Series
from enumix.study.design import load_study, parse_study
from enumix.study.records import Record, read_notes, read_records, write_records
from enumix.study.spares import keeping_spares, over_spare


def test_records_come_back(tmp_path):
    arrays = {
        "ids": np.array(["a", "é"]),
        "theta": np.arange(12.0).reshape(3, 4).T,
        "none": np.empty(0),
        "one": np.array("x"),
    }
    write_records(tmp_path / "file", [Record({"text": "a\nb", "n": np.int64(2)}, arrays), Record({}, {})])
    first, second = read_records(tmp_path / "file")
    assert first.notes == {"text": "a\nb", "n": 2}
    np.testing.assert_equal(first.arrays, arrays)
    assert second == ({}, {})
    assert list(read_notes(tmp_path / "file")) == [(first.notes, True), ({}, False)]


def test_a_failed_write_leaves_no_file(tmp_path):
    def records():
        yield Record({}, {"a": np.ones(3)})
        raise OSError("No space left on device")

    with pytest.raises(OSError, match="space"):
        write_records(tmp_path / "file", records())
    assert not list(tmp_path.iterdir())


def test_blocks_come_back_and_read_as_documented(tmp_path):
    rng = np.random.default_rng(1)

    def block(likelihood, points, draws, plug_in=True):
        values = rng.normal(size=(points, draws)).astype(np.float32)
        return Block(likelihood, values, rng.integers(1, 9, points), rng.normal(size=points) if plug_in else None)

    cells = {
        3: [block("marginal", 70, 1000), block("conditional", 5, 1000, False), block("marginal", 2, 1000)],
        4: [block("marginal", 4, 7)],
    }
    files = tmp_path / "values.parquet", tmp_path / "points.parquet"
    with pointwise.writing(*files) as writer:
        for replicate, blocks in cells.items():
            writer.add(replicate, blocks)
    for replicate, blocks in cells.items():
        np.testing.assert_equal(list(pointwise.Reader(*files).blocks(replicate)), blocks)
    values, points = map(pd.read_parquet, files)
    wanted = points.eval("replicate == 3 and likelihood == 'marginal'")
    matrix = values["value"].to_numpy()[np.repeat(wanted, points["draws"])].reshape(wanted.sum(), -1)
    np.testing.assert_array_equal(matrix, np.concatenate([cells[3][0].values, cells[3][2].values]))
    assert points["point"][wanted].tolist() == list(range(1, 73))


def test_a_large_block_comes_back_in_pieces_with_its_excess_once(tmp_path, monkeypatch):
    monkeypatch.setattr(pointwise, "PIECE_VALUES", 250)
    rng, files = np.random.default_rng(2), (tmp_path / "values", tmp_path / "points")
    whole = Block("conditional", rng.random((7, 100), "f4"), np.arange(1, 8), rng.random(7), rng.random(100))
    with pointwise.writing(*files) as writer:
        writer.add(1, [whole])
    _, *columns, excesses = zip(*pointwise.Reader(*files).blocks(1), strict=True)
    np.testing.assert_equal(list(map(np.concatenate, columns)), whole[1:4])
    np.testing.assert_equal(excesses, [whole.excess, None, None, None])


def test_only_a_deleted_file_is_written_over_and_no_spare_is_left(tmp_path):
    def write(name, text):
        with over_spare(tmp_path / name) as file:
            file.write(text)
        return (tmp_path / name).stat().st_ino

    with keeping_spares(tmp_path):
        first, second = write("first", b"a long first text"), write("second", b"second")
        (tmp_path / "first").unlink()
        assert write("third", b"third") == first != second
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"second": b"second", "third": b"third"}


def test_a_batch_without_draws_has_empty_files(tmp_path):
    with pointwise.writing(tmp_path / "a", tmp_path / "b"):
        pass
    assert list(pointwise.Reader(tmp_path / "a", tmp_path / "b").blocks(1)) == []


@pytest.mark.parametrize(
    ("family", "form", "block"),
    [
        ("growth", "csv", {"files": "sim/rep*.csv", "id": "id", "time": "time", "outcome": "y"}),
        ("growth", "wide", {"files": "sim/rep*.csv", "outcome": "y1,y2,y3,y4", "times": [0, 1, 2, 3]}),
        (
            "growth",
            "mplus",
            {"files": "sim/rep*.dat", "names": "id,y1,y2,y3,y4,class", "outcome": "y1,y2,y3,y4", "times": [0, 1, 2, 3]},
        ),
        ("lca", "csv", {"files": "sim/rep*.csv", "items": "u1,u2,u3,u4,u5,u6"}),
    ],
)
def test_exported_data_sets_read_back_as_replicates(tmp_path, family, form, block):
    assert main(["init", str(tmp_path / "s.yaml"), "--family", family]) == 0
    command = ["export", str(tmp_path / "s.yaml"), "n200_high", "--replicates", "11", "--format", form]
    assert main([*command, "--out", str(tmp_path / "sim")]) == 0
    assert main([*command, "--out", str(tmp_path / "sim")]) == 2
    simulated = Series.of(load_study(tmp_path / "s.yaml").condition("n200_high"), 1, seed=1)
    (condition,) = parse_study({"classes": [1], "data": block | {"true_classes": 2}}, "back", tmp_path).conditions
    assert (condition.replicates, condition.true_classes, condition.family.name) == (11, 2, family)
    field = "outcome" if family == "growth" else "answers"
    for replicate in (2, 10):
        original, classes, _ = simulated.data_set(replicate)
        np.testing.assert_array_equal(getattr(condition.data.data_set(replicate), field), getattr(original, field))
    if form == "csv":
        table = pd.read_csv(tmp_path / "sim/rep10.csv")
        np.testing.assert_array_equal(table.groupby("id")["true_class"].first(), classes + 1)


def test_a_data_file_counts_by_its_contents(tmp_path):
    def name(file, text):
        (tmp_path / file).write_text(text)
        study = parse_study({"classes": [1], "data": {"file": file, "items": "a,b"}}, "s", tmp_path)
        return Series.of(study.conditions[0], 1, 1).name

    assert name("a[1].csv", "a,b\n0,1\n") == name("b.csv", "a,b\n0,1\n") != name("b.csv", "a,b\n1,1\n0,0\n")


def test_missing_and_too_few_files_are_refused(tmp_path):
    values = {"classes": [1], "replicates": 2, "data": {"files": "rep*.csv", "items": "a,b"}}
    with pytest.raises(InputError, match=r"data\.files: rep\*\.csv is found neither"):
        parse_study(values, "s", tmp_path)
    (tmp_path / "rep1.csv").write_text("a,b\n")
    with pytest.raises(InputError, match="matches 1"):
        parse_study(values, "s", tmp_path)


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "s.yaml").write_text("mine")
    assert main(["init", str(tmp_path / "s.yaml")]) == 2
    assert (tmp_path / "s.yaml").read_text() == "mine"
