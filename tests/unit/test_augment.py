import csv
import json
import random
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import normalize

import tgls
from tgls.augmentation import benefit
from tgls.augmentation.classifier import Classifier
from tgls.augmentation.labelled import Extra, Labelled
from tgls.augmentation.neighbours import nearest_sentences
from tgls.augmentation.selection import Selection, balanced, select
from tgls.cli.main import main
from tgls.corpus.rows import read_rows
from tgls.results import Result, Rewrite

LOST, STOLEN = "I lost my card", "My card was stolen"
REFUND, RETURN = "Where is the refund?", "Please refund this order"
ROWS = [
    Labelled(LOST, "card"),
    Labelled(STOLEN, "card"),
    Labelled(REFUND, "refund"),
    Labelled(RETURN, "refund"),
]


def result(source, texts):
    rewrites = tuple(Rewrite(text, -float(rank)) for rank, text in enumerate(texts))
    return Result(source, rewrites, None if texts else "no_safe_rewrite")


class FakeRewriter:
    version = "0123456789ab"

    def __init__(self):
        self.rewrites, self.loads, self.protected = {}, [], None
        self.asked, self.stop_at = [], None

    def load(self, model, **settings):
        self.loads.append((model, settings))
        return self

    def rewrite(self, texts, n, *, protect, wording):
        self.protected = protect
        if self.stop_at in texts:
            self.stop_at = None
            raise KeyboardInterrupt
        self.asked += texts
        return [result(text, self.rewrites.get(text, [])[:n]) for text in texts]


@pytest.fixture
def fake(monkeypatch, tmp_path):
    rewriter = FakeRewriter()
    monkeypatch.setattr(tgls, "load", rewriter.load)
    monkeypatch.chdir(tmp_path)
    write("train.csv", ROWS)
    return rewriter


def write(name, rows, names=("text", "label")):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([names, *rows])


def augment(*more, file="train.csv"):
    columns = ["--text-column", "text", "--label-column", "label"]
    return main(["augment", "models:/m@champion", file, *columns, "-o", "out.csv", *more])


def selected(rows, rewrites, n):
    results = {row.text: result(row.text, rewrites.get(row.text, [])) for row in rows}
    return select(rows, results, n, Classifier(rows))


@pytest.mark.parametrize("out", ["out.csv", "new/out.jsonl"])
def test_extra_rows_keep_every_column_and_name_their_parent_and_model(fake, capsys, out):
    rows = [(f"00{i}", *row, "=1+1") for i, row in enumerate([Labelled("", "card"), *ROWS])]
    write("train.csv", rows, ["id", "Text", "LABEL", "note"])
    fake.rewrites = {LOST: ["I misplaced my card"], RETURN: ["Refund this order"]}
    assert augment("-o", out, "--protect", "card", "--device", "cpu", "--precision", "int8") == 0
    table = read_rows(Path(out), ["text"])
    assert table.names == ["id", "Text", "LABEL", "note", "tgls_parent_row", "tgls_model_version"]
    assert table.rows == [
        ["001", "I misplaced my card", "card", "=1+1", "2", "0123456789ab"],
        ["004", "Refund this order", "refund", "=1+1", "5", "0123456789ab"],
    ]
    assert capsys.readouterr().out.split("\n") == [
        f"Wrote 2 of 5 extra rows to {out}.",
        "       2 missing: no_safe_rewrite",
        "       1 missing: empty_text",
        "",
    ]
    options = {"device": "cpu", "precision": "int8", "feedback": None, "threshold": None}
    assert fake.loads == [("models:/m@champion", options)]
    assert fake.protected == ["card"]


