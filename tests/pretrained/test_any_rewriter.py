"""What must hold of any rewriter, shown with the real starter. The inputs are model-written."""

import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import tgls
from tgls.addresses import find_model
from tgls.cli.main import main
from tgls.corpus.readers import read_examples
from tgls.models.starter import settings
from tgls.store.layout import MODEL
from tgls.text.rewording import is_changed, is_reworded

STARTER = "starter:paraphrase"
LAPTOP, EGG = "Which laptop suits a student?", "How do I boil an egg?"
QUOTED = '"My parcel arrived damaged. I want a refund."'
KEPT = {  # each source, and a pattern that its rewrite must match
    "Did Oksana Vrabel fly from Tartu to Cusco?": "Oksana Vrabel.*(from Tartu|to Cusco from)",
    "Why does Lena owe Raj money?": "Lena.*Raj|Raj.*owed.*by Lena",
    "Why was order KX-2209/B charged $1,049.50?": r"(?=.*KX-2209/B)(?=.*\$1,049\.50)",
    "Can {first_name} renew the Gold Plus plan by [date]?": (
        r"(?=.*\{first_name\})(?=.*Gold Plus)(?=.*\[date\])"
    ),
    "Why didn't the bank send my card?": "(Why|How come|reason).*(n't|not|fail|unable|never)",
    "Is it unsafe to refreeze fish?": r"^(?!.*(?<!not )\bsafe\b)",
    "What separates microbiology from macrobiology?": "(?=.*microbiology)(?=.*macrobiology)",
    "What steps can I take to improve my writing skills?": "writ",
    "If I have a backup, can I delete the photos on my phone?": r"(?i)\b(if|provided|as long|with)",
    "Is 抹茶 still served at Café Zoë? 🍵": "(?=.*抹茶)(?=.*Café Zoë)(?=.*🍵)",
    "The shop shuts at six. It opens at nine.": r"(six|6)[^?]*\. [^?]*(nine|9)[^?]*\.$",
    "We checked the pump, " * 15 + "and the key is with Marta.": "Marta",
    "## Setup\nInstall NumPy, then restart.": r"^## Setup\n[A-Z].*NumPy.*\.$",
    f"The email says {QUOTED}": re.escape(QUOTED),
    "no no no": "no",
}


@pytest.fixture(scope="module")
def starter():
    return tgls.load(STARTER)


@pytest.fixture(scope="module")
def results(starter):
    return {one.source: one for one in starter.rewrite([*KEPT, LAPTOP], protect=["Gold Plus"])}


@pytest.mark.parametrize("source", KEPT, ids=lambda source: ascii(source[:24]))
def test_what_a_sentence_says_survives(results, source):
    result = results[source]
    assert re.search(KEPT[source], result.text)
    assert is_changed(source, result.text) == (result.status == "rewritten")
    assert result.rewrites or result.reason


def test_the_starter_really_rewords(results):
    assert sum(is_reworded(source, result.text) for source, result in results.items()) >= 4


def test_what_cannot_be_rewritten_comes_back_with_its_reason(starter):
    texts = ["Escrow?", "", EGG, "word " * 3000, "Wo kann ich mein Fahrrad reparieren lassen?"]
    results = starter.rewrite(texts)
    assert results.pop(2) == starter.rewrite([EGG])[0]
    assert [one.reason for one in results] == ["too_short", "empty", "too_long", "not_english"]
    assert all(one.text == one.source for one in results)


def test_an_answer_does_not_depend_on_its_batch_mates(starter, results):
    assert {one.text for one in starter.rewrite([LAPTOP, LAPTOP])} == {results[LAPTOP].text}


@pytest.mark.parametrize("kind", ["starter", "trained"])
def test_threads_that_share_a_rewriter_get_the_answers_of_one(kind, request, questions):
    trained = kind == "trained" and tgls.load(request.getfixturevalue("formaliser") / MODEL)
    rewriter = trained or request.getfixturevalue("starter")
    batches = [[text.lower()] for text in questions[: 24 if trained else 4]]
    expected = list(map(rewriter.rewrite, batches))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(rewriter.rewrite, batches)) == expected
    assert any(result.rewrites for (result,) in expected)


@pytest.mark.parametrize("table", [{"text": [EGG]}, EGG])
def test_a_table_or_one_string_is_no_list_of_texts(starter, table):
    with pytest.raises(TypeError, match="must be a list of strings"):
        starter.rewrite(table)


def test_close_wording_keeps_the_content_words(starter):
    (result,) = starter.rewrite(["Can I return a damaged item?"], 3, wording="close")
    assert all(
        "return" in rewrite.text and "damaged" in rewrite.text for rewrite in result.rewrites
    )
    assert result.rewrites


