"""Rewrites inputs full of names, numbers, codes and negations, and checks that those survive.

    python benchmarks/hard_inputs.py MODEL

hard_inputs.tsv is model-written. Its `keep` column lists what a rewrite must hold verbatim,
and for the kind `roles` in that order. The check shares no code with the guards.
"""

import argparse
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import tgls
from tgls.allocator import keep_freed_memory
from tgls.corpus.readers import read_columns

INPUTS = Path(__file__).with_name("hard_inputs.tsv")
NEGATION = re.compile(r"n['’]t\b|\b(?:not|cannot|no|never|without)\b", re.IGNORECASE)


def read_inputs() -> list[dict[str, str]]:
    return read_columns(INPUTS, ["kind", "source", "keep"])


def is_intact(row: Mapping[str, str], text: str) -> bool:
    parts = [re.escape(part) for part in row["keep"].split("|")]
    patterns = [".*".join(parts)] if row["kind"] == "roles" else parts
    negations = len(NEGATION.findall(text)) == len(NEGATION.findall(row["source"]))
    return negations and all(re.search(pattern, text) for pattern in patterns)


def damaged(rows: Sequence[Mapping[str, str]], results: Sequence[tgls.Result]) -> list[tgls.Result]:
    return [r for row, r in zip(rows, results, strict=True) if not is_intact(row, r.text)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    keep_freed_memory()
    rows = read_inputs()
    results = tgls.load(parser.parse_args().model).rewrite([row["source"] for row in rows])
    rewritten = Counter(row["kind"] for row, r in zip(rows, results, strict=True) if r.rewrites)
    for kind, count in Counter(row["kind"] for row in rows).items():
        print(f"{kind:14}{rewritten[kind]:4} of {count} rewritten")
    broken = damaged(rows, results)
    print(f"{'all':14}{rewritten.total():4} of {len(rows)} rewritten, {len(broken)} damaged")
    for result in broken:
        print(f"{result.source}\t{result.text}")


if __name__ == "__main__":
    main()
