"""Trains the paper's method on Quora's questions, and scores each stage on its test pairs.

    python benchmarks/quora.py FILES WORKSPACE

FILES holds train.txt, with a question on each line, and valid.tsv and test.tsv, with the columns
source and reference. Each system's outputs go to WORKSPACE/outputs. Run it again to resume.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import ablation
from workspace_params import change_params

from tgls.config import load_params
from tgls.corpus.readers import read_examples
from tgls.corpus.rows import write_rows
from tgls.errors import Held
from tgls.runtime.allocator import keep_freed_memory

VALIDATION_PAIRS, TEST_PAIRS = 200, 500
# Only budgets are cut. The paper gives no rate for Eq. 4, and so few steps need a high one.
CHANGES = {
    "finetune_lm.causal.sentences": 2500,
    "finetune_lm.causal.epochs": 1,
    "finetune_lm.masked.sentences": 1000,
    "finetune_lm.masked.epochs": 1,
    "search_sa.sentences": 1536,
    "train_ce.epochs": 2,
    "train_ce.batch_size": 16,
    "train_ce.learning_rate": 2e-4,
    "search_beam.sentences": 96,
}


def train(files: Path, workspace: Path) -> None:
    tgls = [sys.executable, "-m", "tgls"]
    if not (workspace / "params.yaml").exists():
        with tempfile.TemporaryDirectory() as scratch:
            pairs = read_examples(files / "valid.tsv")[:VALIDATION_PAIRS]
            references = Path(scratch) / "valid.tsv"
            write_rows(references, ["source", "reference"], [[s, own[0]] for s, own in pairs])
            data = ["--data", files / "train.txt", "--references", references]
            choice = ["--profile", "paper", "--name", "paper"]
            subprocess.run([*tgls, "init", workspace, *data, *choice], check=True)
    if load_params(workspace / "params.yaml").gate.model_name != "paper":
        sys.exit(f"error: {workspace} was not made by this benchmark.\nName a new folder.")
    change_params(workspace / "params.yaml", CHANGES)
    code = subprocess.run([*tgls, "run", "--workspace", workspace], check=False).returncode
    if code not in (0, Held.exit_code):  # A model that the gate holds back is still scored.
        sys.exit(code)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path)
    parser.add_argument("workspace", type=Path)
    args = parser.parse_args()
    test = read_examples(args.files / "test.tsv")[:TEST_PAIRS]
    corpus = {example.source for example in read_examples(args.files / "train.txt")}
    if leaked := corpus.intersection(text for source, own in test for text in (source, *own)):
        parser.error(f"train.txt holds {len(leaked)} of the test's questions. Take them out.")
    train(args.files, args.workspace)
    keep_freed_memory()
    for line in ablation.table(
        args.workspace, examples=test, out=args.workspace.resolve() / "outputs"
    ):
        print(line, flush=True)


if __name__ == "__main__":
    main()
