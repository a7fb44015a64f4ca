"""How much of Eq. 5 is about length, under each energy, on a round's stored candidates.

    python benchmarks/margin_lengths.py WORKSPACE [--count 192]

It scores the first round's candidates with the generator that wrote them, and trains nothing.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from ablation import ablation_of, line

from tgls.method.lessons import Lesson
from tgls.models.causal import CausalModel
from tgls.models.device import find_device
from tgls.models.language_losses import score_targets
from tgls.paper.learning import encode_lesson
from tgls.store.layout import CANDIDATES, GENERATORS
from tgls.store.outcomes import read_outcomes


@torch.no_grad()
def leads(lm: CausalModel, lesson: Lesson) -> list[list[float]]:
    """By how much the positive leads each negative, in the fields of `TargetScores`."""
    scores = torch.stack(score_targets(lm, [encode_lesson(lm, lesson)], lm.commonest(None)), dim=1)
    return (scores[0] - scores[1:]).tolist()


def table(workspace: Path, count: int) -> Iterator[str]:
    with ablation_of(workspace) as ablation:
        lm, params = CausalModel(GENERATORS / "ce", find_device()), ablation.params
        outcomes = read_outcomes(CANDIDATES / f"{next(iter(params.rounds))}.jsonl")
        won = [one for one in outcomes if one["positives"]][:count]
        lessons = [Lesson(one["source"], one["positives"][0], one["negatives"]) for one in won]
        *energies, longer = np.array([row for one in lessons for row in leads(lm, one)]).T
    kinds = {"shorter": longer < 0, "as long": longer == 0, "longer": longer > 0}
    yield line("", ["correlation with length", *(f"the positive is {kind}" for kind in kinds)])
    yield line("---", ["---"] * 4)
    yield line("pairs", ["", *(f"{own.mean():.0%}" for own in kinds.values())])
    for name, lead in zip(("log_probability", "summed_logits"), energies, strict=True):
        loss = np.maximum(0, params.train_mm.margin - lead)
        shares = (f"{loss[own].sum() / loss.sum():.0%} of the loss" for own in kinds.values())
        yield line(name, [f"{np.corrcoef(lead, longer)[0, 1]:.2f}", *shares])


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--count", type=int, default=192)
    args = parser.parse_args()
    print(*table(args.workspace, args.count), sep="\n")


if __name__ == "__main__":
    main()
