"""Trains the paper's method for formality, and prints its Table 2 for GYAFC's test sentences.

    python benchmarks/gyafc.py DATA PPDB WORKSPACE [--rows ROW ...]

DATA holds the files that yardstick/formality.py names, and the corpora reddit_informal.tsv and
wikipedia_formal.tsv. PPDB is a table with a word, and then its paraphrases with spaces between.
BLEU and formality are the yardstick's. Perplexity is that of GPT-2 as it comes. All three read
the yardstick's lower-case form of a text, since the published outputs have no capitals.
"""

import argparse
import math
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, geometric_mean, harmonic_mean

import sacrebleu
from ablation import ablation_of, line
from workspace_params import train_paper

from tgls.corpus.rows import write_rows
from tgls.models.causal import FrozenCausalModel
from tgls.models.device import find_device
from tgls.models.pretrained import locate
from tgls.runtime.allocator import keep_freed_memory
from tgls.runtime.files import write_text
from tgls.text.tokenised import detokenise

sys.path.append(str(Path(__file__).with_name("yardstick")))  # Its scripts import each other.

from formality import fit_judge, normalise, references
from score import read_pairs

ROWS = ("copy", "DualRL", "tidying", "SA", "SA+CE", "SA+CE+SA+MM")
# Only budgets are cut, and fewer steps need a higher rate.
CHANGES = {
    "finetune_lm.causal.sentences": 3000,
    "finetune_lm.causal.epochs": 1,
    "finetune_lm.masked.sentences": 1000,
    "finetune_lm.masked.epochs": 1,
    "paper.rule_trials": 1500,
    "search_sa.sentences": 768,
    "train_ce.epochs": 2,
    "train_ce.batch_size": 16,
    "train_ce.learning_rate": 2e-4,
    "search_beam.sentences": 320,
    "train_judges.sentences": 1000,
    "train_judges.epochs": 1,
}


def train(data: Path, ppdb: Path, workspace: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        words = (row.values() for row in read_pairs(str(ppdb)))
        pairs = [[word, other] for word, others in words for other in others.split()]
        write_rows(rules := Path(scratch, "rules.tsv"), ["phrase", "replacement"], pairs)
        options = ["--task", "formality", "--data", data / "reddit_informal.tsv"]
        options += ["--formal", data / "wikipedia_formal.tsv", "--rules", rules]
        train_paper(workspace, options, CHANGES)


def table(data: Path, workspace: Path, rows: Sequence[str]) -> Iterator[str]:
    judge, test = fit_judge(data), read_pairs(str(data / "gyafc_fr_informal_to_formal.tsv"))
    published = read_pairs(str(data / "gyafc_fr_informal_to_formal_outputs.tsv"))
    sources = [detokenise(row["source"]) for row in test]
    yield line("", ["PPL", "BLEU", "Formality", "H-mean", "G-mean"])
    yield line("---", ["---"] * 5)
    with ablation_of(workspace) as ablation:
        lm = FrozenCausalModel(locate(ablation.params.models.causal), find_device(), "fp32", None)
        for row in rows:
            is_ours = row != "DualRL"
            outputs = ablation.system(row)(sources) if is_ours else [own[row] for own in published]
            write_text(Path("outputs", f"{row}.txt"), "\n".join([*outputs, ""]))
            texts = list(map(normalise, outputs))
            means = lm.mean_log_probabilities([[detokenise(text)] for text in texts])
            bleu = sacrebleu.corpus_bleu(texts, references(test), tokenize="none", force=True)
            both = [bleu.score, 100 * float(judge.predict(texts).mean())]
            figures = [math.exp(-fmean(own[0] for own in means)), *both]
            figures += [harmonic_mean(both), geometric_mean(both)]
            yield line(row, [f"{figure:.1f}" for figure in figures])


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("data", "ppdb", "workspace"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    args = parser.parse_args()
    train(args.data, args.ppdb, args.workspace)
    keep_freed_memory()
    for text in table(args.data, args.workspace, args.rows):
        print(text, flush=True)


if __name__ == "__main__":
    main()
