"""Mail, help-desk and chat text. The messages are model-written."""

from pathlib import Path

import pytest

from tgls.corpus.masking import mask
from tgls.corpus.sieve import sift
from tgls.evaluation.verification import violations
from tgls.profiles import load_profile
from tgls.results import Result, Rewrite
from tgls.rewriter import Rewriter
from tgls.store.forgotten import Forgotten
from tgls.tasks.recipe import Recipe
from tgls.text.feedback import Feedback
from tgls.text.pair import Pair
from tgls.text.plain import plain
from tgls.text.sentences import sentences_of
from tgls.text.words import split_words

PARAMS = load_profile("cpu")
ASKED, REWORDED = "How do I change my plan?", "What does it take to switch my plan?"
EARLIER, QUOTED = "How do I help you today?", {"quoted_reply"}
OUTLOOK = f"""<!DOCTYPE html><html xmlns:o="urn:office"><head><meta charset="utf-8">
<style><!-- p.MsoNormal {{margin:0cm; font-size:11.0pt}} --></style>
<!--[if gte mso 9]><xml><o:shapedefaults spidmax="1026" /></xml><![endif]--></head>
<body lang="EN-GB"><div class="WordSection1">
<p class="MsoNormal"><span>{ASKED}</span><o:p></o:p></p>
<p class="MsoNormal"><o:p>&nbsp;</o:p></p>
<p>Kind regards,<br>Ana Lopez<br>Head of the Leeds office</p>
<div><p><b>From:</b> Shop Help<br><b>Sent:</b> 3 June 2024<br></p><p>How do I help you?</p></div>
</div></body></html>"""
GMAIL = f"""<div>{ASKED}<div class="gmail_signature"><div>Ana Lopez of Leeds</div></div></div>
<div class="gmail_quote">
<div>On 3 June, Bo wrote:</div><blockquote>How do I help?</blockquote></div>"""
FRAMED = [
    (f"<p>{ASKED}</p>", {"markup"}),
    (OUTLOOK, {"markup", "signature", "quoted_reply"}),
    (GMAIL, {"markup", "signature", "quoted_reply"}),
    (
        f"{ASKED}\nSent from my iPhone\nOn 3 June, Bo <b@example.com> wrote:\n> How do I help?",
        {"signature", "quoted_reply"},
    ),
    (
        f"On Mon, 3 June 2024 at 09:12, Bo Chen\nwrote:\n>How do I help?\n\n{ASKED}",
        {"quoted_reply"},
    ),
    (f"{ASKED}\r\n-----Original Message-----\r\nHow do I help you?", {"quoted_reply"}),
    (f"{ASKED}\n-- \nAna Lopez\nThis mail is meant for its addressee alone.", {"signature"}),
    (f"{ASKED}\nThanks, Ana Lopez", {"signature"}),
    (f"[03/06/2024, 9:12:05 AM] Ana: {ASKED}", {"chat_prefix"}),
    (f"03/06/2024, 09:12 - Ana Lopez: {ASKED}", {"chat_prefix"}),
    (f"(09:12:05 AM) ana lopez: {ASKED}", {"chat_prefix"}),
    (f"[09:12] <ana_92> {ASKED}", {"chat_prefix"}),
    (f"Ana Lopez  9:12 AM\n{ASKED}", {"chat_prefix"}),
    (f"Ana Lopez: {ASKED}", {"chat_prefix"}),
    (f"Émile de la Cruz: {ASKED}", {"chat_prefix"}),
    (f"[09:12, 03/06/2024] Ana Lopez: {ASKED}", {"chat_prefix"}),
    (f"03/06/2024, 09:12 - Ana Lopez added Bo Chen\n{ASKED}", {"chat_prefix"}),
    (f"[Yesterday 9:12 AM] Lopez, Ana\n{ASKED}", {"chat_prefix"}),
    (f"{ASKED}\nAna Lopez: not working", {"chat_prefix"}),
    (f"Dear Ms Lopez,\n\n{ASKED}", {"greeting"}),
    (f"From: Ana\nSent: 3 June\nSubject: My new plan\n\n{ASKED}", {"quoted_reply"}),
    (f"{ASKED}\nBest regards,\nAna Lopez | Senior Account Manager | Acme Ltd", {"signature"}),
    (f"{ASKED}\nThanks, Ana McDonald\n14 Birchwood Lane, Leeds", {"signature"}),
    (f'<div id="AppleMailSignature">{ASKED}</div>', {"markup"}),
    (f"@ShopHelp {ASKED}", {"chat_prefix"}),
    (f"<at>Shop Bot</at> {ASKED}", {"chat_prefix"}),
    (f'<at id="0">Shop Bot</at>&nbsp;{ASKED}', {"chat_prefix", "markup"}),
    (f"<@U024BE7LH> {ASKED}", {"chat_prefix"}),
    (f"[~accountid:5b10ac], {ASKED}", {"chat_prefix"}),
    (f"h2. {ASKED}\n!screen-1.png|thumbnail!", {"markup"}),
    (f"{ASKED}\n{{code:java}}\nWhy is it so slow?\n{{code}}", {"markup"}),
    (f"{{quote}}How do I help you?{{quote}}\n{ASKED}", {"quoted_reply"}),
    (f"03/Jun/24 9:12 AM;5b10ac;{ASKED}", {"chat_prefix"}),
    (f"03/Jun/24 21:12;557058:f581;h3. {ASKED}", {"chat_prefix", "markup"}),
    (f"{ASKED}\n---- On Mon, 03 Jun 2024 help@example.com wrote ----\n{EARLIER}", QUOTED),
    (f"{ASKED}\nFrom: Shop Help\n<help@example.com>\nSent: 3 June 2024\n\n{EARLIER}", QUOTED),
    (f"{ASKED}\n*From:* Shop Help\n<help@example.com>\n*Date:* 3 June\n{EARLIER}", QUOTED),
    (f"From: Ana of the Leeds\noffice desk <a@example.com>\nTo: Shop\n\n{ASKED}", QUOTED),
    (f"{ASKED}\nOn Mon, 3 Jun 2024 at 9:12, Shop\nHelp <h@example.com>\nwrote:\n{EARLIER}", QUOTED),
    (f"{ASKED} On Mon, 3 Jun 2024, Shop Help <help@example.com> wrote: {EARLIER}", QUOTED),
    (f"{ASKED} From: Shop Help Sent: 3 June 2024 9:12 To: Ana Subject: {EARLIER}", QUOTED),
    (f"{ASKED}\n\nGet Outlook for iOS<https://example.com/o0ukef>", {"signature"}),
    (f"{ASKED}\nThanks,\nWill May, head of the IT desk", {"signature"}),
    (f"{ASKED}\nRegards,\nAna Lopez (she / her)\n14 Birchwood Lane in Leeds", {"signature"}),
    (f"{ASKED}\nRegards,\nAna I Lopez\n14 Birchwood Lane in Leeds", {"signature"}),
    (f"{ASKED}\nThanks,\nAna | Acme inc.\n14 Birchwood Lane in Leeds", {"signature"}),
    (f"{ASKED} Get Outlook for iOS", {"signature"}),
    ("Hi Ana, how do I change my plan?", {"greeting"}),
]


