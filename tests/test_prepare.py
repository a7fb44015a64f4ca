from pathlib import Path

import pytest

from tgls.config import DataParams
from tgls.corpus.cleaning import split_corpus
from tgls.corpus.prepared import read_pairs, read_train, read_validation
from tgls.corpus.readers import Example, read_lines
from tgls.errors import UserError
from tgls.stages.prepare import prepare

PARAMS = DataParams(
    corpus="corpus.txt",
    text_column=None,
    references=None,
    pairs=None,
    min_words=3,
    max_words=20,
    validation_sentences=3,
)
QUESTIONS = [f"Where is my order {number}?" for number in range(40)]
EXAMPLES = Path(__file__).parents[1] / "examples"


def run(folder, lines, references=None, pairs=None):
    corpus, train, validation = (folder / name for name in ("corpus.txt", "train", "validation"))
    corpus.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    params = PARAMS.model_copy(update={"corpus": corpus, "references": references, "pairs": pairs})
    metrics = prepare(train=train, validation=validation, pairs=folder / "pairs", params=params)
    return metrics, read_train(train), read_validation(validation)


def test_every_dropped_row_is_counted_with_its_reason(tmp_path):
    faulty = [" ", "Help me", "why " * 21, f"What is {'a' * 400}?", "where  is my ORDER 7 ?"]
    faulty.append(f"How do I get a refund {'🤬' * 100}?")
    metrics, train, validation = run(tmp_path, [*faulty, "Где мой заказ сейчас?", *QUESTIONS])
    assert metrics == {
        "read": 47,
        "kept": 40,
        "validation": 3,
        "dropped_empty": 1,
        "dropped_too_short": 1,
        "dropped_too_long": 3,
        "dropped_duplicate": 1,
        "dropped_not_english": 1,
        "dropped_in_validation": 0,
    }
    assert sorted(train + [example.source for example in validation]) == sorted(QUESTIONS)


def test_row_order_changes_nothing(tmp_path):
    lines = [*QUESTIONS, QUESTIONS[0].upper(), QUESTIONS[1].lower()]
    assert run(tmp_path, lines) == run(tmp_path, lines[::-1])


def test_new_rows_leave_the_order_of_old_ones(tmp_path):
    _, before, _ = run(tmp_path, QUESTIONS[:30])
    _, after, _ = run(tmp_path, QUESTIONS)
    assert [text for text in after if text in before] == before != sorted(before)


def test_at_most_a_tenth_is_held_out(tmp_path):
    _, train, validation = run(tmp_path, QUESTIONS[:20])
    assert (len(train), len(validation)) == (18, 2)


def test_references_are_the_validation_set_and_stay_out_of_train(tmp_path):
    example = Example(QUESTIONS[0], (QUESTIONS[1].upper(),))
    references = tmp_path / "references.csv"
    references.write_text(f"source,reference\n{example.source},{example.references[0]}\n")
    metrics, train, validation = run(tmp_path, QUESTIONS, references)
    assert validation == [example]
    assert sorted(train) == sorted(QUESTIONS[2:])
    assert metrics["dropped_in_validation"] == 2


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], r"0 usable sentences \(0 read\)"),
        (QUESTIONS[:19], "19 usable sentences"),
        (["Hi"] * 30, r"30 read, 30 too_short\).*\nLower data.min_words"),
    ],
)
def test_a_small_corpus_is_refused_with_its_counts(tmp_path, lines, message):
    with pytest.raises(UserError, match=message):
        run(tmp_path, lines)
    assert not (tmp_path / "train").exists()


def test_the_example_corpus_is_clean_and_lacks_the_unseen_questions():
    metrics = split_corpus(EXAMPLES / "support.txt", PARAMS).metrics
    assert metrics["kept"] == metrics["read"] > 400
    assert set(read_lines(EXAMPLES / "unseen.txt")).isdisjoint(read_lines(EXAMPLES / "support.txt"))


def test_the_users_pairs_are_kept_unless_unusable_or_in_validation(tmp_path):
    header, held_out = "source\treference\n", "Where is my parcel?\tWhere has my parcel gone?\n"
    (tmp_path / "valid.tsv").write_text(header + held_out)
    (tmp_path / "own.tsv").write_text(header + held_out + "Hi\tHello\nCan I pay?\tMay I pay?\n")
    metrics, _, _ = run(tmp_path, QUESTIONS, tmp_path / "valid.tsv", tmp_path / "own.tsv")
    assert read_pairs(tmp_path / "pairs") == [("Can I pay?", ["May I pay?"])]
    assert (metrics["pairs"], metrics["pairs_dropped"]) == (1, 2)
