"""A paraphrase is useful if it is really reworded, and has kept its meaning."""

from collections.abc import Sequence
from pathlib import Path

import torch

from tgls.evaluation.measures import Columns, Measures
from tgls.settings import Wording
from tgls.tasks.recipe import Recipe
from tgls.text.pair import Example, Pair
from tgls.text.rewording import is_changed, is_reworded

ALPHA = 0.9
SHARES: Sequence[str] = ("useful", "reworded", "changed")
SLIGHT = 0.5  # what a change that is no rewording counts for, in the gate's quality


def counts_as_change(pair: Pair) -> bool:
    return is_changed(*pair)


def measure(
    examples: Sequence[Example],
    outputs: Sequence[str],
    columns: Columns,
    recipe: Recipe,
    judges: Path | None,
    device: torch.device,
) -> Measures:
    rows = zip(examples, outputs, strict=True)
    reworded = [float(is_reworded(example.source, text)) for example, text in rows]
    if "meaning_kept" not in columns:
        return Measures({"reworded": reworded})
    useful = [a * b for a, b in zip(reworded, columns["meaning_kept"], strict=True)]
    return Measures({"reworded": reworded, "useful": useful})


def quality(columns: Columns, wording: Wording) -> tuple[str, Sequence[float]]:
    if "ibleu" in columns and wording == "close":  # iBLEU favours a near copy over a rewording.
        scores = zip(columns["changed"], columns["ibleu"], columns["copy_ibleu"], strict=True)
        return "iBLEU", [own if changed else copy for changed, own, copy in scores]
    credits = map(max, columns["reworded"], (SLIGHT * one for one in columns["changed"]))
    rows = zip(columns.get("meaning_kept", ()), credits, columns["source_bleu"], strict=False)
    return "safe change", [same * credit * max(0.0, 100 - bleu) for same, credit, bleu in rows]
