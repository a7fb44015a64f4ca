"""What a deletion request matches. The names are invented."""

import json
from pathlib import Path

import pytest

from tgls.corpus.forgetting import request_keys, sentence_keys
from tgls.corpus.sieve import sift
from tgls.errors import UserError
from tgls.method.searcher import Outcome
from tgls.profiles import load_profile
from tgls.runtime.files import write_records
from tgls.stages.shards import search_in_shards
from tgls.stages.workers import Job
from tgls.store.forgotten import Forgotten, add_forgotten, read_forgotten, sentence_key
from tgls.store.layout import FORGOTTEN
from tgls.store.outcomes import read_outcomes
from tgls.store.secret import SECRET_FILE, SECRET_VARIABLE

DATA = load_profile("cpu").data
SECRET = "How do I send my parcel to margaret okonkwo at 14 birchwood lane?"
TWIN = SECRET.replace("How do", "How can")
OTHER = "Is there a fee for a second card when the first one was lost in the post?"
# What the first release stored for each text. It masked and split some of them differently.
RELEASED_KEYS = {
    "My new number is 07700900123": "c452eb8c09081c1670ff3ca41bf639ae",
    "Ring +1-202-555-0143-x12 now": "c2590013352f0be4fd5efd0de91381e2",
    "Card 3782 8224 6310 005 failed": "1d43f926c1aacea4e8e34a9f5e7d55f3",
    "Call me on 4155550134": "391efa53e9f551ec7e51d6c6af5984a5",
    "See logo@2x.png for the picture": "bd6664af9dddeb1a98aab9a1933113e9",
    "Zoë paid &amp; left early": "04b49ef56018e63bfcf9599f704ab9c3",
    "It went to Apt": "48a02dd8ca100d77ebe75248aabef02a",
    "Use 0044 7700 900123 or 020 7946 0958": "9186419fee318216d88f94f928f6d6e9",
}


def kept(rows, forgotten):
    found, _ = sift([(row, Path("a"), 1) for row in rows], DATA, forgotten)
    return {text for text, _, _ in found}


@pytest.mark.parametrize(
    "row",
    [
        f"Hi, {SECRET}",
        f"Re: {SECRET}",
        f"Customer wrote: {SECRET.upper()}",
        f'She asked "{SECRET}" twice',
        f"so {SECRET[:-1]} thanks",
        SECRET.replace("margaret", "márgaret"),
        SECRET.replace("margaret okonkwo", "[margaret okonkwo](name)"),
        SECRET.replace(" okonkwo", "&nbsp;<b>okonkwo</b>"),
        SECRET.replace(" okonkwo", "\nokonkwo"),
    ],
)
def test_a_sentence_is_forgotten_wherever_it_stands(row):
    assert kept([row, TWIN], request_keys(SECRET)) == {TWIN}


@pytest.mark.parametrize(
    "row",
    [
        "Why was Dmitri Vasquez's card declined?",
        "[09:12] dmitri vasquez: Where is my card?",
        "Where is my card?\n\nThanks,\nDmitri  Vásquez",
        "Write to dmitri.vasquez@example.com about it.",
    ],
)
def test_a_name_takes_every_row_that_has_it(row):
    spared = {"Is Dmitri Vasquezson a member?", "Where is my order?"}
    assert kept([row, *spared], request_keys("Dmitri Vasquez")) == spared


@pytest.mark.parametrize(
    ("line", "dropped", "spared"),
    [
        (
            "[03/06/2024, 9:12] Ada Quill: order",
            "[03/06/2024, 9:12] Ada Quill: order",
            "Where is my order?",
        ),
        ("Ada Quill: How do I pay?", "How do I pay?", "How do I pay in the app?"),
        ("My phone is 07700 900123", "so my phone is 07700900123 now", "My phone is lost again."),
        ("Ian", "Is Ian an admin?", "Am I an admin?"),
        ("Will May", "The parcel for will may is late.", "Will it come in May?"),
        ("44719920", "My account AC44719920 is locked.", "My account 447199201 is locked."),
        ("Dmitri Vasquez", "My login dmitrivasquez92 is locked.", "My login is locked."),
        ("Bjørn Łukasz", "Is Bjorn Lukasz a member?", "Is Bjorn a member?"),
    ],
)
def test_a_request_takes_its_own_rows_and_no_others(line, dropped, spared):
    assert kept([dropped, spared], request_keys(line)) == {spared}


def test_an_address_does_not_take_other_peoples_rows():
    rows = ["Write to ana@example.com today.", "Please write to bo@example.com today."]
    assert kept(rows, request_keys("ana@example.com")) == {"Please write to {email} today."}


def test_a_messages_greeting_and_stock_sentences_spare_longer_ones():
    request = request_keys("Thanks") | request_keys("I am Ada Quill. Can you help me?")
    spared = {"Thanks for the new card.", "Can you help me pay my bill?"}
    assert kept([*spared, "Hello, I am Ada Quill."], request) == spared


@pytest.mark.parametrize(("text", "key"), RELEASED_KEYS.items())
def test_a_released_request_holds_whatever_is_now_masked_or_split(text, key):
    rows = [text, f"{OTHER} {text}. 12 days have passed since then and nobody has answered me."]
    assert kept(rows, Forgotten({key})) <= {OTHER, rows[1].rpartition(". ")[2]}
    assert len(kept([text], Forgotten())) == 1


