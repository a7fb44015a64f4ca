"""`tgls search --profile paper` beside the paper's loop written plainly.

    python benchmarks/search_speed.py YARDSTICK_FOLDER QUESTIONS [--techniques]

The yardstick needs minutes for a question. So its score over all the questions is kept in
yardstick_scores.json, and each run times it again on three of them, at the quartiles of length.
"""

import argparse
import hashlib
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from time import perf_counter

from tgls.config import Params
from tgls.corpus.readers import read_examples
from tgls.models.device import find_device
from tgls.models.probe import probe_precision
from tgls.profiles import load_profile
from tgls.runtime.allocator import keep_freed_memory
from tgls.runtime.files import write_json
from tgls.search.objective import Objective
from tgls.search.scorers import Fluency
from tgls.search.searcher import Searcher
from tgls.tasks.untrained import pretrained_searcher
from tgls.text.pair import Pair

KEPT_SCORES = Path(__file__).with_name("yardstick_scores.json")


def run(command: Sequence[object], *files: Sequence[str]) -> subprocess.CompletedProcess[str]:
    """Runs Python with `command`, and then a temporary file for each list of lines."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.txt") for number in range(len(files))]
        for path, lines in zip(paths, files, strict=True):
            path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        arguments = [sys.executable, *map(str, command), *map(str, paths)]
        return subprocess.run(arguments, check=True, capture_output=True, encoding="utf-8")


def search(command: Sequence[object], sources: Sequence[str]) -> tuple[list[str], float]:
    """Outputs, and seconds a sentence. Both programs leave loading their models out of that."""
    done = run(command, sources)
    return done.stdout.splitlines(), float(re.findall(r"([\d.]+) s a sentence", done.stderr)[-1])


def judge(script: Path, sources: Sequence[str], outputs: Sequence[str]) -> dict[str, float]:
    return json.loads(run([script, "judge"], sources, outputs).stdout)


def questions_key(script: Path, questions: Sequence[str]) -> str:
    return hashlib.sha256(script.read_bytes() + "\n".join(questions).encode()).hexdigest()[:16]


def yardstick_score(script: Path, questions: Sequence[str]) -> float:
    kept = json.loads(KEPT_SCORES.read_text()) if KEPT_SCORES.exists() else {}
    key = questions_key(script, questions)
    if key not in kept:
        print("No kept score for these questions: the yardstick runs on all.", file=sys.stderr)
        kept[key] = judge(script, questions, search([script, "search"], questions)[0])
        write_json(KEPT_SCORES, kept)
    return kept[key]["outputs"]


@dataclass(frozen=True)
class Unshared:
    """Fluency with every candidate in a tree of its own."""

    fluency: Fluency

    def log_scores(self, pairs: Sequence[Pair]) -> list[float]:
        means = self.fluency.model.mean_log_probabilities([[pair.candidate] for pair in pairs])
        return [self.fluency.weight * mean for (mean,) in means]


def ladder(params: Params, precision: str) -> Iterator[tuple[str, Searcher]]:
    """The product's search with its techniques switched on one after another."""

    def load(name: str) -> Searcher:
        chosen = params.precision.model_copy(update={"inference": name})
        return pretrained_searcher(
            params.model_copy(update={"precision": chosen}), find_device("cpu")
        )

    full = load("fp32")
    objective = full.annealer.objective
    difference, fluency = objective.eager

    def rung(objective: Objective, **changes: object) -> Searcher:
        schedule = params.search_sa.model_copy(update=changes)
        return replace(full, annealer=replace(full.annealer, objective=objective, params=schedule))

    every = {"shortlist": params.edits.top_k, "optimism": None}
    unshared = Objective([difference, Unshared(fluency), *objective.lazy])
    yield "no padding, early exit, memory", rung(unshared, **every)
    yield "+ shared prefixes", rung(Objective([*objective.eager, *objective.lazy]), **every)
    yield "+ threshold first, lazy semantics", rung(objective, shortlist=params.edits.top_k)
    yield "+ shortlist", full
    yield f"+ {precision}", load(precision)


def time_techniques(source: str, precision: str) -> Iterator[tuple[str, float]]:
    for name, searcher in ladder(load_profile("paper"), precision):
        start = perf_counter()
        searcher.from_sources([source], {}, 1)
        yield name, perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yardstick", type=Path, help="the folder of straight_search.py")
    parser.add_argument("questions", type=Path, help="plain lines, or a table with `source`")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--techniques", action="store_true", help="also time each technique")
    args = parser.parse_args()
    keep_freed_memory()
    script = args.yardstick / "straight_search.py"
    questions = [example.source for example in read_examples(args.questions)[: args.count]]
    three = [sorted(questions, key=len)[len(questions) * k // 4] for k in (1, 2, 3)]
    precision = probe_precision("cpu")["inference"]
    product = ["-m", "tgls", "search", "--profile", "paper", "--device", "cpu"]
    product += ["--precision", precision]

    theirs = yardstick_score(script, questions)
    outputs, our_seconds = search(product, questions)
    scores = judge(script, questions, outputs)
    their_seconds = [search([script, "search"], [question])[1] for question in three]
    baseline = fmean(their_seconds)

    def row(name: str, seconds: float, baseline: float, objective: float | None = None) -> None:
        score = "" if objective is None else f"{objective:11.4f}"
        print(f"{name:36}{seconds:9.2f}{baseline / seconds:8.1f}x{score}", flush=True)

    print(f"{f'{len(questions)} questions':36}{'s each':>9}{'ratio':>9}{'objective':>11}")
    print(f"{'copy the input':54}{scores['sources']:11.4f}")
    row("yardstick (timed on the three)", baseline, baseline, theirs)
    row(f"tgls ({precision})", our_seconds, baseline, scores["outputs"])
    row("tgls on the three alone", search(product, three)[1], baseline)
    if args.techniques:
        print("\nThe median question alone")
        row("yardstick", their_seconds[1], their_seconds[1])
        for name, seconds in time_techniques(three[1], precision):
            row(name, seconds, their_seconds[1])


if __name__ == "__main__":
    main()