def test_defused_cells_are_counted(fake, capsys):
    write("train.csv", [("@Bank I lost my card", "-"), (REFUND, "+")])
    fake.rewrites = {"@Bank I lost my card": ["@Bank my card is lost"]}
    assert augment() == 0
    assert "\n'@Bank my card is lost,-,1," in Path("out.csv").read_text()
    assert "before 1 of the cells in out.csv" in capsys.readouterr().err
    assert augment("-o", "out.jsonl") == 0
    assert "apostrophe" not in capsys.readouterr().err


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "xlsx"])
def test_numbers_stay_numbers(fake, suffix):
    columns = {"text": [LOST, REFUND], "label": [0, 1], "score": [0.5, 2.0], "open": [True, False]}
    frame = pd.DataFrame(columns | {"code": ["007", "8"]})
    save, load = {
        "jsonl": (
            partial(frame.to_json, orient="records", lines=True),
            partial(pd.read_json, lines=True, dtype=False),
        ),
        "parquet": (frame.to_parquet, pd.read_parquet),
        "xlsx": (partial(frame.to_excel, index=False), partial(pd.read_excel, dtype=object)),
    }[suffix]
    save(f"train.{suffix}")
    fake.rewrites = {LOST: ["I have lost my card"]}
    assert augment("-o", f"out.{suffix}", file=f"train.{suffix}") == 0
    [row] = load(f"out.{suffix}").to_dict("records")
    assert repr([*row.values()][1:6]) == "[0, 0.5, True, '007', 1]"


def test_each_missing_row_has_one_reason():
    rewrites = {
        LOST: ["i lost my card!", "My card is gone", "my card was STOLEN."],
        STOLEN: ["My card is gone.", "Where is my refund please?"],
    }
    selection = selected([*ROWS, Labelled("My card broke", "")], rewrites, 3)
    assert selection.extras == [Extra(0, "My card is gone")]
    assert selection.shortfall == {
        "no_safe_rewrite": 6,
        "empty_label": 3,
        "copy_of_parent": 1,
        "copy_of_original": 1,
        "copy_of_extra": 1,
        "label_moved": 1,
        "too_few_rewrites": 1,
    }


def test_a_spare_rewrite_replaces_a_dropped_one(fake, capsys):
    fake.rewrites = {LOST: [STOLEN, "My card is gone"]}
    assert augment("--json") == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["requested"], report["written"]) == (4, 1)
    assert report["shortfall"] == {"no_safe_rewrite": 3}


def test_repeated_rows_get_different_rewrites():
    selection = selected([ROWS[0], *ROWS], {LOST: ["My card is lost", "I lost a card"]}, 1)
    assert {text for _, text in selection.extras} == {"My card is lost", "I lost a card"}
    assert [parent for parent, _ in selection.extras] == [0, 1]


def test_the_rewrites_with_the_most_words_new_to_their_class_are_taken():
    offered = ["My card was lost", "I misplaced my card", "I have misplaced my card", "I lost that"]
    extras = selected(ROWS, {LOST: offered}, 2).extras
    assert [text for _, text in extras] == ["I have misplaced my card", "I lost that"]


def test_a_rewrite_that_the_classifier_only_doubts_is_kept():
    topics = ("fees", "limits", "rates", "loans", "savings", "cheques")
    rows = [*ROWS, *(Labelled(f"Where is the page on {topic}?", topic) for topic in topics)]
    vague = "Where has it gone?"
    assert Classifier(rows).predict([vague]) != ["card"]
    selection = selected(rows, {LOST: [vague, "Where is the refund, please?"]}, 2)
    assert selection.extras == [Extra(0, vague)]
    assert selection.shortfall["label_moved"] == 1


@pytest.mark.parametrize("seed", range(3))
def test_the_classifier_is_fitted_to_the_end_with_many_labels(seed, monkeypatch):
    rng = random.Random(seed)
    words = ["".join(rng.choices("abcdefgh", k=4)) for _ in range(150)]
    texts = [" ".join(rng.choices(words, k=4)) for _ in range(500)]
    rows = [Labelled(text, str(number % 60)) for number, text in enumerate(texts[:300])] * 3
    found = Classifier(rows).predict(texts[300:])
    monkeypatch.setattr("tgls.augmentation.classifier.TOLERANCE", 1e-6)
    exact = Classifier(rows).predict(texts[300:])
    assert np.mean(np.array(found) == exact) >= 0.98


def test_many_labels_are_fitted_in_small_groups_and_still_told_apart(monkeypatch):
    monkeypatch.setattr("tgls.augmentation.classifier.LABELS_A_GROUP", 10)
    rng = random.Random(0)
    words = {str(n): ["".join(rng.choices("abcdefgh", k=5)) for _ in range(5)] for n in range(60)}
    rows = [Labelled(" ".join(rng.sample(words[n], 3)), n) for n in [*words] * 4]
    classifier = Classifier(rows[60:])
    assert max(len(model.classes_) for model in classifier._in_group) <= 20
    assert classifier.predict([row.text for row in rows[:60]]) == [*words]


