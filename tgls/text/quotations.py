"""What stands between quotation marks. A rewrite must keep it exactly."""

import re

_QUOTATION = re.compile(
    r'"([^"\n]++)"|“([^“”\n]++)”'
    # One that is wrapped over lines lies in one paragraph, and its marks touch its words.
    r'|(?<![^\s(])["“](?=\S)((?:[^"“”\n]|\n(?![ \t\r]*+\n))++)(?<=\S)["”]'
    # A single mark opens and closes only at a word's outer edge, since it is also an apostrophe.
    r"|(?<![^\s(])['‘](\w(?:[^'‘’\n]|(?<=\w)['’](?=\w)){0,500}+)['’](?!\w)"
)


def quotations(text: str) -> list[tuple[int, int]]:
    """The span of each quotation, without its marks."""
    return [match.span(match.lastindex or 0) for match in _QUOTATION.finditer(text)]
