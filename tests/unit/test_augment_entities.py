import json
from pathlib import Path

import pytest
import yaml
from test_augment import fake, write  # noqa: F401

from tgls.augmentation.spans import follow
from tgls.cli.main import main

pytestmark = pytest.mark.usefixtures("rewriter")

PAY, PAID = "How do I pay my gold card?", "How can I settle my gold card?"
NLU = """\
nlu:
- intent: pay
  examples: |
    - How do I pay my [gold](card:premium) card?
- intent: no
  metadata: {team: cards}
  examples:
  - text: 'Not the [red]{"entity": "card"} one'
    metadata: {mood: 1}
"""
EXTRA_NLU = """\
version: "3.1"
nlu:
- intent: pay
  metadata:
    tgls_model_version: "0123456789ab"
  examples: |
    - How can I settle my [gold](card:premium) card?
- intent: 'no'
  metadata:
    team: cards
    tgls_model_version: "0123456789ab"
  examples:
  - text: 'Please not the [red]{"entity": "card"} one'
    metadata:
      mood: 1
"""


@pytest.fixture
def rewriter(fake):  # noqa: F811
    fake.rewrites = {
        PAY: ["How would someone settle a golden card?", PAID],
        "Not the red one": ["Please not the red one"],
    }
    return fake


def augment(file, out, *more):
    return main(["augment", "model", file, "-o", out, *more])


def save(**cells):
    Path("in.jsonl").write_text(json.dumps({"text": PAY, "intent": "pay"} | cells))
    return "in.jsonl"


def extra_row(file):
    assert augment(file, "out.jsonl") == 0
    return json.loads(Path("out.jsonl").read_text().splitlines()[0])


def test_a_rasa_folder_gives_rasa_data(rewriter, capsys):
    Path("data").mkdir()
    Path("data/nlu.yml").write_text(NLU)
    Path("data/rules.yml").write_text("rules: []\n")
    assert augment("data", "extra.yml", "--protect", "card", "--evaluate", "data/nlu.yml") == 0
    assert Path("extra.yml").read_text() == EXTRA_NLU
    assert rewriter.protected == ["card", "gold", "red"]
    assert "2 of 2 test rows are also training rows" in capsys.readouterr().err
    assert augment("extra.yml", "again.yml") == 2
    assert "not earlier extra ones" in capsys.readouterr().err


def test_markup_survives_in_a_table():
    row = extra_row(save(text="How do I pay my [gold](card) card?", labels=[0, 1]))
    assert (row["text"], row["labels"]) == ("How can I settle my [gold](card) card?", [0, 1])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"start": 16, "end": 20}, {"start": 20, "end": 24}),
        ({"text": f"  {PAY}", "start": 18, "end": 22}, {"start": 20, "end": 24}),
        ({"start": None, "end": None}, {"start": None, "end": None}),
        (
            {"entities": [{"start": 21, "end": 25, "n": 1}, {"start": 16, "end": 25}]},
            {"entities": [{"start": 25, "end": 29, "n": 1}, {"start": 20, "end": 29}]},
        ),
        ({"start_offset": 16, "end_offset": 20}, {"start_offset": 20, "end_offset": 24}),
        (
            {"headBegin": 16, "headEnd": 20, "tailBegin": 21, "tailEnd": 25},
            {"headBegin": 20, "headEnd": 24, "tailBegin": 25, "tailEnd": 29},
        ),
        (
            {"spans": [{"start_offset": 16, "end_offset": 20}]},
            {"spans": [{"start_offset": 20, "end_offset": 24}]},
        ),
        ({"from": 16, "to": 20}, {"from": 20, "to": 24}),
        ({"label": [[16, 20, "CARD"]]}, {"label": [[20, 24, "CARD"]]}),
        (
            {"annot_utt": "How do I pay my [card : gold] card?"},
            {"text": PAID, "annot_utt": "How can I settle my [card : gold] card?"},
        ),
        (
            {"text": "How do I pay my [card : gold] card?", "utt": PAY},
            {"text": "How can I settle my [card : gold] card?", "utt": PAID},
        ),
        ({"entities": [[16, 20, "CARD"], "other"]}, {"entities": [[20, 24, "CARD"], "other"]}),
    ],
)
def test_offsets_move_with_their_words(before, after):
    row = extra_row(save(**before))
    assert {key: row[key] for key in after} == after


def test_offsets_in_csv_move_and_stay_text():
    names = ["text", "intent", "start", "end", "entities"]
    write("in.csv", [(PAY, "pay", "16.0", "20.0", "[{'start': 21, 'end': 25}]")], names)
    assert [*extra_row("in.csv").values()][:5] == (
        [PAID, "pay", "20", "24", '[{"start": 25, "end": 29}]']
    )


