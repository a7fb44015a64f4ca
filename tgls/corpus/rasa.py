"""Reads Rasa's NLU data, which is YAML, as a table with a row for each example of an intent.

It walks the YAML nodes, because they know their lines and keep a name such as `007` as it was
typed. The parser is ruamel.yaml, as in Rasa, so `no` is a word and not a truth value.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from tgls.corpus.folders import SAVE_AS
from tgls.corpus.lines import read_lines
from tgls.corpus.tables import Row, Table
from tgls.corpus.typed import NULL, as_text, parsing
from tgls.errors import UserError
from tgls.runtime.safe_yaml import TOO_MANY_ALIASES, has_too_many_aliases

COLUMNS = TEXT, INTENT, METADATA, INTENT_METADATA = "text", "intent", "metadata", "intent_metadata"

# Any of these at the top shows that a file is Rasa's.
_SECTIONS = frozenset(
    ("nlu", "stories", "rules", "flows", "responses", "intents", "pipeline", "policies", "version")
)
_OTHER_ITEMS = frozenset(("synonym", "regex", "lookup"))
_LAYOUT = (
    "Below `nlu:`, give each intent the lines `- intent: NAME` and `  examples: |`, and then an "
    "indented line `- TEXT` for each example."
)


def read_rasa(path: Path) -> Table:
    """The examples, with their markup. A file that has none, such as stories, has no columns."""
    with parsing(path, "YAML", _LAYOUT):
        rows = [row for item in _nlu_items(path) for row in _intent_rows(item, path)]
    if not rows:
        return Table(path, [], iter(()))
    kept = [
        index
        for index, name in enumerate(COLUMNS)
        if name in (TEXT, INTENT) or any(row.cells[index] for row in rows)
    ]
    cut = (Row(line, [cells[index] for index in kept]) for line, cells in rows)
    return Table(path, [COLUMNS[index] for index in kept], cut)


def require_examples(table: Table) -> None:
    if not table.names:
        raise UserError(
            f"{table.path} has no examples of intents.\nName Rasa's NLU file, such as "
            "data/nlu.yml, or the folder that holds it."
        )


def _nlu_items(path: Path) -> Iterator[Node]:
    for document in _documents(path):
        sections = document.value if isinstance(document, MappingNode) else []
        if not any(_text(key) in _SECTIONS for key, _ in sections):
            raise UserError(
                f"{path} is YAML, but not Rasa's: it has no `nlu:` section.\n"
                f"{SAVE_AS} If it holds no data, move it out of the folder."
            )
        for key, section in sections:
            if _text(key) == "nlu" and not _is_empty(section):
                if not isinstance(section, SequenceNode):
                    raise _error(path, _line(section), "`nlu:` does not hold a list")
                yield from section.value


def _documents(path: Path) -> list[Node]:
    text = _unescaped("".join(f"{line}\n" for line in read_lines(path)))
    try:
        documents = [node for node in _yaml().compose_all(text) if not _is_empty(node)]
    except MarkedYAMLError as error:
        raise _error(path, error.problem_mark.line + 1, f"not YAML ({error.problem})") from None
    if has_too_many_aliases(documents, len(text)):
        raise UserError(f"{path}: {TOO_MANY_ALIASES}.\nWrite each example out once.")
    return documents


def _unescaped(text: str) -> str:
    r"""Rasa reads \u00e9 as a letter in a file that is all ASCII. C:\Users is no escape."""
    with suppress(UnicodeError):
        halves = text.encode("ascii").decode("raw_unicode_escape")
        return halves.encode("utf-16", "surrogatepass").decode("utf-16")
    return text


def _intent_rows(item: Node, path: Path) -> Iterator[Row]:
    fields = _fields(item, path)
    if INTENT not in fields and not _OTHER_ITEMS.isdisjoint(fields):
        return
    if INTENT not in fields:
        raise _error(path, _line(item), "an item has no `intent:`")
    if (examples := fields.get("examples")) is None or _is_empty(examples):
        if unknown := fields.keys() - {INTENT, METADATA, "examples"}:
            raise _error(path, _line(item), f"an item has `{min(unknown)}:`, but no `examples:`")
        return
    intent, intent_metadata = _text(fields[INTENT]), _metadata(fields)
    read = _listed_examples if isinstance(examples, SequenceNode) else _block_examples
    for line, text, metadata in read(examples, path):
        yield Row(line, [text, intent, metadata, intent_metadata])


def _block_examples(block: Node, path: Path) -> Iterator[tuple[int, str, str]]:
    """The line, the text and the metadata of each example in a block of "- " lines."""
    if not isinstance(block, ScalarNode) or block.style == ">":  # That style joins the lines.
        raise _error(path, _line(block), "`examples:` is not followed by | or by a list")
    for line, text in enumerate(_text(block).split("\n"), _line(block) + (block.style == "|")):
        if (text := text.strip()).startswith("-"):
            yield line, text[1:].strip(), NULL
        elif text and not text.startswith("#"):
            raise _error(path, line, 'an example does not start with "-"')


def _listed_examples(examples: Node, path: Path) -> Iterator[tuple[int, str, str]]:
    """The same for a list of mappings, or of bare texts."""
    for example in examples.value:
        fields = {TEXT: example} if isinstance(example, ScalarNode) else _fields(example, path)
        if not isinstance(fields.get(TEXT), ScalarNode):
            raise _error(path, _line(example), "an example in a list has no `text:`")
        yield _line(example), _text(fields[TEXT]).strip(), _metadata(fields)


def _fields(node: Node, path: Path) -> dict[str, Node]:
    """A mapping's own fields, and those that `<<: *name` brings where it has none of that name."""
    fields: dict[str, Node] = {}
    for key, value in node.value if isinstance(node, MappingNode) else ():
        if _text(key) in fields:
            raise _error(path, _line(key), f"`{_text(key)}:` comes twice in one item")
        fields[_text(key)] = value
    if merged := fields.pop("<<", None):
        for other in merged.value if isinstance(merged, SequenceNode) else [merged]:
            fields = _fields(other, path) | fields
    return fields


def _metadata(fields: Mapping[str, Node]) -> str:
    node = fields.get(METADATA)
    return NULL if node is None else as_text(_yaml().constructor.construct_document(node))


def _yaml() -> YAML:
    return YAML(typ="safe", pure=True)


def _text(node: Node) -> str:
    return as_text(node.value) if isinstance(node, ScalarNode) else ""


def _is_empty(node: Node) -> bool:
    return str(node.tag).endswith(":null")


def _line(node: Node) -> int:
    return node.start_mark.line + 1


def _error(path: Path, line: int, cause: str) -> UserError:
    return UserError(f"{path}, line {line}: {cause}.\n{_LAYOUT}")
