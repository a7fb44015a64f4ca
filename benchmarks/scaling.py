"""Time and peak memory of `tgls search` on some sentences, and on ten times as many.

python benchmarks/scaling.py SENTENCES [--count N] [--profile P]
"""

import argparse
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from tgls.corpus.lines import read_lines
from tgls.models.probe import probe_precision


def measure(sentences: Sequence[str], options: Sequence[str]) -> tuple[float, float]:
    """Seconds of search, without the fixed cost of loading, and the process's peak gigabytes."""
    command = [sys.executable, "-m", "tgls", "search", "-", *options]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, encoding="utf-8", **pipes) as process:
        process.stdin.write("".join(f"{sentence}\n" for sentence in sentences))
        process.stdin.close()
        log = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(log)
    each = float(re.findall(r"([\d.]+) s a sentence", log)[-1])
    return each * len(sentences), usage.ru_maxrss / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--count", type=int, default=64)
    parser.add_argument("--profile", default="cpu")
    args = parser.parse_args()
    sentences = list(islice(read_lines(args.sentences), 10 * args.count))
    if len(sentences) < 10 * args.count:
        sys.exit(f"{args.sentences} has fewer than {10 * args.count} lines. Lower --count.")
    options = ["--profile", args.profile, "--precision", probe_precision()["inference"]]
    few, many = measure(sentences[: args.count], options), measure(sentences, options)
    print(f"{'sentences':>10}{'seconds':>10}{'peak GB':>10}")
    for count, (seconds, memory) in [(args.count, few), (10 * args.count, many)]:
        print(f"{count:10}{seconds:10.1f}{memory:10.2f}")
    print(f"{'ratio':>10}{many[0] / few[0]:10.2f}{many[1] / few[1]:10.2f}")


if __name__ == "__main__":
    main()
