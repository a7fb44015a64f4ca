import gzip

import pytest
import yaml

from tgls.corpus.entity_markup import split_markup, with_markup
from tgls.corpus.rasa_writing import IntentExample, write_rasa
from tgls.corpus.readers import read_examples, read_placed
from tgls.corpus.rows import read_rows
from tgls.errors import UserError
from tgls.guards.reading import read
from tgls.guards.verbatim import keeps_spans
from tgls.ops.forget.stored_texts import texts_in
from tgls.runtime.safe_yaml import safe_load
from tgls.text.pair import Pair

NLU = """\
version: "3.1"
nlu:
- intent: pay
  examples: |
    - How do I pay my [gold](card) bill?
    # - An old one about [tin](card)

    - Pay [this one](card:gold): it is #1
- synonym: gold
  examples: |
    - golden
- regex: code
  examples: |
    - \\d{5}
- lookup: card
  examples: |
    - silver
- intent: no
  metadata: {urgent: no}
  examples:
  - text: |
      Not the [gold]{"entity": "card", "role": "old"} one
    metadata: {mood: [1, 2]}
  - text: 'I don''t want
      [gold][{"entity": "card"}, {"entity": "colour"}]'
responses:
  utter_pay:
  - text: Pay online.
"""
STORIES = "stories:\n- story: paying\n  steps:\n  - intent: pay\n"
MARKED = [
    "How do I pay my [gold](card) bill?",
    "Pay [this one](card:gold): it is #1",
    'Not the [gold]{"entity": "card", "role": "old"} one',
    'I don\'t want [gold][{"entity": "card"}, {"entity": "colour"}]',
]
PLAIN = [
    "How do I pay my gold bill?",
    "Pay this one: it is #1",
    "Not the gold one",
    "I don't want gold",
]
ALIASES = "".join(f"    a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.fixture
def nlu(tmp_path):
    (tmp_path / "nlu.yml").write_text(NLU)
    return tmp_path / "nlu.yml"


@pytest.mark.parametrize("column", [None, "question"])
def test_a_corpus_is_the_examples_without_their_markup(nlu, column):
    found = [(text, line) for text, _, line in read_placed(nlu, column)]
    assert found == list(zip(PLAIN, [5, 8, 21, 24], strict=True))
    assert [example.source for example in read_examples(nlu)] == PLAIN


def test_a_table_keeps_the_markup_and_the_metadata(nlu):
    table = read_rows(nlu, ["text", "intent"])
    assert table.names == ["text", "intent", "metadata", "intent_metadata"]
    assert [row[0] for row in table.rows] == MARKED
    assert table.rows[2][1:] == ["no", '{"mood": [1, 2]}', '{"urgent": "no"}']


def test_stories_and_rules_add_nothing_to_a_folder_and_are_refused_alone(nlu, tmp_path):
    (tmp_path / "stories.yml").write_text(STORIES)
    (tmp_path / "rules.yaml").write_text('version: "3.1"\nrules: []\n')
    (tmp_path / "empty.yml").write_text("# Nothing yet\n")
    assert [text for text, *_ in read_placed(tmp_path, None)] == PLAIN
    assert len(read_rows(tmp_path, ["text", "intent"]).rows) == 4
    with pytest.raises(UserError, match="no examples of intents"):
        list(read_placed(tmp_path / "stories.yml", None))
    with pytest.raises(UserError, match="no examples of intents"):
        read_rows(tmp_path / "stories.yml", ["text"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("- Where is it?\n", "not Rasa's"),
        ("nlu: pay\n", "line 1: `nlu:` does not hold a list"),
        ("nlu:\n- examples: []\n", "line 2: an item has no `intent:`"),
        ("nlu:\n- intent: a\n  exmples: []\n", "line 2: an item has `exmples:`, but no"),
        ("nlu:\n- intent: a\n  examples: |\n    - b\n    c\n", "line 5: an example does not"),
        ("nlu:\n- intent: a\n  examples: >\n    - b\n    - c\n", "line 3: `examples:` is not"),
        ("nlu:\n- intent: a\n  examples:\n  - [b](c) d\n", "line 4: not YAML"),
        ("nlu:\n- intent: a\n  examples:\n  - note: b\n", "line 4: .* has no `text:`"),
        ("nlu:\n- intent: a\n  examples: []\n  intent: b\n", "line 4: `intent:` comes twice"),
        ("nlu: \x01\n", "cannot be read as YAML"),
        pytest.param(
            f"nlu:\n- intent: a\n  examples: []\n  metadata:\n    a0: &a0 b\n{ALIASES}",
            "its aliases, such as",
            id="aliases",
        ),
        pytest.param(
            "nlu:\n- &a\n  intent: a\n  examples: |\n"
            + "    - Where is it?\n" * 400
            + "- *a\n" * 500,
            "its aliases, such as",
            id="aliases of a block",
        ),
        ("nlu: &a [*a]\n", "its aliases, such as"),
    ],
)
def test_mistakes_are_named_with_their_line(nlu, content, message):
    nlu.write_text(content)
    with pytest.raises(UserError, match=message):
        list(read_placed(nlu, None))


@pytest.mark.parametrize(
    ("items", "rows"),
    [
        ("- intent: a\n- intent: b\n  examples:\n", []),
        ("- &a {intent: a, examples: [b]}\n- {<<: *a, intent: c}\n", [["b", "a"], ["b", "c"]]),
        ("- intent: a\n  examples: |\n    - caf\\u00e9 \\ud83d\\ude00\n", [["café 😀", "a"]]),
        ("- intent: é\n  examples: |\n    - caf\\u00e9\n", [["caf\\u00e9", "é"]]),
        ("- intent: a\n  examples: |\n    - C:\\Users\n", [["C:\\Users", "a"]]),
    ],
)
def test_what_rasa_accepts_is_read_as_rasa_reads_it(nlu, items, rows):
    nlu.write_text(f"nlu:\n{items}- {{intent: z, examples: [y]}}\n")
    assert read_rows(nlu, ["text"]).rows == [*rows, ["y", "z"]]


def test_what_rasa_would_misread_is_written_another_way(nlu):
    texts = ["Open C:\\Users", "Pay ${amount} now", "[urgent][billing] help", MARKED[3]]
    write_rasa(nlu, [IntentExample(text, "a", "1", "") for text in texts], {})
    written = nlu.read_text()
    assert not written.isascii()
    assert '- text: "Pay ${amount} now"' in written
    texts[2] = "[urgent] [billing] help"
    assert [row[0] for row in read_rows(nlu, ["text"]).rows] == texts


def test_any_yaml_with_too_many_aliases_is_refused():
    assert safe_load("a: &a {b: 1}\nc: {<<: *a, d: 2}")["c"] == {"b": 1, "d": 2}
    with pytest.raises(yaml.YAMLError, match="its aliases"):
        safe_load(f"a:\n    a0: &a0 b\n{ALIASES}")


@pytest.mark.parametrize(
    "text", [*MARKED, "[a](b)[c](d) [e] (f)", "at [time : 9 : 30]", "No entity"]
)
def test_markup_goes_back_as_it_was(text):
    assert with_markup(*split_markup(text)) == text


@pytest.mark.parametrize("intent", ["no", "09", "1e3", "true", "faq/a: b"])
@pytest.mark.parametrize("text", ["- a: #b 'c\"", "é 😀\t\x01", "two\nlines", "12", "\\u00e9"])
def test_examples_come_back_as_they_were_written(nlu, text, intent):
    write_rasa(nlu, [IntentExample(text, intent, "", "")], {"by": "test"})
    assert read_rows(nlu, ["text"]).rows == [[text, intent, '{"by": "test"}']]


@pytest.mark.parametrize("name", ["0f3a", "nlu.yml", "nlu.txt"])
@pytest.mark.parametrize(
    "content",
    [NLU.encode(), NLU.encode("utf-16"), gzip.compress(NLU.encode())],
    ids=["utf-8", "utf-16", "gzip"],
)
def test_forget_sees_each_example_with_and_without_markup(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert set(texts_in(tmp_path / name)) >= {*MARKED, *PLAIN, "An old one about tin"}


def test_forget_sees_the_examples_of_a_broken_file(tmp_path):
    (tmp_path / "0f3a").write_text(NLU + "\t[")
    assert set(texts_in(tmp_path / "0f3a")) >= {*MARKED[:3], *PLAIN[:3]}


@pytest.mark.parametrize(
    ("entity", "is_refused"),
    [
        ("[gold](card)", False),
        ("[gold] (card)", True),
        ("[gold](cards)", True),
        ("[gold] card", True),
    ],
)
def test_a_rewrite_must_keep_an_annotation_exactly(entity, is_refused):
    pair = Pair(MARKED[0], f"How can I pay my {entity} bill?")
    assert keeps_spans(*map(read, pair)) != is_refused
