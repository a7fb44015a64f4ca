import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import pytest
from prepare_scale import measure, write_export

from tgls.corpus.cleaning import load_split
from tgls.corpus.forgetting import request_keys, sentence_keys
from tgls.corpus.lines import read_lines
from tgls.corpus.rows import write_rows
from tgls.corpus.sieve import sift
from tgls.errors import UserError
from tgls.profiles import load_profile
from tgls.stages.prepare import prepare
from tgls.store.forgotten import Forgotten, add_forgotten
from tgls.store.layout import FORGOTTEN
from tgls.store.prepared import read_pairs, read_train, read_validation
from tgls.text.pair import Example

SETTINGS = {"corpus": "corpus.txt", "min_words": 3, "max_words": 20, "validation_sentences": 3}
PARAMS = load_profile("cpu").data.model_copy(update=SETTINGS)
QUESTIONS = [f"Where is my order {number}?" for number in range(40)]
STATEMENTS = [f"The parcel weighs {number} grams." for number in range(30)]
MESSAGE = (
    "Hello,\n\nI ordered a blue kettle from your shop on Monday and it has still\n"
    "not arrived. Dr. Jones said that it was sent. Call me on 415-555-0134.\n- Is it lost now?"
)
SENTENCES = [
    "I ordered a blue kettle from your shop on Monday and it has still not arrived.",
    "Dr. Jones said that it was sent.",
    "Call me on {phone}.",
    "Is it lost now?",
]
EXAMPLES = Path(__file__).parents[2] / "examples"
OUTPUTS = ("train", "snapshot", "formal", "validation", "pairs", "rules")


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, lines):
    if name.endswith(".csv"):
        write_rows(Path(name), ["id", "body"], [["1", line] for line in lines])
    else:
        Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return name


def run(lines, corpus="corpus.txt", **settings):
    data = PARAMS.model_copy(update={"corpus": saved(corpus, lines), **settings})
    params = SimpleNamespace(data=data)
    metrics = prepare(**{name: Path(name) for name in OUTPUTS}, params=params)
    return metrics, read_train(Path("train")), read_validation(Path("validation"))


def kept(lines, corpus="corpus.txt", **settings):
    metrics, train, validation = run(lines, corpus, **settings)
    return metrics, set(train) | {example.source for example in validation}


def test_every_dropped_row_is_counted_with_its_reason():
    faulty = [" ", "Help me", "why " * 21, f"What is {'a' * 400}?", "where  is my ORDER 7 ?"]
    faulty += [f"How do I get a refund {'🤬' * 100}?", "It is too much. " * 2000]
    foreign = ["Где мой заказ сейчас?", "Wo ist meine Bestellung?"]
    metrics, texts = kept([*faulty, *foreign, *QUESTIONS])
    assert {name: count for name, count in metrics.items() if count} == {
        "rows": 49,
        "read": 49,
        "kept": 40,
        "validation": 3,
        "dropped_empty": 1,
        "dropped_too_short": 1,
        "dropped_too_long": 4,
        "dropped_duplicate": 1,
        "dropped_not_english": 2,
        "template_repeats": 39,
    }
    assert texts == set(QUESTIONS)
    assert read_train(Path("snapshot")) == read_train(Path("train"))
    assert read_train(Path("formal")) == []


def test_a_long_message_is_split_and_masked_and_a_short_one_stays_whole():
    short = "It broke. Mail ann@example.com now."
    metrics, texts = kept([*QUESTIONS, MESSAGE, short], "corpus.csv")
    assert texts == {*QUESTIONS, *SENTENCES, "It broke. Mail {email} now."}
    assert [metrics[name] for name in ("rows", "rows_split", "read", "kept")] == [42, 1, 46, 45]
    assert (metrics["dropped_too_short"], metrics["masked_phone"], metrics["masked_email"]) == (
        1,
        1,
        1,
    )


@pytest.mark.parametrize(
    ("message", "sentences"),
    [
        ("I cannot log in.\n---\nJohn", ["I cannot log in."]),
        ("Hi,\nWhy was I charged twice?\n-----\nJohn", ["Why was I charged twice?"]),
        ("# of users is wrong. Can you fix it?\nJohn", ["# of users is wrong.", "Can you fix it?"]),
        ("Hi,\n~~~\nWhere is my order?", ["Where is my order?"]),
    ],
)
def test_a_message_is_not_read_as_markdown(message, sentences):
    found, counts = sift([(message, Path("a"), 1)], PARAMS, Forgotten())
    assert sorted(text for text, _, _ in found) == sorted(sentences)
    assert counts.read == len(sentences) + message.count("John") + message.count("Hi,")


