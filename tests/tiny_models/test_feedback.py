import shutil

import pytest
from fake_server import FakeRewriter, running, until
from tiny import edit_params, metrics, train

import tgls
from tgls.cli.main import main
from tgls.config import DataParams, load_params
from tgls.corpus.cleaning import load_split
from tgls.corpus.feedback import read_verdicts
from tgls.corpus.forgetting import request_keys
from tgls.method import learning
from tgls.method.lessons import Lesson, Taught, first_lessons, second_lessons
from tgls.ops.registry.scoring import repeated_lines
from tgls.serving import source as serving
from tgls.store.forgotten import add_forgotten
from tgls.store.generators import SERVING
from tgls.store.layout import CRITIC, FORGOTTEN, MODEL, PAIRS
from tgls.store.prepared import read_bans, read_pairs
from tgls.text.feedback import Feedback, Verdict

ASKED, CAN, SHOULD, MIGHT = (f"How {v} I pay by card?" for v in ("do", "can", "should", "might"))
GOOD, TWO = "What is the way to pay by card?", f"{ASKED} I lost it."


def table(path, *rows):
    rows = [("source", "rewrite", "verdict"), *rows]
    path.write_text("".join("\t".join(row) + "\n" for row in rows))
    return path


def offered(text, verdicts, n=1, **options):
    rewriter = FakeRewriter()
    rewriter.heed(Feedback.of([Verdict(*verdict) for verdict in verdicts]))
    (result,) = rewriter.rewrite([text], n, **options)
    scores = [rewrite.score for rewrite in result.rewrites]
    assert scores == sorted(scores, reverse=True) and (scores or result.reason)
    return [rewrite.text for rewrite in result.rewrites]


@pytest.mark.parametrize(
    ("text", "verdicts", "n", "expected"),
    [
        (ASKED, [(ASKED, CAN, False)], 1, [SHOULD]),
        (ASKED, [(ASKED.upper(), "how can i pay, by card", False)], 1, [SHOULD]),
        (ASKED, [(ASKED, GOOD, True)], 2, [GOOD, CAN]),
        (ASKED, [(ASKED, SHOULD, True)], 2, [SHOULD, CAN]),
        (ASKED, [(ASKED.replace("card", "cash"), GOOD, True)], 1, [CAN]),
        (ASKED, [(ASKED, bad, False) for bad in (CAN, SHOULD, MIGHT)], 2, []),
        (TWO, [(TWO, "Lost it. How to pay?", True)], 1, ["Lost it. How to pay?"]),
        (TWO, [(ASKED, GOOD, True)], 1, [f"{GOOD} I lost it."]),
        (TWO, [(ASKED, CAN, False)], 1, [f"{SHOULD} I lost it."]),
        (TWO, [(TWO, f"{CAN} I lost it.", False)], 1, [f"{SHOULD} I lost it."]),
        ("Thanks. I lost it.", [("Thanks.", "Thank you.", True)], 1, ["Thank you. I lost it."]),
        ("Refund", [("Refund", "Money back", True)], 1, ["Money back"]),
        (f"Hi, h{ASKED[1:]}", [(ASKED, CAN, False)], 1, [f"Hi, h{SHOULD[1:]}"]),
        (f"@ShopHelp {ASKED}", [(ASKED, CAN, False)], 1, [f"@ShopHelp {SHOULD}"]),
        (ASKED[:-1], [(ASKED, CAN, False)], 1, [SHOULD[:-1]]),
        (ASKED, [(f"Hi, {ASKED}", f"Hi, {CAN}", False)], 1, [SHOULD]),
        (f"Hi, h{ASKED[1:]}", [(ASKED, GOOD, True)], 1, [f"Hi, w{GOOD[1:]}"]),
        (ASKED[:-1], [(ASKED, GOOD, True)], 1, [GOOD]),
        (ASKED, [(ASKED, GOOD, True), (ASKED[:-1], GOOD.lower(), False)], 1, [CAN]),
        (ASKED, [(ASKED, CAN, False), (ASKED.lower(), CAN, True)], 2, [CAN, SHOULD]),
        ("Send KX-2B now.", [("Send kx-2b now.", "Post kx-2b now.", True)], 1, []),
        ("Add -5 to it.", [("Add 5 to it.", "Put 5 on it.", True)], 1, []),
    ],
)
def test_good_rewrites_come_first_and_bad_ones_make_room(text, verdicts, n, expected):
    assert offered(text, verdicts, n) == expected


