"""What is built once appears whole or not at all."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tgls.errors import UserError
from tgls.models.starter import build
from tgls.runtime.cache import made_once


def test_many_users_at_once_build_a_folder_once(tmp_path):
    built = []

    def make(folder):
        built.append((folder / "weights").write_text("whole"))

    with ThreadPoolExecutor(4) as pool:
        folders = list(pool.map(lambda _: made_once(tmp_path / "part", make), range(8)))
    assert len(built) == 1
    assert {(folder / "weights").read_text() for folder in folders} == {"whole"}


def test_an_interrupted_build_leaves_nothing_in_the_next(tmp_path):
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        made_once(tmp_path / "part", interrupted)
    assert not (tmp_path / "part").exists()
    folder = made_once(tmp_path / "part", lambda folder: (folder / "whole").touch())
    assert [path.name for path in folder.iterdir()] == ["whole"]


def test_a_cache_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match=r"(?s)Cannot write to .*file.*TGLS_CACHE"):
        made_once(tmp_path / "file/part", print)


def test_a_damaged_part_of_the_starter_is_never_handed_out(tmp_path, monkeypatch):
    def export(part, base, adapter, out):
        (out / "model.onnx").write_text("whole")

    monkeypatch.setenv("TGLS_CACHE", str(tmp_path))
    monkeypatch.setattr(build, "export", export)
    monkeypatch.setattr("tgls.models.pretrained.locate", lambda model: tmp_path)
    (build.built("critic") / "model.onnx").write_text("holed")
    with pytest.raises(UserError, match=r"(?s)critic is damaged.*Delete .*starter"):
        build.built("critic")
