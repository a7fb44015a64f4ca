"""How often the judge of meaning agrees with people, on PAWS and on the STS Benchmark.

python benchmarks/judge_accuracy.py PAWS.tsv STSB.tsv [--count N]
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from columns import read_columns

from tgls.models.device import find_device
from tgls.models.judge import MeaningJudge
from tgls.models.pretrained import locate
from tgls.profiles import load_profile
from tgls.runtime.allocator import keep_freed_memory

SAME_FROM = {"label": 1, "score": 4}  # STS calls 4 of 5 "mostly equivalent"


def agreement(verdicts: Sequence[bool], truths: Sequence[bool]) -> str:
    pairs = list(zip(verdicts, truths, strict=True))
    majority = max(fmean(truths), 1 - fmean(truths))
    return (
        f"accuracy {fmean(v == t for v, t in pairs):.3f} (majority class {majority:.3f}), "
        f"passes {fmean(v for v, t in pairs if t):.3f} of the same "
        f"and {fmean(v for v, t in pairs if not t):.3f} of the different"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paws", type=Path, help="columns sentence1, sentence2, label")
    parser.add_argument("stsb", type=Path, help="columns sentence1, sentence2, score")
    parser.add_argument("--count", type=int, default=300, help="evenly spaced rows of each")
    args = parser.parse_args()
    keep_freed_memory()
    judge = MeaningJudge(locate(load_profile("cpu").evaluate.judge), find_device())
    for path, column in [(args.paws, "label"), (args.stsb, "score")]:
        rows = read_columns(path, ["sentence1", "sentence2", column])
        rows = rows[:: max(1, len(rows) // args.count)][: args.count]
        verdicts = judge.same_meaning([(row["sentence1"], row["sentence2"]) for row in rows])
        truths = [float(row[column]) >= SAME_FROM[column] for row in rows]
        print(f"{path.name}, {len(rows)} pairs: {agreement(verdicts, truths)}")


if __name__ == "__main__":
    main()