class Knows:
    recipe, generator = Recipe(PARAMS.guards), None

    def write(self, sources, n, guards):
        return [Result(source, (Rewrite(REWORDED, 1.0),) * (source == ASKED)) for source in sources]


@pytest.fixture
def rewriter():
    made = object.__new__(Rewriter)
    made.wording, made._writers = "free", {"free": Knows()}
    made._feedback = Feedback()
    return made


def learned(row):
    kept, counts = sift([(row, Path("a"), 1)], PARAMS.data, Forgotten())
    return sorted(text for text, _, _ in kept), set(counts.removed)


@pytest.mark.parametrize(("row", "kinds"), FRAMED)
def test_only_the_writers_own_words_are_learned_and_the_rest_is_counted(row, kinds):
    assert learned(row) == ([ASKED], kinds)


@pytest.mark.parametrize("row", [row for row, _ in FRAMED])
def test_a_rewrite_keeps_the_framing(row, rewriter):
    expected = row.replace(ASKED[1:], REWORDED[1:]).replace("Hhat", "What").replace("hhat", "what")
    assert rewriter.rewrite([row])[0].text == expected != row


@pytest.mark.parametrize("marks", ['""', "“”"])
@pytest.mark.parametrize("wrap", ["\n", "\r\n"])
def test_a_quotation_that_is_wrapped_over_lines_stays(marks, wrap, rewriter):
    quoted = f"I wrote {marks[0]}It is dear. {ASKED} Please{wrap}tell me.{marks[1]} Nobody knew."
    assert rewriter.rewrite([f"{quoted} {ASKED}"])[0].text == f"{quoted} {REWORDED}"


@pytest.mark.parametrize(
    "text", ['It is 5" wide.\n{} Mine is 7" wide.', 'I wrote "Hello.\n\n{} It is 7" wide.']
)
def test_stray_marks_on_other_lines_make_no_quotation(text, rewriter):
    assert rewriter.rewrite([text.format(ASKED)])[0].text == text.format(REWORDED)


def test_quoted_lines_are_left_alone(rewriter):
    texts = [f"> {ASKED}", f"<blockquote><p>{ASKED}</p></blockquote>"]
    assert [result.status for result in rewriter.rewrite(texts)] == ["unchanged"] * 2


