"""Puts together what `tgls verify` judges by, from a model folder or from settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from tgls.config import Params, Precision, Wording
from tgls.guards import Guard
from tgls.models.pretrained import locate, ordinary_words
from tgls.profiles import load_profile
from tgls.search.recipe import Recipe
from tgls.store.manifest import ENTAILMENT, FLUENCY, check_files, read_manifest
from tgls.tasks.assembly import entailment_folder, load_judge
from tgls.tasks.protocol import GUARDING, read_recipe

# A model's own bar is higher, since it has other beams to fall back on and a row has none.
LIKELIER_THAN_NOT = 0.5


@dataclass(frozen=True)
class Verifier:
    recipe: Recipe
    causal: Path
    judge: Path | None
    threshold: float
    precision: Precision

    def guards(self, protect: Sequence[str], device: torch.device) -> list[Guard]:
        judges = [self.judge] if self.judge else []
        return [
            *self.recipe.guards(protect),
            *(load_judge(judge, self.threshold, device, self.precision) for judge in judges),
        ]


def of_model(model: Path, wording: Wording | None) -> Verifier:
    check_files(model, manifest := read_manifest(model))
    recipe, threshold = read_recipe(model, manifest), manifest.guards.min_entailment
    entailment = model / ENTAILMENT if threshold else None
    close = Verifier(recipe.close(), model / FLUENCY, entailment, threshold, manifest.precision)
    if (wording or manifest.wording) == "close":
        return close
    if manifest.free is None:
        return _freed(close, load_profile("cpu", manifest.task, "free"))
    return replace(close, recipe=recipe, judge=model / ENTAILMENT, threshold=LIKELIER_THAN_NOT)


def of_settings(params: Params, wording: Wording | None) -> Verifier:
    close = Verifier(
        GUARDING.of(params).plain_recipe(params),
        locate(params.models.causal),
        entailment_folder(params),
        params.guards.min_entailment,
        params.precision.inference,
    )
    if (wording or params.wording) == "close":
        return close
    return _freed(close, params if params.free else load_profile("cpu", params.task, "free"))


def _freed(close: Verifier, params: Params) -> Verifier:
    """With no corpus, any ordinary English word may come or go."""
    assert params.free
    return replace(
        close,
        recipe=replace(close.recipe, vocabulary=ordinary_words(close.causal)),
        judge=locate(params.free.judge),
        threshold=LIKELIER_THAN_NOT,
    )