def test_formality_mends_chat_keeps_codes_and_leaves_formal_text_alone():
    kept = {
        "Please use coupon LOL at checkout.": "LOL",
        "fly from LAX to BTW tmrw": "LAX to BTW",
        "the dose is 10 u per day": r"10 (u|units)\b",
    }
    plain = "The meeting is on Monday."
    *results, mended, formal = tgls.load("starter:formality").rewrite(
        [*kept, f"i dont know where u are. {plain}", plain]
    )
    assert all(re.search(kept[result.source], result.text) for result in results)
    assert (mended.text, mended.reason) == (f"I do not know where you are. {plain}", None)
    assert (formal.status, formal.reason) == ("unchanged", "already_formal")


def test_its_folder_works_offline_and_imports_neither_torch_nor_transformers(starter, tmp_path):
    folder = shutil.copytree(find_model(STARTER), tmp_path / "model", copy_function=os.symlink)
    program = (
        "import json, sys, tgls; (one,) = tgls.load(sys.argv[1]).rewrite([sys.argv[2]]);"
        "print(json.dumps([one.text, 'torch' in sys.modules, 'transformers' in sys.modules]))"
    )
    empty = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "TGLS_CACHE": str(tmp_path / "no")}
    printed = subprocess.check_output(
        [sys.executable, "-c", program, folder, EGG], env=os.environ | empty
    )
    assert json.loads(printed) == [starter.rewrite([EGG])[0].text, False, False]
    assert not (tmp_path / "no").exists()


def test_new_settings_give_a_new_folder(tiny_critic, tmp_path, monkeypatch):
    monkeypatch.setenv("TGLS_CACHE", str(tmp_path))
    monkeypatch.setattr("tgls.models.starter.build.built", lambda _: tiny_critic)
    with ThreadPoolExecutor(3) as pool:
        (first,) = set(pool.map(find_model, [STARTER] * 3))
    monkeypatch.setitem(settings.THRESHOLDS, "paraphrase", 0.123)
    assert find_model(STARTER) != first
    with pytest.raises(tgls.UserError, match="Choose starter:paraphrase or starter:formality"):
        find_model("starter:poetry")


def test_the_command_tallies_which_check_refused(tmp_path, capsys):
    (tmp_path / "in.txt").write_text(f"{EGG}\n")
    command = ["rewrite", STARTER, str(tmp_path / "in.txt"), "--json", "--threshold"]
    assert main([*command, "1"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["refused_by"] == "critic"
    assert "no_safe_rewrite (critic): 1 of 1 lines (1)" in printed.err
    assert main([*command, "80"]) == 2
    assert "from 0 to 1" in capsys.readouterr().err


def test_verify_passes_sound_pairs_and_refuses_faults_by_default(tmp_path, capsys):
    rows = [
        ("I ordered 2 lamps on 3 May.", "On 3 May I ordered 2 lamps.", "safe"),
        ("Delivery takes 3 days.", "Delivery takes three days.", "safe"),
        ("How do I change my address?", "How can I update my address?", "safe"),
        ("How do I cancel my card?", "How do I renew my card?", "unsafe (critic)"),
        (f"It says {QUOTED}", f"It says {QUOTED.replace('want', 'need')}", "unsafe (quotations"),
    ]
    file = tmp_path / "rows.jsonl"
    file.write_text("".join(json.dumps({"source": a, "rewrite": b}) + "\n" for a, b, _ in rows))
    assert main(["verify", str(file)]) == 0
    for line, (*_, status) in zip(capsys.readouterr().out.splitlines(), rows, strict=True):
        assert line.startswith(status), line


def test_evaluate_scores_formality_with_no_workspace(paraphraser, tmp_path, capsys):
    file = tmp_path / "test.tsv"
    file.write_text("source\treference\ni dont know where u are.\tI do not know where you are.\n")
    tiny = ["--params", str(paraphraser / "params.yaml")]  # in place of the profile's judges
    assert main(["evaluate", "starter:formality", str(file), "--json", *tiny]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["corpus_bleu"], found["guard_violations"]) == (pytest.approx(100), 0)


def test_verify_leaves_new_words_to_the_critic_and_writes_the_safe_rows(tmp_path, capsys):
    rows = [
        ("How do I cancel my card?", "How can I terminate my card?", "safe"),
        ("My transfer did not go through.", "My transfer failed.", "safe"),
        ("How do I cancel my card?", "How do I renew my card?", "unsafe (critic)"),
        ("What is my limit?", "What's my limit?", "unchanged"),
    ]
    file, out = tmp_path / "rows.tsv", tmp_path / "pairs.csv"
    file.write_text("source\trewrite\n" + "".join(f"{a}\t{b}\n" for a, b, _ in rows))

    def statuses(*options):
        assert main(["verify", str(file), *map(str, options)]) == 0
        return [line.split("\t")[0] for line in capsys.readouterr().out.splitlines()]

    assert statuses("--model", STARTER, "--threshold", 0.5, "-o", out) == [row[2] for row in rows]
    assert read_examples(out) == [(a, (b,)) for a, b, _ in rows[:2]]
    assert main(["verify", str(out), "--threshold", "0.5"]) == 0
    assert capsys.readouterr().err.endswith("2 safe\n")
    assert statuses()[2:] == [row[2] for row in rows[2:]]
    assert "content" in statuses("--model", STARTER, "--wording", "close")[0]