@pytest.mark.parametrize(
    ("row", "sentences"),
    [
        (
            "<style>p {margin:0}</style><p>Do you do returns &amp; refunds?</p>",
            ["Do you do returns & refunds?"],
        ),
        (
            "<p>Is my <b>gold</b>\ncard <a href='x'>on its way</a>?</p>",
            ["Is my gold card on its way?"],
        ),
        (f"<style>{'p {margin:0} ' * 3000}</style>{ASKED}", [ASKED]),
        (f"It is too dear.\nThanks,\nAna\nP.S. {ASKED}", ["It is too dear.", ASKED]),
        ("Hello,\n\nThank you.\n\nIt arrived broken.", ["It arrived broken."]),
        (
            "Change my flight.\nFrom: Rome\nTo: Oslo\nMake it Friday.",
            ["Change my flight.", "Make it Friday."],
        ),
        (f"Hello\nThanks\nok\n{ASKED}", [ASKED]),
        ("Hello,\nThank you.\nYes, I still want the refund.", ["Yes, I still want the refund."]),
        ("Hello,\nThanks, Ana\nI still want the refund.", ["I still want the refund."]),
        ("Hello,\nThanks\nMonday, if you can", ["Monday, if you can"]),
        ("Hello,\nThanks\nSadly, the box arrived wet.", ["Sadly, the box arrived wet."]),
        ("Hello,\nThanks\nYes.\nIt arrived broken.", ["It arrived broken."]),
        ("On 3 June I paid.\nNothing came.\nYou wrote:", ["On 3 June I paid."]),
        ("what alarms are set for [date : today]", ["what alarms are set for today"]),
        ("Is my [gold](card) bill due?", ["Is my gold bill due?"]),
        ("I get {code}Error 500{code} in !a b.png! the app.", ["I get Error 500 in the app."]),
        (
            "See {color:red}my{color} [last order|https://example.com/1] [^log.txt].",
            ["See my last order."],
        ),
        ("I can=E2=80=99t open my par=\ncel.", ["I can’t open my parcel."]),
        ("I don=92t want it.", ["I don’t want it."]),
    ],
)
def test_markup_inside_a_sentence_goes_and_a_postscript_stays(row, sentences):
    assert [text.removeprefix("P.S. ") for text in learned(row)[0]] in (sentences, sentences[::-1])


@pytest.mark.parametrize(
    "row",
    [
        "Can <name> pay R&D with ?a=1&copy=2 in the link?",
        "Why is the <script> tag blocked?",
        ">5 days have passed since I paid.",
        "At 9:12 my card was declined.",
        "Sent from my account, the money never came.",
        "Sent from my phone but the payment never arrived",
        "Hi how are you today?",
        "Dear as it is, I want to keep it.",
        "Enter {code} here, or ask for another {code}.",
        "Wow! I sent you shot.png! Did it come?",
        "Why does ?id=E2&colour=FF0000 fail?",
        "The link ?ref=92abc&page=10 does not work.",
        "I set mode=E2e and size=20 but it fails.",
        "Why does handlers[0](event) or a[i : j] fail?",
        "I get [Error : card declined] every time.",
        "{code} is your login code, so do not share {code} with anyone.",
        "I am angry. On 3 June bob@example.com wrote: we will pay. You have not.",
        "03/06/24 9:12;the shop was shut; I want a refund now.",
    ],
)
def test_ordinary_text_has_no_framing(row):
    assert learned(row) == ([mask(row)], set())


@pytest.mark.parametrize(
    "span",
    [
        "<at>Shop Bot</at>",
        "<@U024BE7LH|ana>",
        "[~accountid:5b10ac]",
        f"[note : {'very ' * 20}long]",
        "!screen 1.png!",
        "{code}not found{code}",
        "can=E2=80=99t",
    ],
)
def test_no_rewrite_may_change_markup_inside_a_sentence(span):
    text = f"Why is {span} in my ticket?"
    assert sentences_of(text) == [text]
    assert [word.text for word in split_words(text) if word.protected] == [span]


def test_shouting_is_reworded_in_capitals(rewriter):
    assert rewriter.rewrite([ASKED.upper()])[0].text == REWORDED.upper()
    shown = plain("WHERE IS {first_name}'S ORDER KX-22 IF I PAID?")
    assert shown.text == "Where is {first_name}'s order KX-22 if I paid?"


@pytest.mark.parametrize(
    ("source", "rewrite", "expected"),
    [
        ("Hi, my card is late.", "I still wait for my card.", "Hi, I still wait for my card."),
        ("Hi, is PayPal taken here?", "PayPal is taken here?", "Hi, PayPal is taken here?"),
        ("Hi, it was signed by Marta.", "Marta signed it.", "Hi, Marta signed it."),
        ("Hi, it is Marta's, I think.", "Marta owns it, I think.", "Hi, Marta owns it, I think."),
        ("Hi, the card of Li is late.", "Li's card is late.", "Hi, Li's card is late."),
        ("Hi, my card is late.", "The card is late.", "Hi, the card is late."),
        ("Hi, My card is late.", "The card is late.", "Hi, The card is late."),
    ],
)
def test_a_rewrite_after_a_greeting_keeps_the_capitals_that_it_needs(source, rewrite, expected):
    assert plain(source).restore(rewrite) == expected


def test_guards_see_a_shouted_rewrite_as_the_model_did():
    pairs = [
        Pair("Hi, HOW DO I PAY MY BILL?", f"Hi, HOW CAN I PAY MY {w}?") for w in ("BILL", "RENT")
    ]
    recipe = Recipe(PARAMS.guards)
    assert list(map(bool, violations(recipe.guards(), pairs, recipe))) == [False, True]


def test_a_data_frame_is_refused(rewriter):
    import pandas

    with pytest.raises(TypeError, match="not a table"):
        rewriter.rewrite(pandas.DataFrame({"text": [ASKED]}))
