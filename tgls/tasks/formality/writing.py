"""Ranks beams by their formality too, and leaves alone what is formal already."""

import math
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch

from tgls.config import Params, Precision, Wording
from tgls.guards import Guard
from tgls.models.generator import Draft
from tgls.search.recipe import Recipe
from tgls.store.manifest import STYLE, Manifest
from tgls.store.mined import CHOICES_FILE, SPELLINGS_FILE
from tgls.store.model_folder import add_model
from tgls.tasks.formality.classifier import Formality, FormalityModel
from tgls.tasks.formality.guarding import FormalRecipe
from tgls.tasks.free_writer import load_free_writer, pack_free
from tgls.tasks.writer import CloseWriter, Models, Writer, load_models
from tgls.text.limits import reason_to_skip


def pack(folder: Path, lm: Path, mined: Path, pairs: Path, params: Params) -> None:
    for name in (SPELLINGS_FILE, CHOICES_FILE):
        shutil.copy(mined / name, folder)
    add_model(lm / "masked", folder / STYLE, params)
    pack_free(folder, lm, mined, pairs, params)


def load_writers(
    folder: Path, manifest: Manifest, recipe: Recipe, device: torch.device, precision: Precision
) -> dict[Wording, Writer]:
    assert isinstance(recipe, FormalRecipe) and manifest.formality
    style = FormalityModel.load(folder / STYLE, device, precision)
    models = load_models(folder, manifest, recipe, device, precision)
    close = FormalWriter(models, style, recipe.close(), manifest)
    if manifest.free is None:
        return {"close": close}
    scorers = [Formality(style, manifest.formality.ranking)]
    free = load_free_writer(folder, manifest, recipe, models, close, device, precision, scorers)
    return {"close": close, "free": free}


class FormalWriter(CloseWriter):
    _recipe: FormalRecipe

    def __init__(
        self, models: Models, style: FormalityModel, recipe: FormalRecipe, manifest: Manifest
    ) -> None:
        assert manifest.formality
        super().__init__(models, recipe, manifest)
        self._scorers.append(Formality(style, manifest.formality.ranking))
        self._style, self._threshold = style, manifest.formality.already_formal

    def needless(self, sentences: Iterable[str], protect: Sequence[str]) -> dict[str, str]:
        """Those that have nothing plainly informal, and that the classifier takes for formal."""
        plain = [
            sentence
            for sentence in dict.fromkeys(sentences)
            if reason_to_skip(sentence) in (None, "too_long")
            and self._recipe.tidy(sentence, protect, reword=False) == sentence
        ]
        encodable = [sentence.encode(errors="replace").decode() for sentence in plain]
        chances = zip(plain, map(math.exp, self._style.log_probabilities(encodable)), strict=True)
        return {text: "already_formal" for text, chance in chances if chance >= self._threshold}

    def _safe(self, source: str, beams: Sequence[Draft], rules: Sequence[Guard]) -> list[Draft]:
        """The safe beams, and the tidied source, which they must beat."""
        if not (safe := super()._safe(source, beams, rules)):
            return []
        copy = next((beam for beam in beams if beam.text == source), beams[-1])
        return [*safe, copy._replace(text=source)]
