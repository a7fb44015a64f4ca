"""Writes examples of intents as Rasa's NLU data."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from tgls.corpus.rows import writing
from tgls.corpus.typed import as_json
from tgls.runtime.files import Record

FORMAT_VERSION = "3.1"

_NOT_ASCII = "# Keep this line: without its “quotes”, Rasa would read backslashes as escapes.\n"
_TOUCHING_BRACKETS = re.compile(r"(?<=\])(?=\[(?! ?\{))")


class IntentExample(NamedTuple):
    """The cells that `read_rasa` gives. The text has its entities in markup."""

    text: str
    intent: str
    metadata: str
    intent_metadata: str


def write_rasa(path: Path, examples: Iterable[IntentExample], note: Record) -> None:
    """Writes an item for each intent, and adds `note` to the item's metadata."""
    groups: dict[tuple[str, str], list[IntentExample]] = defaultdict(list)
    for example in examples:
        # Rasa would take "[urgent][billing]" for markup, and read only "urgent".
        spaced = example._replace(text=_TOUCHING_BRACKETS.sub(" ", example.text))
        groups[example.intent, example.intent_metadata].append(spaced)
    items = [
        {"intent": str(intent), "metadata": _mapping(metadata) | note, "examples": _examples(own)}
        for (intent, metadata), own in groups.items()
    ]
    document = {"version": FORMAT_VERSION, "nlu": items}
    text = yaml.dump(document, None, _Dumper, sort_keys=False, allow_unicode=True, width=math.inf)
    with writing(path) as partial:
        partial.write_text(_NOT_ASCII * ("\\" in text) + text, encoding="utf-8")


def _mapping(metadata: str) -> Record:
    value = as_json(metadata)
    return value if isinstance(value, dict) else {"value": value} if metadata else {}


def _examples(examples: Sequence[IntentExample]) -> str | list[Record]:
    """The usual block of "- " lines, unless an example has metadata or a line break."""
    if not any(own.metadata or len(own.text.splitlines()) > 1 for own in examples):
        return "".join(f"- {own.text}\n" for own in examples)
    return [
        {"text": own.text} | ({"metadata": as_json(own.metadata)} if own.metadata else {})
        for own in examples
    ]


class _Dumper(yaml.SafeDumper):
    """Writes lines as a block, and quotes what could pass for a number or for a ${VARIABLE}."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        is_plain = data[:1].isalpha() and "${" not in data
        style = "|" if "\n" in data else None if is_plain else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)
