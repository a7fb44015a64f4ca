"""Each link in the manual leads to a file, and to a heading that the file has."""

import re

import pytest
from tiny import CHECKOUT

FOLDERS = [CHECKOUT, CHECKOUT / "docs", CHECKOUT / "examples"]
PAGES = [page for folder in FOLDERS for page in sorted(folder.glob("*.md"))]
CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def is_broken(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return not target.exists() or bool(anchor and anchor not in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_no_link_is_broken(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", CODE.sub("", page.read_text(encoding="utf-8")))
    assert [link for link in links if is_broken(page, link)] == []
