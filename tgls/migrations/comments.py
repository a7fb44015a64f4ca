"""Ties a YAML file's whole-line comments to the key below them, so that they follow that key.

ruamel.yaml ties them to the key above, and loses them when that key goes.
"""

from collections.abc import Iterator, Mapping

import yaml

Key = tuple[str, ...]
Headings = Mapping[Key, list[str]]  # the comments and blank lines above each key


def take_headings(text: str) -> tuple[str, Headings]:
    """The text without them, and the headings."""
    lines, headings, taken = text.split("\n"), {}, set[int]()
    for key, mark in _keys(yaml.compose(text), lines):
        first = mark.line
        while first and _is_heading(lines[first - 1], mark.column):
            first -= 1
        headings[key] = lines[first : mark.line]
        taken.update(range(first, mark.line))
    return "\n".join(line for at, line in enumerate(lines) if at not in taken), headings


def put_headings(text: str, headings: Headings) -> str:
    """A key at the top that is new gets a blank line."""
    lines = text.split("\n")
    above = {
        mark.line: headings.get(key, [""] * (len(key) == 1))
        for key, mark in _keys(yaml.compose(text), lines)
    }
    return "\n".join(one for at, line in enumerate(lines) for one in (*above.get(at, ()), line))


def _is_heading(line: str, column: int) -> bool:
    """A comment that is set deeper than the key belongs to what is above."""
    return not line.strip() or (line.lstrip().startswith("#") and line.index("#") <= column)


def _keys(
    node: yaml.Node | None, lines: list[str], path: Key = ()
) -> Iterator[tuple[Key, yaml.Mark]]:
    """Those that begin a line."""
    for label, child in node.value if isinstance(node, yaml.MappingNode) else ():
        if not lines[(mark := label.start_mark).line][: mark.column].strip():
            yield (key := (*path, label.value)), mark
            if child.start_mark.index > mark.index:  # An alias's keys stand at its anchor.
                yield from _keys(child, lines, key)
