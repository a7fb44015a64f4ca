"""A GPT-2 or a Llama as the generator: the paper's, or that of a model of format 1 or 2."""

from collections.abc import Sequence
from pathlib import Path

from tgls.config import Precision
from tgls.models.device import find_device, suited_precision
from tgls.models.draft import Draft
from tgls.models.generator import FreeGenerator, Generator, WithStandIns
from tgls.store.manifest import Manifest
from tgls.tasks.recipe import Recipe


class CausalDrafter:
    """Its prompts are the two wordings."""

    def __init__(
        self,
        folder: Path,
        manifest: Manifest,
        recipe: Recipe,
        device: str | None,
        precision: Precision | None,
    ) -> None:
        beams, vocabulary = manifest.beams, manifest.vocabulary
        where = find_device(device)
        precision = precision or suited_precision(manifest.precision, where)
        close = Generator(folder, where, precision, beams, vocabulary, *recipe.word_limits())
        free = FreeGenerator(close.model, beams)
        self._generators = {
            "close": WithStandIns(close) if manifest.wording == "free" else close,
            "free": WithStandIns(free),
        }

    def drafts(self, sources: Sequence[str], prompt: str, beams: int) -> list[list[Draft]]:
        return self._generators[prompt].drafts(sources, beams)
