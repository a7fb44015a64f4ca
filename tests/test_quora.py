"""benchmarks/quora.py at a small size, and the mining that its best method rests on."""

import pytest
import quora
from tiny import make_workspace, train

from tgls.config import load_params
from tgls.profiles import profile_text
from tgls.store.layout import MINED, MODEL
from tgls.store.manifest import read_manifest
from tgls.store.mined import RELATIVES_FILE
from tgls.store.prepared import read_pairs
from tgls.tasks.paraphrase.relatives import loose_relatives
from tgls.text.pair import Example

ALIKE = [
    "How do I return a damaged garden chair?",
    "How do I return a damaged garden chair quickly?",
    "How do I return 2 damaged garden chair?",
]


@pytest.mark.parametrize("name", quora.METHODS)
def test_a_method_is_valid_and_has_no_model_that_saw_labelled_paraphrases(name, tmp_path):
    method, path = quora.METHODS[name], tmp_path / "params.yaml"
    path.write_text(profile_text(method.profile, wording="close"))
    quora.change_params(path, method.changes)
    params = load_params(path)
    assert params.train_ce.learning_rate == method.changes["train_ce.learning_rate"]
    assert params.free is params.teacher is params.data.pairs is None


@pytest.mark.parametrize(("margin", "relatives"), [(None, None), (0.6, ALIKE[1:2]), (1, None)])
def test_a_relative_need_only_be_alike_but_keeps_the_facts(
    tiny_models, tmp_path, margin, relatives
):
    changes = {"mine.min_margin": margin, "mine.excused": ["content", "form"]}
    root = make_workspace(tmp_path, tiny_models, changes=changes | {"data.snapshot": None})
    with (root / "data/corpus.txt").open("a") as corpus:
        corpus.write("\n".join(ALIKE))
    train(root, ["prepare", "mine"])
    assert dict(read_pairs(root / MINED / RELATIVES_FILE)).get(ALIKE[0]) == relatives


def relatives_of(sentences):
    return loose_relatives(sentences, 0.17, guards=[], count=2, seed=0)


def test_a_distant_pair_is_related_where_nothing_else_is_near_but_not_among_its_like():
    pair = ["Can I paint a wooden fence in winter?", "Can I paint a wooden boat in summer?"]
    things = ["shed", "door", "table", "gate", "floor", "bench", "spoon", "stool", "crate", "desk"]
    crowd = [f"Can I paint a wooden {thing}?" for thing in things]
    assert relatives_of([*pair, *ALIKE])[pair[0]] == pair[1:]
    assert pair[0] not in relatives_of([*pair, *ALIKE, *crowd])


def test_a_question_that_many_have_asked_has_relatives():
    openings = [f"How {verb} {who}" for verb in ("do", "can", "should") for who in ("I", "we")]
    asked = [f"{start} return {its} chair?" for start in openings for its in ("a", "the", "my")]
    found = relatives_of(asked)
    assert list(found) == asked
    assert all(len(own) == 2 and source not in own for source, own in found.items())
    assert len({text for own in found.values() for text in own}) > len(asked) / 2


@pytest.mark.parametrize("sentences", [["Why is it so?"], ["Why is it so?", "What is that?"]])
def test_sentences_without_content_have_no_relatives(sentences):
    assert relatives_of(sentences) == {}


def test_a_workspace_of_another_method_is_refused(tmp_path):
    (tmp_path / "params.yaml").write_text(text := profile_text("cpu"))
    with pytest.raises(SystemExit, match="not made for the method paper"):
        quora.train("paper", tmp_path, tmp_path)
    assert (tmp_path / "params.yaml").read_text() == text


def test_a_test_question_in_the_corpus_is_refused(tmp_path, monkeypatch, capsys):
    (tmp_path / "train.txt").write_text("\n".join(ALIKE[1:]))
    (tmp_path / "test.tsv").write_text(f"source\treference\n{ALIKE[0]}\t{ALIKE[1]}\n")
    monkeypatch.setattr("sys.argv", ["quora.py", "loose", str(tmp_path), str(tmp_path / "new")])
    with pytest.raises(SystemExit):
        quora.main()
    assert "holds 1 of the test's questions" in capsys.readouterr().err


def test_the_model_is_scored_without_its_guards_and_with_them(paraphraser, tmp_path):
    before = read_manifest(paraphraser / MODEL)
    (tmp_path / "artifacts").symlink_to(paraphraser / "artifacts")
    source = "Why was order 4471 not sent to Leeds?"
    _, _, *rows = quora.table("loose", tmp_path, [Example(source, ("Where is order 4471?",))])
    assert [row.split("|")[1].strip() for row in rows] == ["copy the input", "no guards", "guards"]
    loose, safe = ((tmp_path / f"outputs/{n}.txt").read_text() for n in ("no_guards", "guards"))
    assert "4471" in safe and "4471" not in loose
    assert read_manifest(paraphraser / MODEL) == before
