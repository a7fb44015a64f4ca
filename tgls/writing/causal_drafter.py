"""A GPT-2 or a Llama as the generator: the paper's, or that of a model of format 1 or 2."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from tgls.models.causal_generator import CausalGenerator
from tgls.models.draft import Draft, distinct
from tgls.models.hiding import exchange, stand_in
from tgls.settings import Precision
from tgls.store.manifest import GENERATOR, Manifest
from tgls.store.upgrading import convert_generator, needs_converting
from tgls.tasks.recipe import Recipe
from tgls.text.rewording import styled_like
from tgls.writing.token_limits import TokenLimits


class CausalDrafter:
    """Its prompts are the two wordings."""

    def __init__(self, generator: CausalGenerator, manifest: Manifest, recipe: Recipe) -> None:
        self._generator = generator
        limits = TokenLimits(generator, manifest.vocabulary)
        # Free wording is as good without a limit, and its sentences can then share batches.
        self._allowed = {"close": limits.allowed(recipe.word_limits()), "free": None}
        self._is_grounded = recipe.word_limits() != (None, None)
        self._hides = manifest.wording == "free"  # Only such a model learned to copy stand-ins.

    def drafts(self, sources: Sequence[str], prompt: str, beams: int) -> list[list[Draft]]:
        hidden = [stand_in(source) if self._hides else (source, {}) for source in sources]
        shown = [text for text, _ in hidden]
        if prompt == "close" and self._is_grounded:
            # CTranslate2 gives a banned token's chance to the rest, so dead ends take up beams.
            beams *= 2
        found = self._generator.drafts(shown, prompt, beams, self._allowed[prompt])
        return [
            distinct(_finished(draft, text, spans, prompt) for draft in drafts)
            for (text, spans), drafts in zip(hidden, found, strict=True)
        ]


def load_causal_generator(
    model: Path, manifest: Manifest, device: str | None, precision: Precision | None
) -> CausalGenerator:
    """An older one is converted each time, so that no copy stays for `tgls forget` to miss."""
    if not needs_converting(model):
        return CausalGenerator(model / GENERATOR, device, precision)
    with TemporaryDirectory(prefix="tgls-generator-") as scratch:
        convert_generator(model, manifest, Path(scratch))
        return CausalGenerator(Path(scratch), device, precision)


def _finished(draft: Draft, source: str, spans: dict[str, str], prompt: str) -> Draft:
    text = styled_like(source, draft.text) if prompt == "free" else draft.text
    return draft._replace(text=exchange(text, spans))