@pytest.mark.parametrize(
    ("end", "start", "is_one"),
    [
        ("the settings page of", "PayPal but it fails.", True),
        ("the settings in", "PayPal. It fails.", True),
        ("the app and cannot log in", "Thanks for your help", False),
        ("the settings page", "Thanks for your help", False),
    ],
)
def test_a_wrap_after_a_function_word_is_undone(end, start, is_one):
    first = f"I tried to connect my new account through {end}"
    found, _ = sift([(f"{first} \r\n{start}", Path("a"), 1)], PARAMS, Forgotten())
    assert {text for text, _, _ in found} == ({f"{first} {start}"} if is_one else {first, start})


def test_row_order_changes_nothing():
    lines = [*QUESTIONS, QUESTIONS[0].upper(), QUESTIONS[1].lower()]
    assert run(lines) == run(lines[::-1])


def test_new_rows_leave_the_order_of_old_ones():
    _, before, _ = run(QUESTIONS[:30])
    _, after, _ = run(QUESTIONS)
    assert [text for text in after if text in before] == before != sorted(before)


def test_at_most_a_tenth_is_held_out():
    _, train, validation = run(QUESTIONS[:20])
    assert (len(train), len(validation)) == (18, 2)


def test_references_are_the_validation_set_and_stay_out_of_train():
    example = Example(QUESTIONS[0], (QUESTIONS[1].upper(),))
    references = Path("references.csv")
    references.write_text(f"source,reference\n{example.source},{example.references[0]}\n")
    metrics, train, validation = run(QUESTIONS, references="references.csv")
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
def test_a_small_corpus_is_refused_with_its_counts(lines, message):
    with pytest.raises(UserError, match=message):
        run(lines)
    assert not (Path("train")).exists()


@pytest.mark.parametrize(
    ("corpus", "unseen"), [("support.txt", "unseen.txt"), ("messages.txt", "new_messages.txt")]
)
def test_an_example_corpus_is_clean_and_lacks_its_unseen_lines(corpus, unseen):
    metrics = load_split(PARAMS.model_copy(update={"corpus": EXAMPLES / corpus})).metrics
    assert metrics["kept"] == metrics["read"] > 400
    assert set(read_lines(EXAMPLES / unseen)).isdisjoint(read_lines(EXAMPLES / corpus))


def test_the_users_pairs_are_kept_unless_unusable_or_in_validation():
    header, held_out = "source\treference\n", "Where is my parcel?\tWhere has my parcel gone?\n"
    Path("valid.tsv").write_text(header + held_out)
    Path("own.tsv").write_text(header + held_out + "Hi\tHello\nCan I pay?\tMay I pay?\n")
    metrics, _, _ = run(QUESTIONS, references="valid.tsv", pairs="own.tsv")
    assert read_pairs(Path("pairs")) == [("Can I pay?", ["May I pay?"])]
    assert (metrics["pairs"], metrics["pairs_dropped"]) == (1, 2)


def test_the_snapshot_and_validation_hold_still_while_the_corpus_changes():
    def pinned():
        return Path("snapshot").read_bytes(), Path("validation").read_bytes()

    _, train, validation = run(QUESTIONS)
    before, held_out = pinned(), validation[0].source
    snapshot = saved("pinned.txt", QUESTIONS)
    gate = saved("gate.txt", [example.source for example in validation])
    assert run(QUESTIONS, snapshot=snapshot, gate=gate)[1] == train
    assert pinned() == before

    later = [*train[5:], held_out, held_out.replace("?", "!"), *STATEMENTS]
    metrics, grown, _ = run(later, snapshot=snapshot, gate=gate)
    assert pinned() == before
    assert set(grown) == {*train[5:], *STATEMENTS}
    assert (metrics["kept"], metrics["dropped_in_validation"]) == (len(grown) + 1, 1)


def test_gate_sentences_enter_no_role_and_leave_validation_alone():
    _, train, validation = run(QUESTIONS)
    Path("pairs.tsv").write_text(f"source\treference\nHas it come yet?\t{train[0]}\n")
    write_rows(Path("gate.csv"), ["source"], [[train[0].upper()], [STATEMENTS[0]], [MESSAGE]])
    others = {"formal": saved("formal.txt", STATEMENTS), "pairs": "pairs.tsv", "gate": "gate.csv"}
    metrics, *found = run([*QUESTIONS, SENTENCES[1]], **others)
    assert found == [train[1:], validation]
    assert read_train(Path("snapshot")) == train[1:]
    assert set(read_train(Path("formal"))) == set(STATEMENTS[1:])
    assert read_pairs(Path("pairs")) == []
    assert (metrics["dropped_in_gate"], metrics["formal_dropped_in_gate"]) == (2, 1)


