"""Has rewrites read blind, and counts the keepers and the faulty ones.

    python benchmarks/blind_reading.py sheet SHEET.tsv SOURCES.txt=OUTPUTS.txt ...
    python benchmarks/blind_reading.py score SHEET.tsv VERDICTS.tsv SOURCES.txt=OUTPUTS.txt ...

OUTPUTS.txt has a line for each source, as `tgls rewrite` prints it. `sheet` shuffles the changed
outputs of all the systems together. Give it and yardstick/reading.md to a reader, who writes
VERDICTS.tsv. A keeper is reworded and right, and a faulty output is changed and not right.
"""

import argparse
import random
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from scipy.stats import binomtest
from yardstick.useful import is_changed, is_reworded

Pair = tuple[str, str]


def read_lines(path: str | Path) -> list[str]:
    return Path(path).read_text(encoding="utf-8").splitlines()


def read_system(files: str) -> list[Pair]:
    return list(zip(*map(read_lines, files.split("=")), strict=True))


def sheet(pairs: Iterable[Pair]) -> str:
    rows = sorted({pair for pair in pairs if pair[0] != pair[1]})
    random.Random(0).shuffle(rows)
    return "".join(f"{number}\t{old}\t{new}\n" for number, (old, new) in enumerate(rows, 1))


def read_verdicts(sheet_file: Path, verdicts_file: Path) -> dict[Pair, str]:
    verdicts = dict(line.split() for line in read_lines(verdicts_file))
    rows = (line.split("\t") for line in read_lines(sheet_file))
    return {(old, new): verdicts[number] for number, old, new in rows}


def counts(pairs: Sequence[Pair], verdicts: Mapping[Pair, str]) -> dict[str, int]:
    differing = [pair for pair in pairs if pair[0] != pair[1]]
    right = [pair for pair in differing if verdicts[pair] == "ok"]
    return {
        "changed": sum(is_changed(*pair) for pair in differing),
        "keepers": sum(is_reworded(*pair) for pair in right),
        "faulty": len(differing) - len(right),
    }


def share(count: int, total: int) -> str:
    low, high = binomtest(count, total).proportion_ci()
    return f"{count / total:.1%} [{100 * low:.1f}, {100 * high:.1f}]"


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("step", choices=["sheet", "score"])
    parser.add_argument("sheet", type=Path)
    parser.add_argument("files", nargs="+")
    args = parser.parse_args()
    if args.step == "sheet":
        pairs = (pair for files in args.files for pair in read_system(files))
        args.sheet.write_text(sheet(pairs), encoding="utf-8")
        return
    verdicts = read_verdicts(args.sheet, Path(args.files[0]))
    for files in args.files[1:]:
        system = read_system(files)
        shares = (f"{name} {share(n, len(system))}" for name, n in counts(system, verdicts).items())
        print(f"{files}, {len(system)} inputs: {', '.join(shares)}")


if __name__ == "__main__":
    main()
