"""A causal generator reads tidied text, as it did in training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tgls.models.draft import Draft, Drafter
from tgls.tasks.recipe import Recipe
from tgls.writing.writer import Writer


@dataclass
class Tidying:
    """It leaves the terms in `protect` alone, besides the recipe's own."""

    generator: Drafter
    recipe: Recipe
    protect: Sequence[str] = ()

    def drafts(self, sources: Sequence[str], prompt: str, beams: int) -> list[list[Draft]]:
        tidied = [self.recipe.tidy(source, self.protect) for source in sources]
        found = self.generator.drafts(tidied, prompt, beams)
        return [
            drafts if text == source else _with_tidied(text, drafts)
            for source, text, drafts in zip(sources, tidied, found, strict=True)
        ]


def protecting(writer: Writer, terms: Sequence[str]) -> Writer:
    """Or tidying would change a term, and every candidate would be refused for that."""
    if terms and isinstance(writer.generator, Tidying):
        return replace(writer, generator=replace(writer.generator, protect=terms))
    return writer


def _with_tidied(text: str, drafts: list[Draft]) -> list[Draft]:
    """The tidied text is one more candidate. Unless it is a beam, it counts as the least likely."""
    if any(draft.text == text for draft in drafts):
        return drafts
    return [*drafts, drafts[-1]._replace(text=text) if drafts else Draft(text, 0.0)]
