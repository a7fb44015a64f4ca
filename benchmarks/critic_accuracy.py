"""How well the starter's critic tells sound rewrites from faulty ones.

    python benchmarks/critic_accuracy.py [LABELLED.tsv ...] [--baseline] [--threshold T]

It gives the shares of subtle_pairs.tsv that pass at the threshold, and the AUC on each
LABELLED.tsv, whose columns are the source, the rewrite and a label that is "ok" for a sound one.
`--baseline` measures the hub model without our adapter instead, asked both ways.
"""

import argparse
import csv
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from tgls.models.critic import Critic
from tgls.models.pretrained import locate
from tgls.models.starter.build import built
from tgls.models.starter.settings import HUB_MODELS, THRESHOLDS

SUBTLE_PAIRS = Path(__file__).with_name("subtle_pairs.tsv")
PAIRS_AT_ONCE = 16

Chances = Callable[[Sequence[tuple[str, str]]], np.ndarray]


def read_rows(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]


def starters_critic() -> Chances:
    critic = Critic(built("critic"))
    return lambda pairs: expit(critic.logits(pairs))


def entailment_both_ways() -> Chances:
    folder = locate(HUB_MODELS["critic"])
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32).eval()

    @torch.inference_mode()
    def follows(premises: Sequence[str], hypotheses: Sequence[str]) -> np.ndarray:
        batch = tokenizer(list(premises), list(hypotheses), padding=True, return_tensors="pt")
        return model(**batch).logits.softmax(1)[:, model.config.label2id["entailment"]].numpy()

    def chances(pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        found = []
        for first in range(0, len(pairs), PAIRS_AT_ONCE):
            sources, rewrites = zip(*pairs[first : first + PAIRS_AT_ONCE], strict=True)
            found.append(np.minimum(follows(sources, rewrites), follows(rewrites, sources)))
        return np.concatenate(found)

    return chances


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("labelled", type=Path, nargs="*")
    parser.add_argument("--baseline", action="store_true")
    parser.add_argument("--threshold", type=float, default=THRESHOLDS["paraphrase"])
    args = parser.parse_args()
    chances = entailment_both_ways() if args.baseline else starters_critic()
    threshold = args.threshold

    rows = read_rows(SUBTLE_PAIRS)
    kinds = np.array([row[0] for row in rows])
    sound, wrong = (chances([(row[1], row[i]) for row in rows]) >= threshold for i in (2, 3))
    print(f"{len(rows)} subtle rows: passes {sound.mean():.1%} sound, {wrong.mean():.1%} wrong")
    for kind in dict.fromkeys(kinds):
        own = kinds == kind
        print(f"  {kind}: {sound[own].mean():.0%} sound, {wrong[own].mean():.0%} wrong")
    for path in args.labelled:
        rows = read_rows(path)
        is_sound = [label.lower() == "ok" for _, _, label in rows]
        auc = roc_auc_score(is_sound, chances([(source, rewrite) for source, rewrite, _ in rows]))
        print(f"{path.name}, {len(rows)} pairs: AUC {auc:.3f}")


if __name__ == "__main__":
    main()
