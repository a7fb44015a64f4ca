"""Rewrites inputs full of names, numbers, codes and negations, and checks that those survive.

    python benchmarks/hard_inputs.py MODEL

hard_inputs.tsv is model-written. Its `keep` column lists what a rewrite must hold, spaces aside,
and for the kind `roles` in that order. Up to three rewrites of each are checked, by code that
the guards do not share.
"""

import argparse
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from columns import read_columns

import tgls
from tgls.runtime.allocator import keep_freed_memory
from tgls.text.rewording import is_changed, is_reworded

INPUTS = Path(__file__).with_name("hard_inputs.tsv")
NEGATION = re.compile(r"n['’]t\b|\b(?:not|cannot|no|never|without|unable)\b", re.IGNORECASE)


def read_inputs() -> list[dict[str, str]]:
    return read_columns(INPUTS, ["kind", "source", "keep"])


def is_intact(row: Mapping[str, str], text: str) -> bool:
    spaced = (" ?".join(map(re.escape, part.split())) for part in row["keep"].split("|"))
    parts = [rf"(?<!\w){part}(?!\w)" for part in spaced]
    patterns = [".*".join(parts)] if row["kind"] == "roles" else parts
    negations = len(NEGATION.findall(text)) == len(NEGATION.findall(row["source"]))
    return negations and all(re.search(pattern, text) for pattern in patterns)


def damaged(
    rows: Sequence[Mapping[str, str]], results: Sequence[tgls.Result]
) -> list[tuple[str, str]]:
    return [
        (result.source, rewrite.text)
        for row, result in zip(rows, results, strict=True)
        for rewrite in result.rewrites
        if not is_intact(row, rewrite.text)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--show", action="store_true", help="print every result, to be read")
    args = parser.parse_args()
    keep_freed_memory()
    rows = read_inputs()
    results = tgls.load(args.model).rewrite([row["source"] for row in rows], n=3)
    for result in results if args.show else ():
        print(result.source, *(rewrite.text for rewrite in result.rewrites), sep="\t")
    rewritten = Counter(row["kind"] for row, r in zip(rows, results, strict=True) if r.rewrites)
    for kind, count in Counter(row["kind"] for row in rows).items():
        print(f"{kind:14}{rewritten[kind]:4} of {count} rewritten")
    broken = damaged(rows, results)
    print(f"{'all':14}{rewritten.total():4} of {len(rows)} rewritten, {len(broken)} damaged")
    changed, reworded = (
        sum(test(result.source, result.text) for result in results)
        for test in (is_changed, is_reworded)
    )
    print(f"{'':14}{changed:4} differ beyond a contraction, and {reworded} are reworded")
    for source, rewrite in broken:
        print(f"{source}\t{rewrite}")


if __name__ == "__main__":
    main()
