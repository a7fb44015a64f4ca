"""One evaluation: word overlap, and the measures that need no references."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, harmonic_mean
from typing import Any

import torch

from tgls.config import EvaluateParams, GuardsParams, Precision, Wording
from tgls.corpus.readers import Example
from tgls.evaluation import formality
from tgls.evaluation.judges import Judges, has_judges
from tgls.evaluation.overlap import Figure, Overlap, mean_interval, overlap_scores
from tgls.evaluation.verification import violations
from tgls.manifest import FLUENCY, read_manifest
from tgls.models.causal import FrozenCausalModel
from tgls.models.judge import MeaningJudge
from tgls.models.pretrained import locate
from tgls.progress import progress
from tgls.stored import read_recipe
from tgls.text.limits import MAX_TEXT_CHARACTERS, fits
from tgls.text.pair import Pair
from tgls.text.rewording import is_changed, is_reworded

Columns = Mapping[str, Sequence[float]]
SHARES = ("useful", "reworded", "changed")
SLIGHT = 0.5  # what a change that is no rewording counts for, in the gate's quality


@dataclass(frozen=True)
class Report:
    overlap: Overlap
    meaning_kept: Figure | None  # among the changed outputs
    perplexity: float | None
    copy_perplexity: float | None
    style: Mapping[str, float]  # for formality: Table 2, with its copy_ and rules_ twins
    # For each sentence: changed, violations and, if measured, meaning_kept, reworded, useful,
    # formality and quality.
    sentences: Columns
    quality_name: str
    shares: Mapping[str, Figure]  # for paraphrasing: those of SHARES that were measured

    @property
    def guard_violations(self) -> int:
        return sum(map(bool, self.sentences["violations"]))

    def to_json(self) -> dict[str, Any]:
        figures = {
            **{name: round(value, 4) for name, value in self.style.items()},
            **{name: share.to_json() for name, share in self.shares.items()},
            "meaning_kept": self.meaning_kept and self.meaning_kept.to_json(),
            "perplexity": self.perplexity,
            "copy_perplexity": self.copy_perplexity,
            "guard_violations": self.guard_violations,
        }
        return {name: v for name, v in figures.items() if v is not None} | self.overlap.to_json()

    def summary(self) -> str:
        rows = [
            *((name.capitalize(), share, 0) for name, share in self.shares.items()),
            ("Meaning kept", self.meaning_kept, 1),
            ("Perplexity", self.perplexity and f"{self.perplexity:6.2f}", self.copy_perplexity),
            ("Violations", f"{self.guard_violations:6}", 0),
        ]
        lines = [f"{label:<16}{ours!s:<25} copy {copy:6.2f}" for label, ours, copy in rows if ours]
        return "\n".join([*formality.summary(self.style), *lines, self.overlap.summary()])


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
) -> Report:
    """The model folder supplies the judge of perplexity, and by default the guards and wording."""
    manifest = read_manifest(model)
    recipe = replace(read_recipe(model, manifest), settings=guards or manifest.guards)
    is_free = (wording or manifest.wording) == "free"
    recipe = recipe if is_free else recipe.close()
    sources = [example.source for example in examples]
    pairs = [Pair(*texts) for texts in zip(sources, outputs, strict=True)]
    overlap = overlap_scores(examples, outputs, alpha=params.alpha, resamples=params.resamples)
    edited = [pair for pair in pairs if pair.candidate != pair.source]
    broken = dict(zip(edited, violations(recipe.guards(), edited, recipe.comparable), strict=True))
    # A contraction or a comma can make a text more formal, but is no paraphrase.
    changed = [pair for pair in edited if manifest.formality or is_changed(*pair)]
    counted = set(changed)
    columns: dict[str, Sequence[float]] = {
        "changed": [float(pair in counted) for pair in pairs],
        "violations": [len(broken.get(pair, ())) for pair in pairs],
    }
    meaning = None
    if params.judge:
        kept = _judge_meaning(locate(params.judge), changed, device)
        columns["meaning_kept"] = [float(kept.get(pair, True)) for pair in pairs]
        meaning = mean_interval([kept[p] for p in changed], params.resamples) if changed else None
    shares = {}
    if not manifest.formality:
        columns |= _rewordings(pairs, columns.get("meaning_kept"))
        shares = {n: mean_interval(columns[n], params.resamples) for n in SHARES if n in columns}

    style: dict[str, float] = {}
    causal = model / FLUENCY
    if manifest.formality and judges and has_judges(judges):
        panel = Judges(judges, device)
        tidied = [recipe.tidy(s) if len(s) <= MAX_TEXT_CHARACTERS else s for s in sources]
        for prefix, texts in {"copy_": sources, "rules_": tidied, "": outputs}.items():
            columns["formality"] = panel.formality(texts)
            row = formality.table_row(examples, texts, columns["formality"])
            style |= {prefix + name: value for name, value in row.items()}
        causal = panel.causal
    lm = FrozenCausalModel(causal, device, precision or manifest.precision, None)
    before, after = _perplexities(lm, pairs)
    name, quality = _quality({**overlap.sentences, **columns}, bool(manifest.formality), is_free)
    columns |= {"quality": quality} if quality else {}
    return Report(overlap, meaning, after, before, style, columns, name, shares)


def _rewordings(pairs: Sequence[Pair], kept: Sequence[float] | None) -> dict[str, list[float]]:
    """A useful output is reworded, and has kept its meaning."""
    reworded = [float(is_reworded(*pair)) for pair in pairs]
    if kept is None:
        return {"reworded": reworded}
    return {"reworded": reworded, "useful": [a * b for a, b in zip(reworded, kept, strict=True)]}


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


def _quality(columns: Columns, is_formality: bool, is_free: bool) -> tuple[str, Sequence[float]]:
    """The one figure by which the gate compares models, from 0 to 100 for each sentence."""
    kept = columns.get("meaning_kept", ())
    if not is_formality:
        if "ibleu" in columns and not is_free:  # iBLEU favours a near copy over a good rewording.
            scores = zip(columns["changed"], columns["ibleu"], columns["copy_ibleu"], strict=True)
            return "iBLEU", [own if changed else copy for changed, own, copy in scores]
        credits = map(max, columns["reworded"], (SLIGHT * one for one in columns["changed"]))
        rows = zip(kept, credits, columns["source_bleu"], strict=False)
        return "safe change", [same * credit * max(0.0, 100 - bleu) for same, credit, bleu in rows]
    formal = [100 * chance for chance in columns.get("formality", ())]
    if "bleu" in columns:
        return "sentence H-mean", list(
            map(harmonic_mean, zip(columns["bleu"], formal, strict=False))
        )
    return "safe formality", [same * score for same, score in zip(kept, formal, strict=False)]