def test_columns_that_say_nothing_of_single_words_are_copied():
    cells = {"start": 10, "end": 17, "raw": {"body": PAY}, "original": PAY, "vector": [0.5] * 7}
    cells |= {"start_date": "4 June", "at": "10:17"}
    assert extra_row(save(**cells)).items() >= cells.items()


@pytest.mark.parametrize(
    "cells",
    [
        {"tokens": ["How", "do", "I", "pay", "my", "gold", "card", "?"], "ner_tags": [0] * 8},
        {"tags": "O O O O O B-card O"},
        {"parse": "[IN:PAY how do i pay my [SL:CARD gold ] card ]"},
        {"annotated": "How do I pay my <card>gold</card> card?"},
        {"answers": {"text": ["gold"], "answer_start": [16]}},
        {"annotations": [{"value": {"start": 16, "end": 20}}]},
        {"spans": [{"start": 16, "end": 20, "token_start": 5, "token_end": 5}]},
        {"first_word_start": 5, "first_word_end": 6},
        {"entities": [{"start": 4, "end": 5}]},  # It counts words.
        {"entities": [{"offset": 16, "length": 4}]},
        {"entities": [["CARD", 16, 20]]},
        {"places": [[16, 20]]},
        {"slots": "16:20:card"},
        {"tokens": "['How' 'do' 'I' 'pay' 'my' 'gold' 'card']", "ner_tags": "[0 0 0 0 0 1 0]"},
        {"start": 16, "end": 19},  # The end is the last character, and not one past it.
    ],
)
def test_annotations_that_cannot_follow_a_rewrite_are_refused_by_name(rewriter, capsys, cells):
    assert augment(save(**cells), "out.jsonl") == 2
    assert "wrong for a rewrite: " + ", ".join(map(json.dumps, cells)) in capsys.readouterr().err
    assert not rewriter.loads


def test_a_rewrite_that_changes_an_entity_is_counted(rewriter, capsys):
    rewriter.rewrites[PAY].remove(PAID)
    assert augment(save(start=16, end=20), "out.csv", "--json") == 0
    assert json.loads(capsys.readouterr().out)["shortfall"] == {"entity_changed": 1}


@pytest.mark.parametrize(
    ("cells", "tag"),
    [
        ({"start": 16, "end": 20, "entity": "card"}, "(card)"),
        ({"annot_utt": "How do I pay my [card : gold] card?"}, "(card)"),
        (
            {"entities": [{"start": 16, "end": 20, "label": "card", "role": "old"}]},
            '{"entity": "card", "role": "old"}',
        ),
    ],
)
def test_offsets_become_markup_for_rasa(cells, tag):
    assert augment(save(**cells), "out.yaml") == 0
    [item] = yaml.safe_load(Path("out.yaml").read_text())["nlu"]
    assert item["examples"] == f"- How can I settle my [gold]{tag} card?\n"


@pytest.mark.parametrize(
    ("entities", "out", "message"),
    [
        ([[16, 99, "card"]], "out.csv", "row 1: an entity runs from 16 to 99, in a text of 26"),
        ([{"start": 16, "end": 20}], "out.yml", "row 1: Rasa's markup cannot hold"),
        ([[16, 20, "colour"], [16, 25, "card"]], "out.yml", "row 1: Rasa's markup cannot hold"),
    ],
)
def test_unusable_entities_are_named_before_the_model_loads(
    rewriter, capsys, entities, out, message
):
    assert augment(save(entities=entities), out) == 2
    assert message in capsys.readouterr().err
    assert not rewriter.loads


def test_a_table_without_a_header_is_named(capsys):
    Path("in.csv").write_text("How do I change my plan?,change_plan\n")
    assert augment("in.csv", "out.csv") == 2
    assert "header seems to be missing" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("source", "span", "rewrite", "moved"),
    [
        ("a golden gold card", (9, 13), "one golden gold card", (11, 15)),
        ("send 5kg now", (5, 6), "please send 5kg", (12, 13)),
        ("from Rome to Rome", (5, 9), "to Rome from Rome", (13, 17)),
        ("from Rome to Rome", (5, 9), "Rome and Rome", None),
        ("my gold card", (3, 7), "my Gold card", None),
        ("my gold card", (3, 7), "my gold card of gold", None),
    ],
)
def test_a_span_is_followed_only_where_its_place_is_sure(source, span, rewrite, moved):
    assert follow(source, [span], rewrite) == (moved and {span: moved})
