"""The commands that need no training, and the mistakes that users make with them."""

import json
import subprocess
import sys

import pytest
import search_speed
import yaml
from plain_search import PlainSearch

from tgls.cli.main import COMMANDS, main, parse
from tgls.config import load_params
from tgls.profiles import profile_text
from tgls.text.pair import Pair


@pytest.fixture
def tiny_params(tiny_causal, tiny_masked, tmp_path):
    raw = yaml.safe_load(profile_text("paper"))
    raw["models"]["causal"] = {"name": str(tiny_causal), "revision": None}
    raw["models"]["masked"] = {"name": str(tiny_masked), "revision": None}
    # To a tiny model any new word is a change of meaning, so a high weight would allow no move.
    raw["paper"]["objective"] |= {"keyword_layer": 3, "keywords": 1.0}
    raw["search_sa"]["steps"] = 5
    (tmp_path / "tiny.yaml").write_text(yaml.safe_dump(raw, sort_keys=False))
    return tmp_path / "tiny.yaml"


def json_lines(capsys):
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_search_gives_a_line_for_each_line_and_counts_its_skips(tiny_params, tmp_path, capsys):
    lines = ["Why was order KX-22/B not sent to me?", "", "word " * 3000, "Where is my order now?"]
    (tmp_path / "in.txt").write_text("\n".join(lines))
    assert main(["search", str(tmp_path / "in.txt"), "--params", str(tiny_params), "--json"]) == 0
    found = json_lines(capsys)
    assert [row["source"] for row in found] == lines
    assert [row["reason"] for row in found] == [None, "empty", "too_long", None]
    assert found[0]["objective"] > found[0]["source_objective"]
    assert all(part in found[0]["text"] for part in ("KX-22/B", " not "))


def test_the_techniques_of_the_speed_benchmark_that_are_exact_change_nothing(tiny_params):
    rungs = search_speed.ladder(load_params(tiny_params), "fp32")
    found = [s.search(["Where is my new order now?"], [()])[0].positives for _, s in rungs]
    assert found[0] == found[1] != []


def test_the_plain_loop_of_the_speed_benchmark_has_our_objective_and_raises_it(tiny_params):
    params, source = load_params(tiny_params), "Where is my new order now?"
    plain, ours = PlainSearch(params), search_speed.load(params, "fp32").annealer.objective
    texts = [source, plain.search(source)]
    before, after = plain.scores(source, texts)
    assert after > before
    expected = ours.log_scores([Pair(source, text) for text in texts])
    assert [before, after] == pytest.approx(expected, abs=0.01)


def test_verify_names_each_guard_that_refuses(tiny_starter_critic, tmp_path, capsys):
    rows = [
        ("How do I pay my bill?", "How can I settle my bill?", "safe", None),
        ("How do I pay my bill?", "How do I pay my bill?", "unchanged", None),
        ("How do I pay my bill?", "", "empty", None),
        ("My card is not working.", "My card is working.", "unsafe", "negation"),
        ("Hello there. Take 200 mg a day.", "Hello there. Take 800 mg a day.", "unsafe", "numbers"),
        (f"{'It is late. ' * 40}Pay $5.", f"{'It is late. ' * 40}Pay $6.", "unsafe", "spans"),
        ("word " * 100, "word " * 101, "too_long", None),
        ("Why does Lena owe Raj money?", "Why does Raj owe Lena money?", "unsafe", "names"),
        ("Can I get the gold plan?", "Can I get the plan?", "unsafe", "terms"),
    ]
    file = tmp_path / "rewrites.tsv"
    file.write_text("source\trewrite\n" + "".join(f"{row[0]}\t{row[1]}\n" for row in rows))
    assert main(["verify", str(file), "--json", "--protect", "gold plan"]) == 0
    for verdict, (*_, status, guard) in zip(json_lines(capsys), rows, strict=True):
        assert verdict["status"] == status
        assert guard in verdict["violations"] if guard else not verdict["violations"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rewrite nowhere text.txt", "nowhere is not a TGLS model: it does not exist"),
        ("rewrite . text.txt", "it has no tgls.json"),
        ("rewrite . absent.txt", "absent.txt"),
        ("search absent.txt", "absent.txt"),
        ("evaluate . empty.txt", "empty.txt"),
        ("evaluate . text.txt --outputs text.txt", "would change the input"),
        ("evaluate . text.txt --outputs .", "Give --outputs a file"),
        ("rewrite . tickets.csv", "--text-column C -o OUT"),
        ("rewrite . tickets.jsonl.gz", "is a table"),
        ("search tickets.tsv", "is a table"),
        ("init new --data empty.txt", "empty.txt"),
        ("stage mine", "There is no file params.yaml"),
    ],
)
def test_a_mistake_ends_with_a_message_and_code_2(
    arguments, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.txt").write_text("How do I pay?\n")
    (tmp_path / "empty.txt").touch()
    assert main(arguments.split()) == 2
    assert message in capsys.readouterr().err


def test_help_does_not_import_torch():
    code = "import sys; sys.modules['torch'] = None; import tgls.__main__"
    done = subprocess.run([sys.executable, "-c", code, "--help"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("n", ["0", "65"])
def test_an_impossible_n_is_refused_before_the_model_is_looked_for(n, capsys):
    assert main(["rewrite", "no-such-model", "-n", n]) == 2
    assert "Ask for 1 to 64" in capsys.readouterr().err


@pytest.mark.parametrize("place", [1, 2, 3])
def test_an_option_may_stand_before_between_or_after_the_arguments(place):
    argv = ["rewrite", "MODEL", "FILE"]
    argv[place:place] = ["--wording", "close"]
    args = parse(argv)
    assert (str(args.model), args.file, args.wording) == ("MODEL", "FILE", "close")


def test_a_file_after_two_hyphens_may_look_like_an_option():
    assert parse(["rewrite", "-n", "2", "--", "MODEL", "-x"]).file == "-x"


@pytest.mark.parametrize("command", [module.__name__.rpartition(".")[2] for module in COMMANDS])
def test_each_command_has_its_own_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        parse([command, "--help"])
    assert capsys.readouterr().out.startswith(f"usage: tgls {command} ")