def test_a_mistake_on_the_parent_is_not_held_against_its_rewrite():
    rows = [Labelled(LOST, "odd"), ROWS[0], *ROWS, Labelled("Quirky zebra", "odd")]
    assert Classifier(rows).predict([LOST]) == ["card"]
    rewrites = {LOST: ["Where is my refund?", "I have lost my card", "A quirky zebra"]}
    extras = selected(rows, rewrites, 3).extras
    assert set(extras) == {Extra(0, "I have lost my card"), Extra(0, "A quirky zebra")}


def test_rows_of_one_label_are_augmented_with_a_warning(fake, capsys):
    write("train.csv", ROWS[:2])
    fake.rewrites = {LOST: ["My card is gone"]}
    assert augment() == 0
    assert read_rows(Path("out.csv"), ["text"]).rows[0][:2] == ["My card is gone", "card"]
    assert "same label" in capsys.readouterr().err


def test_texts_without_words_and_one_row_a_class_can_be_classified():
    rows = [Labelled(mark * 2, mark) for mark in "!#$%&()*+,-./:;<=>?@[]^"]
    assert Classifier(rows).predict(["??", "!!"]) == ["?", "!"]


def test_evaluation_credits_what_only_the_extra_rows_teach(fake, capsys):
    fake.rewrites = {LOST: ["I lost my card, zzzz"], REFUND: ["Where is the refund, vvvv?"]}
    test = [Labelled("zzzz", "card"), Labelled("vvvv", "refund")] * 10
    write("test.csv", test)
    assert augment("--evaluate", "test.csv", "--json") == 0
    found = json.loads(capsys.readouterr().out)["evaluation"]
    values = {name: figure["value"] for name, figure in found["accuracy"].items()}
    assert values == {"none": 50, "duplication": 50, "augmented": 100}
    gain = found["gain_over"]["duplication"]
    assert 20 <= gain["low"] < gain["value"] == 50 < gain["high"] <= 80
    assert (found["test_rows"], found["verdict"]) == (20, "helps")


def test_duplication_repeats_the_same_parents_as_often(monkeypatch):
    fitted = []
    monkeypatch.setattr(benefit, "Classifier", lambda rows: fitted.append(rows) or Classifier(rows))
    benefit.mark_training_sets(ROWS, [Extra(0, "a"), Extra(0, "b"), Extra(3, "c")], ROWS)
    assert fitted == [
        [*ROWS, ROWS[0], ROWS[0], ROWS[3]],
        [*ROWS, ("a", "card"), ("b", "card"), ("c", "refund")],
    ]


@pytest.mark.parametrize(
    ("none", "duplication", "augmented", "verdict"),
    [
        (50, 50, 58, "helps"),  # The accuracies' own intervals overlap: pairing decides.
        (58, 50, 58, "unclear"),
        (50, 58, 58, "unclear"),
        (50, 50, 55, "unclear"),  # Five rows are too few, though none of them got worse.
        (58, 42, 50, "hurts"),
    ],
)
def test_verdicts(none, duplication, augmented, verdict):
    right = {"none": none, "duplication": duplication, "augmented": augmented}
    marks = {name: 100.0 * (np.arange(100) < count) for name, count in right.items()}
    assert benefit.compare(marks).verdict == verdict


def test_doubtful_test_rows_are_counted_and_no_extra_rows_gain_nothing(fake, capsys):
    write("test.csv", [("i lost my card.", "card"), ("Hello", "other"), ("Hi", ""), ROWS[2]])
    assert augment("--evaluate", "test.csv") == 0
    out, err = capsys.readouterr()
    assert "2 of 4 test rows are also training rows" in err
    assert "1 of 4 test rows have a label that no training row has" in err
    assert "1 of 4 test rows have no text or no label" in err
    assert "Accuracy on 3 test rows" in out
    assert "gain over duplication   0.00 [0.00, 0.00]" in out
    assert Path("out.csv").read_text() == "text,label,tgls_parent_row,tgls_model_version\n"


