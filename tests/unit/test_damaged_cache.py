"""What the starter's users are told when its cache is damaged. Its networks are stand-ins."""

import re
import shutil

import pytest

import tgls
from tgls.addresses import find_model
from tgls.cli.main import main
from tgls.models.starter import build
from tgls.runtime.files import file_digest, write_json
from tgls.store.manifest import check_files, read_manifest

STARTER = "starter:paraphrase"


@pytest.fixture
def built(tmp_path, monkeypatch):
    def make(part, out):
        (network := out / "model.onnx").write_text(f"no real {part}")
        write_json(out / build.CHECKSUMS, {network.name: file_digest(network)})

    monkeypatch.setenv("TGLS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(build, "_build", make)
    find_model(STARTER)
    return tmp_path / "cache/starter"


@pytest.mark.parametrize("file", ["tgls.json", "generator/model.onnx"])
@pytest.mark.parametrize("is_lost", [False, True])
def test_a_damaged_starter_says_which_folder_to_delete(built, file, is_lost):
    path = find_model(STARTER) / file
    path.unlink()
    if not is_lost:
        path.write_text("{")
    with pytest.raises(tgls.UserError, match=re.escape(f"Delete {built}. ")):
        tgls.load(STARTER)


@pytest.mark.parametrize("is_lost", [False, True])
def test_so_does_a_damaged_critic_that_is_used_alone(built, is_lost, tmp_path, capsys):
    if is_lost:
        next(built.glob("critic-*/model.onnx")).unlink()
    (tmp_path / "rows.csv").write_text("source,rewrite\nHow do I pay?,How can I pay?\n")
    assert main(["verify", str(tmp_path / "rows.csv")]) == 2
    assert f"Delete {built}" in capsys.readouterr().err


def test_a_damaged_part_gets_no_new_checksums(built):
    shutil.rmtree(find_model(STARTER))
    next(built.glob("generator-*/model.onnx")).write_text("spoiled")
    with pytest.raises(tgls.UserError, match="generator is damaged"):
        find_model(STARTER)


def test_upgrade_gives_the_starter_a_folder_that_shares_nothing_with_the_cache(built, tmp_path):
    out = tmp_path / "own"
    assert main(["upgrade", STARTER, "-o", str(out)]) == 0
    assert read_manifest(out).files == read_manifest(find_model(STARTER)).files
    for file in built.glob("*/model.onnx"):
        file.write_text("spoiled")
    check_files(out, read_manifest(out))