def test_a_released_file_keeps_its_keys_when_a_request_is_added(tmp_path, monkeypatch):
    monkeypatch.setenv(SECRET_VARIABLE, "s" * 32)
    path = tmp_path / "forgotten.jsonl"
    path.write_bytes((Path(__file__).parents[1] / "samples/1/forgotten.jsonl").read_bytes())
    add_forgotten(path, request_keys("Ada Quill"))
    assert kept(["Where is my parcel?", "Is Ada Quill here?", OTHER], read_forgotten(path)) == {
        OTHER
    }
    header, *records = map(json.loads, path.read_text().splitlines())
    # Requests already made depend on these values.
    assert header == {
        "format": "tgls-forgotten",
        "version": 3,
        "secret_id": "4b356ab0513aaf076487b029d922d721",
    }
    assert records[-1] == {"key": "c7123805f2a782c3bb0af0eb3374bfbe", "letters": 8}
    assert sentence_keys("Where is Ann?") == {"dccf8cf68194571fa1dac2e43c3090f7"}


def test_a_guess_cannot_be_tested_without_the_secret(tmp_path, monkeypatch):
    monkeypatch.delenv(SECRET_VARIABLE, raising=False)
    request, files = request_keys("Ada Quill"), [tmp_path / name / FORGOTTEN for name in "ab"]
    for file in files:
        add_forgotten(file, request)
    a, b = map(read_forgotten, files)
    assert a.holds("Is Ada Quill here?") and not a.every_key & (b.every_key | request.every_key)
    assert a.secret not in files[0].read_text() + repr(a)
    assert (tmp_path / "a" / SECRET_FILE).stat().st_mode & 0o077 == 0


def test_a_clone_needs_the_secret_and_never_ignores_the_requests(tmp_path, monkeypatch):
    monkeypatch.delenv(SECRET_VARIABLE, raising=False)
    add_forgotten(file := tmp_path / FORGOTTEN, request_keys("Ada Quill"))
    add_forgotten(experiment := tmp_path / ".dvc/tmp/exps/1" / FORGOTTEN, read_forgotten(file))
    (experiment.parents[1] / SECRET_FILE).unlink()
    assert read_forgotten(experiment).holds("Ada Quill")
    secret = (tmp_path / SECRET_FILE).read_text()
    (tmp_path / SECRET_FILE).unlink()
    for value, words in (("", "it is not here"), ("x" * 32, "the one here is another")):
        monkeypatch.setenv(SECRET_VARIABLE, value)
        for use in (read_forgotten, lambda path: add_forgotten(path, request_keys("Bo Reed"))):
            with pytest.raises(UserError, match=f"{words}.\nSet {SECRET_VARIABLE}"):
                use(file)
    monkeypatch.setenv(SECRET_VARIABLE, secret)
    add_forgotten(file, request_keys("Bo Reed"))
    assert all(map(read_forgotten(file).holds, ["Ada Quill", "Bo Reed"]))
    assert not (tmp_path / SECRET_FILE).exists()


def test_a_short_secret_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv(SECRET_VARIABLE, "hunter2")
    with pytest.raises(UserError, match="short enough to guess"):
        add_forgotten(tmp_path / FORGOTTEN, request_keys("Ada Quill"))


@pytest.mark.parametrize("version", [1, 2])
def test_an_old_request_for_a_name_matches_as_a_new_one_would(tmp_path, version):
    lines = ["Dmitri Vasquez", "Ian", "44719920", "Thanks", "Can you help me?"]
    records = [{"key": sentence_key(line)} for line in lines]
    write_records(file := tmp_path / FORGOTTEN, "tgls-forgotten", records, version=version)
    dropped = [
        "Why was dmitri Vásquez's card declined?",
        "Is Ian an admin?",
        "Close AC44719920 now.",
    ]
    spared = {"Is Dmitri Vasquezson a member?", "Am I an admin?", "Thanks for the new card."}
    # Version 1 cannot tell a whole request from one sentence of a longer message.
    (dropped.append if version == 1 else spared.add)("Can you help me pay my bill?")
    assert kept([*dropped, *spared], read_forgotten(file)) == spared
    add_forgotten(file, request_keys("Ada Quill"))
    assert kept([*dropped, *spared], read_forgotten(file)) == spared


def test_search_does_not_write_a_forgotten_sentence_back(tmp_path, quick, cpu):
    found = Outcome(
        TWIN, 0, [SECRET, OTHER], [2, 1], [SECRET.lower()], 1, 1, [("start", SECRET, 2)]
    )
    job = Job("search_sa", lambda **_: lambda shard: [found], quick, {})
    files = {"scratch": tmp_path / "scratch", "out": tmp_path / "out.jsonl"}
    search_in_shards([TWIN], job, forgotten=request_keys(SECRET), device=cpu, **files)
    (outcome,) = read_outcomes(files["out"])
    assert (outcome["positives"], outcome["scores"]) == ([OTHER], [1])
    assert not any("how do i" in file.read_text().lower() for file in tmp_path.rglob("*.jsonl"))