@pytest.mark.parametrize(
    ("file", "more", "message"),
    [
        ("train.csv", "-n 0", "Give -n 1 to 32"),
        ("train.csv", "-n 33", "Give -n 1 to 32"),
        ("absent.csv", "", "absent.csv"),
        ("train.csv", "--label-column intent", 'no column "intent"'),
        ("train.csv", "--label-column TEXT", "both name"),
        ("unlabelled.csv", "", "no row with both"),
        ("ids.csv", "", "1001 different labels"),
        ("again.csv", "", 'has a column "TGLS parent row"'),
        ("twice.csv", "-o out.jsonl", "two columns of one name"),
        ("long.csv", "-o out.xlsx", "cannot hold this"),
        ("train.csv", "--unlabelled absent.txt", "absent.txt"),
        ("train.csv", "--unlabelled one.csv", "no usable sentence"),
        ("train.csv", "-o ./train.csv", "would change the input"),
        ("train.csv", "-o link.csv", "would change the input"),
        ("parts", "-o parts/out.csv", "would change the input"),
        ("train.csv", "--evaluate one.csv -o one.csv", "would change the input"),
        ("train.csv", "-o out.docx", "does not name a format"),
        ("train.csv", "-o one.csv/out.csv", "Cannot write"),
        ("train.csv", "--evaluate absent.csv", "absent.csv"),
        ("train.csv", "--evaluate ids.csv", "shares no label"),
        ("one.csv", "--evaluate train.csv", "only one label"),
    ],
)
def test_mistakes_are_named_before_the_model_loads(fake, capsys, file, more, message):
    write("unlabelled.csv", [(LOST, " ")])
    write("ids.csv", [(LOST, i) for i in range(1001)])
    write("again.csv", [(LOST, "card", 1)], ["text", "label", "TGLS parent row"])
    write("twice.csv", [(LOST, "card", 1, 2)], ["text", "label", "note", "note"])
    write("one.csv", ROWS[:2])
    write("long.csv", [(LOST, "card", "x" * 40_000)], ["text", "label", "note"])
    Path("link.csv").symlink_to("train.csv")
    Path("parts").mkdir()
    write("parts/a.csv", ROWS)
    assert augment(*more.split(), file=file) == 2
    assert message in capsys.readouterr().err
    assert not fake.loads


@pytest.fixture
def interrupted(fake):
    """A run over 60 rows that was stopped at the last one, in the middle of saving a batch."""
    rows = [Labelled(f"I lost card {number}", "card") for number in range(60)]
    write("train.csv", rows)
    fake.rewrites = {text: [text.replace("lost", "mislaid")] for text, _ in rows}
    fake.stop_at = rows[-1].text
    assert augment() == 130
    assert 0 < len(fake.asked) < 60
    with Path(".out.csv.resume").open("a") as journal:
        journal.write('\n{"key": "cut sho')
    return fake


def test_an_interrupted_run_resumes_and_leaves_nothing_behind(interrupted):
    assert augment() == 0
    assert sorted(interrupted.asked) == sorted(interrupted.rewrites)
    assert augment("-o", "whole.csv") == 0
    assert Path("out.csv").read_text() == Path("whole.csv").read_text()
    assert {path.name for path in Path().iterdir()} == {"train.csv", "out.csv", "whole.csv"}


@pytest.mark.parametrize(
    "change", ["-n 2", "--protect card", "--threshold 0.9", "--feedback verdicts.csv", "model"]
)
def test_work_that_was_done_under_other_settings_is_not_reused(interrupted, change):
    Path("verdicts.csv").write_text("source,rewrite,verdict\n")
    interrupted.asked = []
    if change == "model":
        interrupted.version, change = "another", ""
    assert augment(*change.split()) == 0
    assert len(interrupted.asked) == 60


def test_the_classifier_is_fitted_before_any_rewriting(fake, monkeypatch):
    monkeypatch.setattr(Classifier, "__init__", Mock(side_effect=MemoryError))
    with pytest.raises(MemoryError):
        augment()
    assert not fake.asked


