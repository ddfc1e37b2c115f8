from pathlib import Path

import pytest

from enumix.api.folder import STAGING, check_folder, claimed, replacing
from enumix.errors import InputError


def write(folder, files, inputs=()):
    with replacing(folder, "last", inputs) as staging:
        for name, text in files.items():
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(text)


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    return {path.relative_to(folder).as_posix(): path.read_text() for path in paths}


def test_a_second_run_replaces_the_first_and_spares_other_files(tmp_path):
    write(tmp_path, {"last": "1", "a": "1", "robust/b": "1"})
    (tmp_path / "notes").write_text("mine")
    write(tmp_path, {"last": "2", "c": "2"})
    assert contents(tmp_path) == {"last": "2", "c": "2", "notes": "mine"}
    assert not (tmp_path / "robust").exists()


def test_a_run_that_breaks_off_leaves_the_earlier_one_whole(tmp_path):
    write(tmp_path, {"last": "1", "a": "1"})
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path, "last", ()) as staging:
        (staging / "a").write_text("2")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"last": "1", "a": "1"}


def test_what_a_killed_run_left_is_cleared(tmp_path):
    (tmp_path / STAGING / "new").mkdir(parents=True)
    (tmp_path / STAGING / "new" / "stale").touch()
    write(tmp_path, {"last": "1"})
    assert contents(tmp_path) == {"last": "1"} and not (tmp_path / STAGING).exists()


@pytest.mark.parametrize("held", ["a", "last", "sub/b"])
def test_a_file_that_is_held_open_leaves_the_earlier_set_whole(held, tmp_path, monkeypatch):
    earlier = {"last": "1", "a": "1", "sub/b": "1"}
    write(tmp_path, earlier)
    replace = Path.replace

    def refusing(path, target):
        if path == tmp_path / held:
            raise PermissionError(13, "The file is in use", str(path))
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(PermissionError):
        patch.setattr(Path, "replace", refusing)
        write(tmp_path, {"last": "2", "a": "2", "c": "2"})
    assert contents(tmp_path) == earlier
    write(tmp_path, {"last": "3"})
    assert contents(tmp_path) == {"last": "3"}


def test_a_folder_has_one_writer_at_a_time(tmp_path):
    with claimed(tmp_path), pytest.raises(InputError, match="another fit is writing"), claimed(tmp_path):
        pass
    with claimed(tmp_path):
        write(tmp_path, {"last": "1"})


def test_a_users_file_is_never_replaced(tmp_path):
    write(tmp_path, {"last": "1", "a": "1"})
    (tmp_path / "b").write_text("mine")
    with pytest.raises(InputError, match="b is in the way"):
        write(tmp_path, {"last": "2", "b": "2"})
    with pytest.raises(InputError, match="would replace the input"):
        write(tmp_path, {"last": "2"}, [tmp_path / "a"])
    with pytest.raises(InputError, match="b is a file"):
        check_folder(tmp_path / "b" / "out", ["a"], [])
    assert contents(tmp_path) == {"last": "1", "a": "1", "b": "mine"}
