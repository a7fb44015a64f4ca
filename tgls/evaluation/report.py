"""One evaluation: word overlap, and the measures that need no references."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import torch

from tgls.config import EvaluateParams, Precision
from tgls.corpus.readers import Example
from tgls.evaluation.overlap import Figure, Overlap, mean_interval, overlap_scores
from tgls.evaluation.verification import violations
from tgls.model_folder import FLUENCY, read_manifest
from tgls.models.causal import FrozenCausalModel
from tgls.models.judge import MeaningJudge
from tgls.models.pretrained import locate
from tgls.search.guarding import build_rules
from tgls.stored import read_synonyms
from tgls.text.limits import fits
from tgls.text.pair import Pair


@dataclass(frozen=True)
class Report:
    overlap: Overlap
    meaning_kept: Figure | None  # among the changed outputs
    perplexity: float | None
    copy_perplexity: float | None
    guard_violations: int

    def to_json(self) -> dict[str, Any]:
        figures = {
            "meaning_kept": self.meaning_kept and self.meaning_kept.to_json(),
            "perplexity": self.perplexity,
            "copy_perplexity": self.copy_perplexity,
            "guard_violations": self.guard_violations,
        }
        return {name: v for name, v in figures.items() if v is not None} | self.overlap.to_json()

    def summary(self) -> str:
        rows = [
            ("Meaning kept", self.meaning_kept, 1),
            ("Perplexity", self.perplexity and f"{self.perplexity:6.2f}", self.copy_perplexity),
            ("Violations", f"{self.guard_violations:6}", 0),
        ]
        lines = [f"{label:<16}{ours!s:<25} copy {copy:6.2f}" for label, ours, copy in rows if ours]
        return "\n".join([*lines, self.overlap.summary()])


def build_report(
    model: Path,
    examples: Sequence[Example],
    outputs: Sequence[str],
    params: EvaluateParams,
    device: torch.device,
    precision: Precision | None = None,
) -> Report:
    """The model folder supplies the rule guards and the language model for perplexity."""
    manifest = read_manifest(model)
    pairs = [Pair(e.source, output) for e, output in zip(examples, outputs, strict=True)]
    changed = [pair for pair in pairs if pair.candidate != pair.source]
    meaning = None
    if params.judge and changed:
        verdicts = MeaningJudge(locate(params.judge), device).same_meaning(changed)
        meaning = mean_interval(verdicts, params.resamples)
    lm = FrozenCausalModel(model / FLUENCY, device, precision or manifest.precision, None)
    scorable = [pair for pair in pairs if all(map(fits, pair))]
    means = lm.mean_log_probabilities(scorable)
    before, after = (math.exp(-fmean(m[side] for m in means)) if means else None for side in (0, 1))
    rules = build_rules(manifest.guards, read_synonyms(model))
    return Report(
        overlap_scores(examples, outputs, alpha=params.alpha, resamples=params.resamples),
        meaning,
        after,
        before,
        sum(map(bool, violations(rules, changed))),
    )