@pytest.fixture
def unlabelled(fake, monkeypatch):
    """A corpus, and an encoder that knows four words."""

    def encode(texts):
        counts = [[word in text for word in ("card", "lost", "refund", "order")] for text in texts]
        return normalize(np.array(counts) + 0.01)

    monkeypatch.setattr("tgls.augmentation.unlabelled.load_encoder", lambda device: encode)
    corpus = [
        "Hi, I lost my card",
        "The card is lost, so call 415-555-0134.",
        "Somebody took my card.",
        "I want a refund now.",
    ]
    Path("corpus.txt").write_text("\n".join(corpus))
    return fake


def test_each_row_also_gets_its_nearest_cleaned_sentence_of_its_own_class(unlabelled, capsys):
    unlabelled.rewrites = {STOLEN: ["Somebody took my card", "They stole my card"]}
    assert augment("--unlabelled", "corpus.txt", "--json") == 0
    assert read_rows(Path("out.csv"), ["text"]).rows == [
        ["The card is lost, so call {phone}.", "card", "1", ""],
        ["Somebody took my card.", "card", "2", ""],
        ["They stole my card", "card", "2", "0123456789ab"],
        ["I want a refund now.", "refund", "3", ""],
    ]
    report = json.loads(capsys.readouterr().out)
    assert (report["requested"], report["written"], report["from_unlabelled"]) == (8, 4, 3)


def test_no_test_row_is_taken_from_the_corpus_and_none_of_another_class(unlabelled, capsys):
    write("test.csv", [("Hello, I want a refund now", "refund")])
    assert augment("--unlabelled", "corpus.txt", "--evaluate", "test.csv", "--json") == 0
    assert {row[1] for row in read_rows(Path("out.csv"), ["text"]).rows} == {"card"}
    assert json.loads(capsys.readouterr().out)["shortfall"]["too_few_sentences"] == 2


def test_rows_take_turns_at_the_nearest_sentences_of_their_class_however_far():
    angles = {"a": 0, "b": 20, "z": 90, "a1": 1, "a2": 2, "a3": 3, "A3!": 3, "far": -80, "z1": 60}

    def encode(texts):
        radians = np.radians([angles[text] for text in texts])
        return np.stack([np.cos(radians), np.sin(radians)], axis=1)

    rows = [Labelled("a", "x"), Labelled("", "x"), Labelled("z", "y"), Labelled("b", "x")]
    found = nearest_sentences(rows, ["far", "A3!", "a3", "a2", "a1", "z1"], 2, encode)
    assert found.extras == [(0, "a1"), (3, "a3"), (0, "a2"), (3, "far"), (2, "z1")]
    assert found.shortfall == {"empty_text": 2, "too_few_sentences": 1}


def test_a_class_with_entities_gets_no_sentences_that_lack_their_markup(unlabelled):
    write("train.csv", [("I lost my [card](thing)", "card"), *ROWS[1:]])
    assert augment("--unlabelled", "corpus.txt") == 0
    assert {row[1] for row in read_rows(Path("out.csv"), ["text"]).rows} == {"refund"}


def test_balancing_fills_a_rare_class_from_each_of_its_rows_in_turn():
    rows = [*ROWS, ROWS[0], ROWS[1]]
    extras = [Extra(0, "a"), Extra(2, "b"), Extra(2, "c"), Extra(3, "d")]
    expected = Selection([Extra(2, "b"), Extra(3, "d")], {"class_full": 2, "too_short": 1})
    assert balanced(Selection(extras, Counter(too_short=1)), rows) == expected


def test_balancing_rewrites_only_the_rows_that_it_needs(fake, capsys):
    cards = [Labelled(f"I lost card {number}", "card") for number in range(9)]
    refunds = [Labelled(f"Refund order {number}", "refund") for number in range(7)]
    write("train.csv", [*cards, *refunds])
    fake.rewrites = {text: [f"{text}, please"] for text, _ in [*cards, *refunds[1:]]}
    assert augment("--balance", "--json") == 0
    assert fake.asked == [row.text for row in refunds[:4]]  # The first gets no rewrite.
    written = [row[0] for row in read_rows(Path("out.csv"), ["text"]).rows]
    assert written == ["Refund order 1, please", "Refund order 2, please"]
    report = json.loads(capsys.readouterr().out)
    assert report["shortfall"] == {"class_full": 13, "no_safe_rewrite": 1}


def test_a_missing_scikit_learn_names_the_extra(fake, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    assert augment() == 2
    assert "tgls[all]" in capsys.readouterr().err
