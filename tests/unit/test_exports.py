"""Mail files, Jira's exports, and formality's two corpora. The texts are model-written."""

from codecs import BOM_UTF8
from email.message import EmailMessage
from pathlib import Path

import pytest

from tgls.cli.main import main
from tgls.corpus.mail import mail_texts
from tgls.corpus.readers import read_placed
from tgls.corpus.sieve import sift
from tgls.corpus.styles import check_styles
from tgls.errors import UserError
from tgls.profiles import load_profile
from tgls.store.forgotten import Forgotten

DATA = load_profile("cpu").data
FORMALITY = Path(__file__).parents[2] / "examples/formality"
ASKED = "I can’t open the parcel that came to the café, and the driver would not take it back."


def learned(path, column=None):
    return {text for text, _, _ in sift(read_placed(path, column), DATA, Forgotten())[0]}


def mail(body, **encoding):
    message = EmailMessage()
    message["From"], message["Subject"] = "ana@example.com", "About my last parcel"
    message.set_content(body, **encoding)
    message.add_attachment("This is only an attachment.", filename="note.txt")
    return bytes(message)


@pytest.mark.parametrize(
    "encoding",
    [{"cte": "quoted-printable"}, {"cte": "base64", "charset": "cp1252"}, {"subtype": "html"}],
)
def test_a_mail_is_decoded(tmp_path, encoding):
    (tmp_path / "a.eml").write_bytes(mail(f"{ASKED}\n\nThanks,\nAna Lopez", **encoding))
    assert learned(tmp_path / "a.eml") == learned(tmp_path, "description") == {ASKED}


@pytest.mark.parametrize(
    ("declared", "real"),
    [("unknown-8bit", "utf-8"), ("us-ascii", "utf-8"), ("iso-8859-1", "cp1252")],
)
def test_a_mail_is_read_though_it_declares_a_wrong_character_set(tmp_path, declared, real):
    text = f"Content-Type: text/plain; charset={declared}\n\n{ASKED}\n"
    (tmp_path / "a.eml").write_bytes(text.encode(real))
    assert learned(tmp_path / "a.eml") == {ASKED}


def test_a_line_that_a_mailbox_escaped_is_no_quotation(tmp_path):
    (tmp_path / "a.mbox").write_text("From ana Mon\nSubject: Hi\n\n>From now on, send it to me.\n")
    assert learned(tmp_path / "a.mbox") == {"From now on, send it to me."}


@pytest.mark.parametrize("marks", [(BOM_UTF8, b""), (BOM_UTF8, BOM_UTF8)])
def test_a_mailbox_with_byte_order_marks_reads_like_a_clean_one(tmp_path, marks):
    mails = [b"From ana Mon Jun 3\n" + mail(body) + b"\n" for body in (ASKED, "Where is it?")]
    (tmp_path / "clean.mbox").write_bytes(b"".join(mails))
    (tmp_path / "marked.mbox").write_bytes(b"".join(map(bytes.__add__, marks, mails)))
    texts = list(mail_texts(tmp_path / "marked.mbox"))
    assert texts == list(mail_texts(tmp_path / "clean.mbox"))
    assert texts[1::2] == [f"{ASKED}\n", "Where is it?\n"]


def test_a_mailbox_gives_each_mail_whatever_its_name(tmp_path):
    bodies = [ASKED, "Where is my order?"]
    box = b"".join(b"From ana Mon Jun 3\n" + mail(body, cte="base64") + b"\n" for body in bodies)
    for name in ("a.mbox", "0f3a"):
        (tmp_path / name).write_bytes(box)
    assert learned(tmp_path / "a.mbox") == set(bodies)
    assert f"{ASKED}\n" in mail_texts(tmp_path / "0f3a")


def test_a_file_that_is_no_mail_is_refused(tmp_path):
    (tmp_path / "a.eml").write_text("Where is my order?\n")
    with pytest.raises(UserError, match="does not start with a mail's headers"):
        learned(tmp_path / "a.eml")


def test_every_comment_column_of_jira_is_read(tmp_path):
    (tmp_path / "jira.csv").write_text(
        "Issue key,Comment,Comment\n"
        "IT-1,03/Jun/24 9:12 AM;5b10ac;I cannot open it.,04/Jun/24 1:05 PM;5b10ad;Is it locked?\n"
        "IT-2,05/Jun/24 9:12 AM;5b10ac;It works again now.,\n"
    )
    assert len(list(read_placed(tmp_path / "jira.csv", "comment"))) == 3
    found = learned(tmp_path / "jira.csv", "comment")
    assert found == {"I cannot open it.", "Is it locked?", "It works again now."}


def test_a_corpus_that_is_a_part_of_the_formal_one_is_refused():
    formal = (FORMALITY / "formal.txt").read_text().splitlines()
    with pytest.raises(UserError, match="no difference of style"):
        check_styles(formal[:20], formal, DATA)


@pytest.mark.parametrize(
    ("informal", "formal", "cause"),
    [
        ("formal.txt", "informal.txt", "seem to be swapped"),
        ("informal.txt", "informal.txt", "no difference of style"),
    ],
)
def test_swapped_or_equal_corpora_are_refused(tmp_path, capsys, informal, formal, cause):
    files = ["--data", str(FORMALITY / informal), "--formal", str(FORMALITY / formal)]
    assert main(["init", str(tmp_path / "new"), "--task", "formality", *files]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "new").exists()

    (train := tmp_path / "domain/train").mkdir(parents=True)
    (train / "informal").write_bytes((FORMALITY / informal).read_bytes())
    (train / "formal").write_bytes((FORMALITY / formal).read_bytes())
    assert main(["check", str(train.parent)]) == 2
    assert cause in capsys.readouterr().err