def test_a_good_rewrite_that_mends_only_the_marks_is_not_banned_with_the_bad_one():
    feedback = Feedback.of([Verdict(ASKED, CAN[:-1], False), Verdict(ASKED, CAN, True)])
    assert (feedback.is_bad(ASKED, CAN[:-1]), feedback.is_bad(ASKED, CAN)) == (True, False)


def test_a_ban_depends_on_no_rare_word_and_spares_the_right_number():
    def banning(name, number):
        return Feedback.of([Verdict(f"Pay {name} 5 now.", f"Send {name} {number} now.", False)])

    assert banning("Okonkwo", 6).bans == banning("hunter2", 77).bans
    assert banning("Okonkwo", 6).is_bad("Pay Okonkwo 5 now.", "Send Okonkwo 6 now.")
    assert not banning("Okonkwo", 6).is_bad("Pay Okonkwo 5 now.", "Send Okonkwo 5 now.")


def test_a_good_verdict_on_one_name_lifts_no_ban_on_another():
    okonkwo, vrabel = ((f"Pay {name} now.", f"Send {name} now.") for name in ("Okonkwo", "Vrabel"))
    assert Feedback.of([Verdict(*okonkwo, False), Verdict(*vrabel, True)]).is_bad(*okonkwo)


def test_a_protected_term_outranks_a_good_rewrite():
    assert offered(ASKED, [(ASKED, "How do I pay by plastic?", True)], protect=["card"]) == [CAN]


def test_the_last_verdict_counts_and_unreviewed_rows_do_not(tmp_path):
    rows = [(ASKED, CAN, "good"), (ASKED, SHOULD, ""), (ASKED, ASKED, "bad"), (ASKED, CAN, " BAD")]
    assert read_verdicts(table(tmp_path / "a.tsv", *rows)) == [Verdict(ASKED, CAN, False, 5)]
    assert read_verdicts(table(tmp_path / "b.tsv")) == []


@pytest.mark.parametrize(
    ("row", "words"), [((ASKED, CAN, "meh"), 'verdict is "meh"'), ((ASKED, "", "bad"), "is empty")]
)
def test_each_faulty_row_is_named_before_a_model_loads(tmp_path, row, words):
    with pytest.raises(tgls.UserError, match=f"line 2: .*{words}.*\n.*line 4: .*{words}"):
        tgls.load("absent", feedback=table(tmp_path / "a.tsv", row, (ASKED, GOOD, "good"), row))


def test_the_server_follows_edits_past_a_typo_and_shows_it(tmp_path, monkeypatch):
    monkeypatch.setattr(serving, "POLL_SECONDS", 0.01)
    file = table(tmp_path / "a.tsv", (ASKED, CAN, "bad"))
    with running(serving.Source("folder", lambda _: FakeRewriter(), None, file)) as (_, client):

        def answer():
            return client.post("/rewrite", json={"texts": [ASKED]}).json()["results"][0]["text"]

        def shows(state, lines):
            until(lambda: client.get("/health").json()["feedback"]["state"] == state)
            assert client.get("/health").json()["feedback"]["faulty_lines"] == lines
            gauge = f"tgls_feedback_current {float(state == 'current')}"
            assert gauge in client.get("/metrics").text

        shows("current", [])
        assert answer() == SHOULD
        rows = [(ASKED, CAN, "god"), (ASKED, "", "bad"), (ASKED, GOOD, "good")]
        table(tmp_path / "b.tsv", *rows).replace(file)
        shows("faulty", [2, 3])
        assert answer() == GOOD
        file.unlink()
        shows("unreadable", [])
        assert answer() == GOOD


