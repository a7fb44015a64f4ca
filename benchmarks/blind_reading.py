"""Has rewrites read blind, and counts the keepers and the faulty ones.

    python benchmarks/blind_reading.py sheet SHEET.tsv SOURCES.txt=OUTPUTS.txt ...
    python benchmarks/blind_reading.py score SHEET.tsv VERDICTS.tsv SOURCES.txt=OUTPUTS.txt ...
    python benchmarks/blind_reading.py compare SHEET.tsv VERDICTS.tsv SOURCES=A.txt SOURCES=B.txt

OUTPUTS.txt has a line for each source, as `tgls rewrite` prints it. `sheet` shuffles the changed
outputs of all the systems together. Give it and yardstick/reading.md to a reader, who writes
VERDICTS.tsv. A keeper is reworded and right, and a faulty output is changed and not right.
`compare` gives B's shares less A's, in points, with paired 95 percent intervals.
"""

import argparse
import random
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.stats import binomtest, bootstrap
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


def marks(pairs: Sequence[Pair], verdicts: Mapping[Pair, str]) -> dict[str, list[bool]]:
    """For each kind of output, whether each pair is one."""
    said = [(pair, verdicts[pair] if pair[0] != pair[1] else None) for pair in pairs]
    return {
        "changed": [is_changed(*pair) for pair in pairs],
        "keepers": [verdict == "ok" and is_reworded(*pair) for pair, verdict in said],
        "faulty": [verdict not in (None, "ok") for _, verdict in said],
    }


def counts(pairs: Sequence[Pair], verdicts: Mapping[Pair, str]) -> dict[str, int]:
    return {name: sum(own) for name, own in marks(pairs, verdicts).items()}


def share(count: int, total: int) -> str:
    low, high = binomtest(count, total).proportion_ci()
    return f"{count / total:.1%} [{100 * low:.1f}, {100 * high:.1f}]"


def difference(first: Sequence[bool], second: Sequence[bool]) -> str:
    """The second's share less the first's. A source's two outputs are drawn together."""
    gains = 100.0 * np.subtract(second, first, dtype=int)
    found = bootstrap([gains], np.mean, method="percentile", rng=np.random.default_rng(0))
    low, high = found.confidence_interval
    return f"{gains.mean():+.1f} [{low:+.1f}, {high:+.1f}]"


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("step", choices=["sheet", "score", "compare"])
    parser.add_argument("sheet", type=Path)
    parser.add_argument("files", nargs="+")
    args = parser.parse_args(argv)
    if args.step == "sheet":
        pairs = (pair for files in args.files for pair in read_system(files))
        args.sheet.write_text(sheet(pairs), encoding="utf-8")
        return
    verdicts, names = read_verdicts(args.sheet, Path(args.files[0])), args.files[1:]
    systems = list(map(read_system, names))
    if args.step == "compare":
        sources = [[source for source, _ in system] for system in systems]
        if len(systems) != 2 or sources[0] != sources[1]:
            parser.error("compare takes two systems, with the same sources in the same order.")
        first, second = (marks(system, verdicts) for system in systems)
        gains = (
            f"{name} {difference(first[name], second[name])}" for name in ("keepers", "faulty")
        )
        print(f"{names[1]} less {names[0]}, {len(sources[0])} inputs: {', '.join(gains)}")
        return
    for files, system in zip(names, systems, strict=True):
        shares = (f"{name} {share(n, len(system))}" for name, n in counts(system, verdicts).items())
        print(f"{files}, {len(system)} inputs: {', '.join(shares)}")


if __name__ == "__main__":
    main()
