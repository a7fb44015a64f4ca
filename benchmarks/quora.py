"""Trains the paper's method on Quora's questions, and scores each stage on its test pairs.

    python benchmarks/quora.py FILES WORKSPACE [--rows ROW ...]

FILES holds train.txt, with a question on each line, and valid.tsv and test.tsv, with the columns
source and reference. Each system's outputs go to WORKSPACE/outputs. Run it again to resume.
"""

import argparse
import tempfile
from pathlib import Path

import ablation
from workspace_params import train_paper

from tgls.corpus.readers import read_examples
from tgls.corpus.rows import write_rows
from tgls.runtime.allocator import keep_freed_memory

VALIDATION_PAIRS, TEST_PAIRS = 200, 1000
# Only budgets are cut, and fewer steps need a higher rate.
CHANGES = {
    "finetune_lm.causal.sentences": 24_000,
    "finetune_lm.causal.epochs": 1,
    "finetune_lm.causal.learning_rate": 1e-4,
    "finetune_lm.masked.sentences": 3000,
    "finetune_lm.masked.epochs": 1,
    "search_sa.sentences": 5120,
    "train_ce.epochs": 2,
    "train_ce.batch_size": 16,
    "train_ce.learning_rate": 2e-4,
    "search_beam.sentences": 640,
}


def train(files: Path, workspace: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        pairs = read_examples(files / "valid.tsv")[:VALIDATION_PAIRS]
        references = Path(scratch) / "valid.tsv"
        write_rows(references, ["source", "reference"], [[s, own[0]] for s, own in pairs])
        train_paper(workspace, ["--data", files / "train.txt", "--references", references], CHANGES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--rows", nargs="+", choices=ablation.ROWS, default=ablation.ROWS)
    args = parser.parse_args()
    # The pairs before these have been scored under other settings, and are no fresh test.
    test = read_examples(args.files / "test.tsv")[-TEST_PAIRS:]
    corpus = {example.source for example in read_examples(args.files / "train.txt")}
    if leaked := corpus.intersection(text for source, own in test for text in (source, *own)):
        parser.error(f"train.txt holds {len(leaked)} of the test's questions. Take them out.")
    train(args.files, args.workspace)
    keep_freed_memory()
    for line in ablation.table(args.workspace, args.rows, test):
        print(line, flush=True)


if __name__ == "__main__":
    main()