def test_a_bad_rewrite_is_no_target_and_must_lose():
    bans = Feedback.of([Verdict(ASKED, CAN, False), Verdict(GOOD, ASKED, False)])
    taught = Taught({}, {ASKED: [CAN], GOOD: [ASKED]}, bans)
    found = {ASKED: [CAN.lower(), SHOULD], GOOD: [ASKED], SHOULD: [CAN]}
    outcomes = [{"source": source, "positives": own} for source, own in found.items()]
    assert first_lessons(outcomes, taught) == [Lesson(ASKED, SHOULD), Lesson(SHOULD, CAN)]
    assert second_lessons([], taught._replace(good={ASKED: [SHOULD]}), 2) == [
        Lesson(ASKED, SHOULD, [CAN], is_last_resort=False),
        Lesson(GOOD, GOOD, [ASKED], is_last_resort=True),
    ]


def test_the_starters_critic_learns_once_something_is_refused_and_is_then_packaged(
    paraphraser, tiny_critic, tiny_starter_critic, tmp_path, monkeypatch
):
    def learn(taught, out, *_):
        shutil.copytree(tiny_critic, out / SERVING)
        (out / SERVING / "learned").write_text(str(taught.refused))
        return [0.5]

    def trained_on(*rows):
        table(root / "data/a.tsv", *rows)
        return metrics(train(root, ["prepare", "train_critic"]), "train_critic")

    monkeypatch.setattr(learning, "train_critic", learn)
    root = shutil.copytree(paraphraser, tmp_path / "copy")
    edit_params(root, {"data.feedback": "data/a.tsv", "guards.critic": "starter", "rounds": {}})
    assert trained_on((ASKED, GOOD, "good")) == {}
    assert not (root / CRITIC / SERVING).exists()
    assert trained_on((ASKED, GOOD, "good"), (ASKED, CAN, "bad"))["verdicts"] == 2
    assert (train(root, ["package"]) / MODEL / "critic/learned").read_text() == str({ASKED: [CAN]})


def test_a_model_that_is_trained_on_feedback_no_longer_repeats_it(formaliser, tmp_path, capsys):
    root, source = shutil.copytree(formaliser, tmp_path / "copy"), "i dont know what u mean"
    bad = tgls.load(root / MODEL).rewrite([source])[0].text
    secret = ("ask ada quill about it", "Ask Ada Quill.", "bad")
    file = table(root / "data/a.tsv", (ASKED, GOOD, "good"), (source, bad, "bad"), secret)
    add_forgotten(root / FORGOTTEN, request_keys("Ada Quill"))
    edit_params(root, {"data.feedback": "data/a.tsv"})
    params = load_params(root / "params.yaml")
    (tmp_path / "in.txt").write_text(f"{ASKED}\n{source}\n")
    assert main(["rewrite", str(root / MODEL), str(tmp_path / "in.txt"), f"--feedback={file}"]) == 0
    first, second = capsys.readouterr().out.splitlines()
    assert first == GOOD and second != bad
    assert repeated_lines(root / MODEL, root, params) == [3]

    train(root, ["prepare", "train_ce", "train_mm", "package"])
    assert read_pairs(root / PAIRS) == [(ASKED, [GOOD])]
    assert read_pairs(root / PAIRS, "refused") == [(source, [bad])]
    assert (len(read_bans(root / PAIRS)), metrics(root, "prepare")["feedback_bad"]) == (1, 1)
    alone, among = tgls.load(root / MODEL).rewrite([source, f"u r late.\n\n{source}"])
    assert alone.text != bad and among.text.endswith(f"\n\n{alone.text}")
    assert not among.text.startswith("u r")
    assert repeated_lines(root / MODEL, root, params) == []
    assert "know" not in (root / MODEL / "tgls.json").read_text()


def test_a_good_rewrite_that_is_later_marked_bad_is_not_learned(tmp_path, questions, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/corpus.txt").write_text("\n".join(questions))
    rows = [(TWO, f"{CAN} I lost it.", "good"), (ASKED, GOOD, "good"), (ASKED, CAN, "bad")]
    table(tmp_path / "data/feedback.tsv", *rows)
    data = DataParams(corpus="data/corpus.txt", feedback="data/feedback.tsv")
    assert load_split(data).pairs == [(ASKED, (GOOD,))]
