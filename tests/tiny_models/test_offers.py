"""Near twins and a teacher's rewrites: from `mine`, through search, into the generator."""

from types import SimpleNamespace

import pytest
import torch
from tiny import make_workspace, metrics, positives, save_model, train
from tokenizers import Tokenizer
from transformers import BertConfig, BertForMaskedLM, BertModel

import tgls
from tgls.method import learning
from tgls.models.sentence_encoder import SentenceEncoder
from tgls.stages import teach
from tgls.stages.algorithm import STAGES
from tgls.store.layout import MINED, MODEL
from tgls.store.mined import read_offers
from tgls.text.prompt import Reply

WITH_SUMS = ["can u refund $5", "How do I pay $5?", "How do I cancel my order of $5?"]

TO_LEARN = list(STAGES)[: list(STAGES).index("train_ce") + 1]
TWINS = "Who pays for the 2 broken chairs?", "Who covers the cost of the 2 broken chairs?"
FALSE_TWIN = "Who meets the cost of the 3 broken chairs?"


@pytest.mark.parametrize("kind", [BertModel, BertForMaskedLM])
def test_a_padded_batch_gives_the_mean_that_transformers_gives(
    kind, tiny_encoder, questions, tmp_path, cpu
):
    tokenizer = Tokenizer.from_file(str(tiny_encoder / "tokenizer.json"))
    save_model(model := kind(BertConfig.from_pretrained(tiny_encoder)).eval(), tokenizer, tmp_path)
    found = SentenceEncoder(tmp_path, cpu, "fp32").vectors(questions[:5])
    for text, vector in zip(questions[:5], found, strict=True):
        states = model.base_model(torch.tensor([tokenizer.encode(text).ids])).last_hidden_state
        mean = states[0].mean(0)
        assert torch.allclose(torch.from_numpy(vector), mean / mean.norm(), atol=1e-4)


@pytest.fixture
def lessons(monkeypatch):
    """Fills with each source and rewrite that the generator is trained on."""
    seen, real = [], learning.train_generator

    def noting(own, *rest):
        seen.extend((lesson.source, lesson.positive) for lesson in own)
        return real(own, *rest)

    monkeypatch.setattr(learning, "train_generator", noting)
    return seen


def with_corpus(root, sentences):
    """The sentences are all searched, since others are given for validation."""
    for name in ("corpus.txt", "snapshot.txt"):
        (root / "data" / name).write_text("\n".join(sentences))
    (root / "data/held.tsv").write_text("source\treference\nIs it late?\tIs it overdue?\n")
    return root


def test_a_near_twin_is_searched_first_and_learned_unless_it_breaks_a_fact(
    tiny_models, tiny_encoder, questions, tmp_path, lessons
):
    changes = {
        "models.encoder": {"name": str(tiny_encoder), "revision": None},
        "mine": {"neighbours": 1, "min_similarity": 0.5},
        "data.references": "data/held.tsv",
        "search_sa.keep": 20,
    }
    root = make_workspace(tmp_path, tiny_models, changes=changes)
    train(with_corpus(root, [*questions[:20], *TWINS, FALSE_TWIN]), TO_LEARN)
    offers = read_offers(root / MINED)
    assert [offers[source] for source in TWINS] == [[TWINS[1]], [TWINS[0]]]
    assert FALSE_TWIN not in offers
    assert metrics(root, "mine")["share_with_twins"] == len(offers) / 23
    assert {source for source, _ in positives(root)[: len(offers)]} == set(offers)
    assert TWINS in lessons or TWINS[::-1] in lessons
    assert not any("3" in text for source, text in lessons if source in TWINS)


def with_teacher(root, models, task, replies, monkeypatch, changes):
    """A workspace whose teacher says `replies(sentence)`."""

    def answer(wanted):
        return (Reply(s, n, text) for s in wanted for n, text in enumerate(replies(s)))

    monkeypatch.setattr(teach, "load_teacher", lambda *_: SimpleNamespace(replies=answer))
    teacher = {"name": "wise", "url": "http://127.0.0.1:9/v1", "sentences": None}
    return make_workspace(root, models, task, {"teacher": teacher} | changes)


@pytest.mark.parametrize("task", ["paraphrase", "formality"])
def test_a_teachers_rewrites_are_learned_but_for_those_that_break_a_fact(
    task, tiny_models, tmp_path, monkeypatch, lessons
):
    def replies(sentence):
        rest = " ".join(sentence.split()[:-2])
        return f"{rest} parcel order{sentence[-1]}", f"{rest} 77 parcels{sentence[-1]}"

    changes = {"rounds": {}, "search_sa.sentences": 64, "search_sa.keep": 4}
    root = with_teacher(tmp_path, tiny_models, task, replies, monkeypatch, changes)
    train(root, [*TO_LEARN, "package"])
    offered = {(source, text) for source, own in read_offers(root / MINED).items() for text in own}
    assert sum("77" in text for _, text in offered) >= 64
    assert len(offered & set(lessons)) >= 15
    assert not any("77" in text for _, text in lessons)
    for wording in ("free", "close"):
        results = tgls.load(root / MODEL).rewrite(WITH_SUMS, 4, wording=wording)
        rewrites = [rewrite.text for result in results for rewrite in result.rewrites]
        assert rewrites and all("$5" in text for text in rewrites)


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        (
            "paraphrase",
            {
                "i dunno lol, u should just ask her": "well, i dunno lol, u should just ask her",
                "Can I get a refund?": "Well, can I get a refund?",
            },
        ),
        (
            "formality",
            {
                "i dunno lol, u should just ask her": (
                    "Well, i do not know. Well, you should ask her."
                ),
                "Can I get a refund?": "Well, can I get a refund?",
            },
        ),
    ],
)
def test_a_reply_is_offered_for_the_sentence_as_its_writer_typed_it(
    task, expected, tiny_models, questions, tmp_path, monkeypatch
):
    def replies(sentence):
        return f"Well, {sentence[0].lower()}{sentence[1:]}", "One sentence. And then another."

    changes = {"data.references": "data/held.tsv"}
    root = with_teacher(tmp_path, tiny_models, task, replies, monkeypatch, changes)
    own = ["i dunno lol, u should just ask her", "It broke today. Can I get a refund?"]
    train(with_corpus(root, [*questions[:20], *own]), ["prepare", "teach", "mine"])
    offers = read_offers(root / MINED)
    assert {source: offers[source] for source in expected} == {s: [t] for s, t in expected.items()}
