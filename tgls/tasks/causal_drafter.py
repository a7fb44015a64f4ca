"""A generator that has learned from search, behind the interface that the writer uses."""

from collections.abc import Sequence
from pathlib import Path

from tgls.config import Precision
from tgls.models.device import find_device, suited_precision
from tgls.models.draft import Draft
from tgls.models.generator import FreeGenerator, Generator, WithStandIns
from tgls.search.recipe import Recipe
from tgls.store.manifest import Manifest


class CausalDrafter:
    """Its prompts are the two wordings. It reads tidied text, as it did in training."""

    def __init__(
        self,
        folder: Path,
        manifest: Manifest,
        recipe: Recipe,
        device: str | None,
        precision: Precision | None,
    ) -> None:
        decoding = manifest.decoding
        where = find_device(device)
        precision = precision or suited_precision(manifest.precision, where)
        close = Generator(folder, where, precision, decoding, *recipe.word_limits())
        free = FreeGenerator(close.model, decoding.beams)
        self._generators = {
            "close": WithStandIns(close) if manifest.wording == "free" else close,
            "free": WithStandIns(free),
        }
        self._tidy = recipe.tidy

    def drafts(self, sources: Sequence[str], prompt: str, beams: int) -> list[list[Draft]]:
        tidied = [self._tidy(source) for source in sources]
        found = self._generators[prompt].drafts(tidied, beams)
        return [
            drafts if text == source else _with_tidied(text, drafts)
            for source, text, drafts in zip(sources, tidied, found, strict=True)
        ]


def _with_tidied(text: str, drafts: list[Draft]) -> list[Draft]:
    """The tidied text is one more candidate. Unless it is a beam, it counts as the least likely."""
    if any(draft.text == text for draft in drafts):
        return drafts
    return [*drafts, drafts[-1]._replace(text=text) if drafts else Draft(text, 0.0)]
