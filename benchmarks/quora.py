"""Trains on Quora's questions with `tgls run`, and scores the result on its test pairs.

    python benchmarks/quora.py {loose,paper} FILES WORKSPACE

FILES holds train.txt, with a question on each line, and valid.tsv and test.tsv, with the columns
source and reference. Each system's outputs go to WORKSPACE/outputs. Run it again to resume.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import ablation
from workspace_params import change_params

from tgls.config import load_params
from tgls.corpus.readers import read_examples
from tgls.corpus.rows import write_rows
from tgls.errors import Held
from tgls.rewriter import Rewriter, rewrite_all
from tgls.runtime.allocator import keep_freed_memory
from tgls.store.layout import MODEL
from tgls.store.manifest import read_manifest, write_manifest
from tgls.tasks.paraphrase.measuring import ALPHA
from tgls.text.pair import Example


class Method(NamedTuple):
    profile: str  # in close wording, where no model has learned from labelled paraphrases
    changes: Mapping[str, Any]
    validation_pairs: int | None = None
    test_pairs: int | None = None


METHODS = {
    # The generator learns from many sentences that are only alike, and its beams vote.
    "loose": Method(
        "cpu",
        {
            "models.causal.name": "openai-community/gpt2",
            "models.causal.revision": "607a30d783dfa663caf39e06633721c8d4cfcd7e",
            "finetune_lm.causal.sentences": 2000,
            "finetune_lm.masked.sentences": 256,
            "mine.min_margin": 0.17,
            "mine.excused": [
                "spans",
                "numbers",
                "names",
                "roles",
                "question",
                "logic",
                "content",
                "form",
            ],
            "mine.synonym_trials": 500,
            "search_sa.sentences": 512,
            "train_ce.relatives": 42_000,
            "train_ce.max_fluency_loss": None,
            "train_ce.learning_rate": 3e-4,
            "rounds": {},
            "decoding.beams": 32,
            "ranking.likelihood": 0.015,
            "ranking.sharpness": 0.0,
            "ranking.difference": 0.04,
            "ranking.fluency": 0.0,
            "ranking.opening": 0.04,
            "ranking.doubt": 0.04,
        },
        validation_pairs=200,
    ),
    # Only budgets are cut. The paper gives no rate for Eq. 4, and so few steps need a high one.
    "paper": Method(
        "paper",
        {
            "finetune_lm.causal.sentences": 2500,
            "finetune_lm.causal.epochs": 1,
            "finetune_lm.masked.sentences": 1000,
            "finetune_lm.masked.epochs": 1,
            "mine.sentences": 1000,
            "search_sa.sentences": 1536,
            "train_ce.epochs": 2,
            "train_ce.batch_size": 16,
            "train_ce.learning_rate": 2e-4,
            "search_beam.sentences": 96,
        },
        validation_pairs=200,
        test_pairs=500,
    ),
}


def train(name: str, files: Path, workspace: Path) -> None:
    method, tgls = METHODS[name], [sys.executable, "-m", "tgls"]
    if not (workspace / "params.yaml").exists():
        with tempfile.TemporaryDirectory() as scratch:
            pairs = read_examples(files / "valid.tsv")[: method.validation_pairs]
            references = Path(scratch) / "valid.tsv"
            write_rows(references, ["source", "reference"], [[s, own[0]] for s, own in pairs])
            data = ["--data", files / "train.txt", "--references", references]
            choice = ["--profile", method.profile, "--wording", "close", "--name", name]
            subprocess.run([*tgls, "init", workspace, *data, *choice], check=True)
    if load_params(workspace / "params.yaml").gate.model_name != name:
        sys.exit(f"error: {workspace} was not made for the method {name}.\nName a new folder.")
    change_params(workspace / "params.yaml", method.changes)
    code = subprocess.run([*tgls, "run", "--workspace", workspace], check=False).returncode
    if code not in (0, Held.exit_code):  # A model that the gate holds back is still scored.
        sys.exit(code)


def without_guards(model: Path, copy: Path) -> Path:
    """A copy of the model that refuses no beam, as the paper's does not."""
    manifest = read_manifest(shutil.copytree(model, copy))
    guards = manifest.guards.model_copy(update={"rules": (), "min_entailment": 0})
    limits = {"max_fluency_loss": None, "max_doubtful_loss": None}
    ranking = manifest.ranking.model_copy(update=limits)
    write_manifest(copy, manifest.model_copy(update={"guards": guards, "ranking": ranking}))
    return copy


def guards_off_and_on(model: Path) -> Iterator[tuple[str, ablation.System]]:
    def system(folder: Path) -> ablation.System:
        rewriter = Rewriter(folder)
        return lambda sources: [result.text for result in rewrite_all(rewriter, sources, "test")]

    yield "copy the input", lambda sources: sources
    with tempfile.TemporaryDirectory() as scratch:
        yield "no guards", system(without_guards(model, Path(scratch) / "model"))
    yield "guards", system(model)


def table(name: str, workspace: Path, test: Sequence[Example]) -> Iterator[str]:
    out = workspace.resolve() / "outputs"
    if name == "paper":
        return ablation.table(workspace, examples=test, out=out)
    return ablation.compared(guards_off_and_on(workspace / MODEL), test, out, ALPHA, {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=METHODS)
    parser.add_argument("files", type=Path)
    parser.add_argument("workspace", type=Path)
    args = parser.parse_args()
    method = METHODS[args.method]
    test = read_examples(args.files / "test.tsv")[: method.test_pairs]
    corpus = {example.source for example in read_examples(args.files / "train.txt")}
    if leaked := corpus.intersection(text for source, own in test for text in (source, *own)):
        parser.error(f"train.txt holds {len(leaked)} of the test's questions. Take them out.")
    train(args.method, args.files, args.workspace)
    keep_freed_memory()
    for line in table(args.method, args.workspace, test):
        print(line, flush=True)


if __name__ == "__main__":
    main()
