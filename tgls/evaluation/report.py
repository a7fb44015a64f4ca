"""One evaluation: word overlap, and the measures that need no references."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import torch

from tgls.config import EvaluateParams
from tgls.evaluation import formality, paraphrase
from tgls.evaluation.intervals import Figure, mean_interval, share_interval
from tgls.evaluation.measures import Columns, Measures, Measuring
from tgls.evaluation.overlap import Overlap, overlap_scores
from tgls.evaluation.verification import violations
from tgls.models.causal import FrozenCausalModel
from tgls.models.judge import MeaningJudge
from tgls.models.pretrained import locate
from tgls.runtime.progress import progress
from tgls.settings import GuardsParams, Precision, Wording
from tgls.store.manifest import read_manifest
from tgls.tasks.choosing import recipe_of
from tgls.text.limits import fits
from tgls.text.pair import Example, Pair

RESAMPLES = 1000


@dataclass(frozen=True)
class Report:
    overlap: Overlap
    meaning_kept: Figure | None  # among the changed outputs
    perplexity: float | None
    copy_perplexity: float | None
    own: Measures  # the task's
    # For each sentence: changed, violations and, if measured, meaning_kept, reworded, useful,
    # formality and quality.
    sentences: Columns
    quality_name: str
    shares: Mapping[str, Figure]  # those of the task's that were measured
    starter: "Report | None" = None  # on the same sentences, under the same rules

    @property
    def guard_violations(self) -> int:
        return sum(map(bool, self.sentences["violations"]))

    def to_json(self) -> dict[str, Any]:
        figures = {
            **{name: round(value, 4) for name, value in self.own.figures.items()},
            **{name: share.to_json() for name, share in self.shares.items()},
            "meaning_kept": self.meaning_kept and self.meaning_kept.to_json(),
            "perplexity": self.perplexity,
            "copy_perplexity": self.copy_perplexity,
            "guard_violations": self.guard_violations,
        }
        own = {name: v for name, v in figures.items() if v is not None} | self.overlap.to_json()
        return own | self._beside_starter()

    def _beside_starter(self) -> dict[str, Any]:
        if self.starter is None:
            return {}
        both = (report.sentences.get("quality", ()) for report in (self, self.starter))
        gains = [ours - theirs for ours, theirs in zip(*both, strict=False)]
        gain = {"gain_over_starter": mean_interval(gains, RESAMPLES).to_json()} if gains else {}
        return gain | {"starter": self.starter.to_json()}


def measuring_of(task: str) -> Measuring:
    return formality if task == "formality" else paraphrase


def build_report(
    model: Path,
    examples: Sequence[Example],
    outputs: Sequence[str],
    params: EvaluateParams,
    device: torch.device,
    precision: Precision | None = None,
    *,
    judges: Path | None = None,
    guards: GuardsParams | None = None,
    wording: Wording | None = None,
    causal: Path | None = None,
) -> Report:
    """The guards and the wording are by default the model's. `causal` measures perplexity.

    The model's critic takes no part: it has passed every output already.
    """
    manifest = read_manifest(model)
    task, wording = measuring_of(manifest.task), wording or manifest.wording
    recipe = replace(
        recipe_of(manifest, model), settings=guards or manifest.guards, wording=wording
    )
    sources = [example.source for example in examples]
    pairs = [Pair(*texts) for texts in zip(sources, outputs, strict=True)]
    overlap = overlap_scores(examples, outputs, alpha=params.alpha, resamples=params.resamples)
    edited = [pair for pair in pairs if pair.candidate != pair.source]
    broken = dict(zip(edited, violations(recipe.guards(), edited, recipe), strict=True))
    changed = list(filter(task.counts_as_change, edited))
    counted = set(changed)
    columns: dict[str, Sequence[float]] = {
        "changed": [float(pair in counted) for pair in pairs],
        "violations": [len(broken.get(pair, ())) for pair in pairs],
    }
    meaning = None
    if params.judge:
        kept = _judge_meaning(locate(params.judge), changed, device)
        columns["meaning_kept"] = [float(kept.get(pair, True)) for pair in pairs]
        meaning = _share([kept[pair] for pair in changed]) if changed else None
    own = task.measure(examples, outputs, columns, recipe, judges, device)
    columns |= own.columns
    shares = {name: _share(columns[name]) for name in task.SHARES if name in columns}
    before = after = None
    if causal := own.causal or causal:
        lm = FrozenCausalModel(causal, device, precision or manifest.precision, None)
        before, after = _perplexities(lm, pairs)
    name, quality = task.quality({**overlap.sentences, **columns}, wording)
    columns |= {"quality": quality} if quality else {}
    return Report(overlap, meaning, after, before, own, columns, name, shares)


def _share(values: Sequence[float]) -> Figure:
    return share_interval(sum(values), len(values))


def _judge_meaning(folder: Path, pairs: Sequence[Pair], device: torch.device) -> dict[Pair, bool]:
    if not pairs:
        return {}
    judge = MeaningJudge(folder, device)
    with progress("judge meaning", len(pairs), "sentences") as bar:
        verdicts = judge.same_meaning(pairs)
        bar.update(len(pairs))
    return dict(zip(pairs, verdicts, strict=True))


def _perplexities(lm: FrozenCausalModel, pairs: Sequence[Pair]) -> list[float | None]:
    scorable = [pair for pair in pairs if all(map(fits, pair))]
    with progress("judge perplexity", len(scorable), "sentences") as bar:
        means = lm.mean_log_probabilities(scorable)
        bar.update(len(scorable))
    return [math.exp(-fmean(m[side] for m in means)) if means else None for side in (0, 1)]
