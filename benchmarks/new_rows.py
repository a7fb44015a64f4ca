"""What stage 1's search costs when the corpus grows by a tenth, beside searching it all anew.

    python benchmarks/new_rows.py CORPUS FOLDER [--sentences N] [--profile P]

It makes a workspace in FOLDER, and times the stage as `tgls run` starts it, DVC included. Every
sentence is searched, so that the budget hides nothing. The scoring models are tuned only briefly.
"""

import argparse
import os
import shutil
from itertools import takewhile
from pathlib import Path

import yaml
from workspace_params import change_params

from tgls.cli.main import main as tgls
from tgls.config import load_params
from tgls.corpus.readers import read_placed
from tgls.ops.intake.new_data import take_in
from tgls.ops.running.runner import reproduce_stage
from tgls.stages.algorithm import STAGES
from tgls.store.layout import REFERENCES, SCRATCH
from tgls.store.outcomes import read_outcomes


def cpu_seconds() -> float:
    """Of the child processes that have ended, which other work on the machine disturbs little."""
    times = os.times()
    return times.children_user + times.children_system


def search(root: Path) -> tuple[float, list[str], dict[str, list[str]]]:
    """The search's CPU seconds, the stages before it that ran, and the pseudo-references."""
    take_in(root, load_params(root / "params.yaml"), accept=False, refresh_snapshot=False)
    ran = [
        stage
        for stage in takewhile(lambda name: name != "search_sa", ["code", *STAGES])
        if reproduce_stage(root, stage)
    ]
    start = cpu_seconds()
    reproduce_stage(root, "search_sa")
    seconds = cpu_seconds() - start
    return seconds, ran, {o["source"]: o["positives"] for o in read_outcomes(root / REFERENCES)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sentences", type=int, default=1000)
    parser.add_argument("--profile", default="cpu")
    args = parser.parse_args()
    lines = [" ".join(text.split()) + "\n" for text, _, _ in read_placed(args.corpus, None)]
    args.folder.mkdir(parents=True)
    first, root = args.folder / "corpus.txt", args.folder.resolve() / "workspace"
    first.write_text("".join(lines[: args.sentences]), encoding="utf-8")
    if status := tgls(["init", str(root), "--data", str(first), "--profile", args.profile]):
        raise SystemExit(status)
    brief = {f"finetune_lm.{model}.sentences": 32 for model in ("causal", "masked")}
    change_params(root / "params.yaml", {"search_sa.sentences": None} | brief)

    *_, before = search(root)
    grown = "".join(lines[: round(1.1 * args.sentences)])
    (root / "data" / first.name).write_text(grown, encoding="utf-8")
    warm_seconds, ran, warm = search(root)
    (root / REFERENCES).unlink()
    for earlier in (root / SCRATCH, root / ".dvc" / "cache" / "runs"):
        shutil.rmtree(earlier)
    (root / "dvc.lock").write_text(without_search((root / "dvc.lock").read_text()))
    cold_seconds, _, cold = search(root)
    print(f"{len(before):,} sentences grew to {len(cold):,}. Before search, these ran: {ran}")
    print(
        f"cold {cold_seconds:.0f} s, warm {warm_seconds:.0f} s: {warm_seconds / cold_seconds:.1%}"
    )
    print(f"{sum(warm[source] != own for source, own in cold.items())} sentences differ")


def without_search(lock: str) -> str:
    """Or DVC would restore the stage's output from its cache."""
    document = yaml.safe_load(lock)
    del document["stages"]["search_sa"]
    return yaml.safe_dump(document, sort_keys=False)


if __name__ == "__main__":
    main()