def test_forgotten_sentences_leave_every_role():
    secret = "My name is Ann Smith, at ann@example.com."
    add_forgotten(FORGOTTEN, Forgotten(sentence_keys("my name is  ANN smith at {email}")))
    table = f"source\treference\nWho am I now?\t{secret}\n"
    Path("valid.tsv").write_text(table + "Can I pay?\tMay I pay?\n")
    Path("own.tsv").write_text(table)
    metrics, _, validation = run(
        [*QUESTIONS, secret, f"Where is it? {secret}", f"{SENTENCES[0]} {secret}"],
        snapshot=saved("pinned.txt", [*QUESTIONS, secret]),
        formal=saved("formal.txt", [*STATEMENTS, secret]),
        references="valid.tsv",
        pairs="own.tsv",
    )
    assert not any("Ann" in Path(name).read_text() for name in OUTPUTS)
    assert SENTENCES[0] in read_train(Path("train"))
    assert validation == [Example("Can I pay?", ("May I pay?",))]
    roles = ("", "snapshot_", "formal_", "references_", "pairs_")
    assert [metrics[f"{role}dropped_forgotten"] for role in roles] == [3, 1, 1, 1, 1]


def test_a_messages_keys_cover_its_stored_sentences_but_not_its_greeting():
    keys = sentence_keys(MESSAGE)
    assert all(sentence_keys(sentence) & keys for sentence in SENTENCES)
    assert not sentence_keys("Hello, is it here?") & keys
    assert not sentence_keys("Hi! Where is it?") & sentence_keys("Hi! My name is Ann.")
    assert sentence_keys("...") == set()


def test_a_template_counts_once_and_the_snapshots_row_stands_for_it():
    others = (EXAMPLES / "support.txt").read_text().splitlines()[:60]
    metrics, train, validation = run([*others, *QUESTIONS[:5], *STATEMENTS])
    used = [text for text in [*train, *(e.source for e in validation)] if text not in others]
    assert (metrics["kept"], metrics["template_repeats"], len(used)) == (95, 33, 2)
    snapshot = saved("pinned.txt", [*others, *QUESTIONS[:5], *STATEMENTS])
    assert run([*others, *QUESTIONS, *STATEMENTS], snapshot=snapshot)[1:] == (train, validation)


def test_a_gate_sentence_with_a_greeting_stays_out_of_training():
    gate = saved("gate.txt", ["Hi, is there a fee?"])
    assert kept([*QUESTIONS, "Hi, is there a fee?"], gate=gate)[1] == set(QUESTIONS)


def test_a_request_that_drops_no_row_still_reruns_search_and_evaluation():
    run(QUESTIONS)
    before = {name: Path(name).read_bytes() for name in OUTPUTS}
    add_forgotten(FORGOTTEN, request_keys("Ada Quill"))
    run(QUESTIONS)
    assert [name for name in OUTPUTS if Path(name).read_bytes() != before[name]] == [
        "train",
        "validation",
    ]


@pytest.mark.parametrize("name", ["formal.txt", "formal.csv"])
def test_the_formal_corpus_is_detokenised_and_needs_no_text_column(name):
    write_rows(Path("corpus.tsv"), ["note", "text"], [[text, "x"] for text in QUESTIONS])
    formal = saved(name, [*STATEMENTS, "Bread 's album ( 1972 ) did n't sell .", "No."])
    changes = {"corpus": "corpus.tsv", "text_column": "note", "formal": formal}
    split = load_split(PARAMS.model_copy(update=changes))
    assert set(split.formal) == {*STATEMENTS, "Bread's album (1972) didn't sell."}
    assert (split.metrics["formal_read"], split.metrics["formal_dropped_too_short"]) == (32, 1)


def test_memory_grows_by_well_under_a_kilobyte_a_row(tmp_path):
    """The small version of benchmarks/prepare_scale.py: 2 million such rows fit in 2 GB."""
    peaks = []
    for rows in (1000, 4000, 4000):  # Twice, since one of Python's own tables may grow meanwhile.
        write_export(corpus := tmp_path / "tickets.csv", rows)
        tracemalloc.start()
        found = measure(corpus, pinned=False)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert (found["rows"], found["read"], found["kept"]) == (
            rows,
            rows * 1.2,
            rows * 108 // 100,
        )
    assert (min(peaks[1:]) - peaks[0]) / 3000 < 700


def test_a_forgotten_line_of_a_short_message_is_dropped_and_the_rest_is_kept(quick):
    secret = "My name is Ada Quill and I live in Leeds"
    rows = [(f"Hi team\n{secret}\nPlease close my account", Path("a"), 1)]
    rows += [(f"hi team\n{secret.lower()}\nthanks", Path("a"), 4)]
    kept, counts = sift(rows, quick.data, Forgotten(sentence_keys(secret)))
    assert ([text for text, _, _ in kept], counts.dropped["forgotten"]) == (
        ["Please close my account"],
        2,
    )
