"""The scorer and the edits that make a tidied sentence more formal."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tgls.config import Params
from tgls.models.masked import MaskedModel
from tgls.search.edits import Edit, State
from tgls.search.objective import Scorer
from tgls.search.recipe import Recipe
from tgls.tasks.formality.classifier import Formality, FormalityModel
from tgls.tasks.formality.guarding import FormalRecipe
from tgls.tasks.formality.rules.choices import Choices, words_of
from tgls.text.tables import listed
from tgls.text.words import split_words

NEEDS_TRAINING = True

_CONJUNCTIONS = listed(__name__, "conjunctions")
_OPEN_CLAUSES = listed(__name__, "open_clauses")
_CANNOT_PRECEDE = _CONJUNCTIONS | listed(__name__, "cannot_precede")


def scorers(masked: MaskedModel, folder: Path, params: Params) -> list[Scorer]:
    assert params.formality
    return [Formality(FormalityModel(masked.encoder, folder), params.formality.weight)]


def edits(recipe: Recipe, mined: Path, params: Params) -> list[tuple[Edit, float]]:
    assert params.formality and isinstance(recipe, FormalRecipe)
    return [
        (ApplyRule(recipe.choices), params.edits.phrase),
        (Punctuate(), params.formality.punctuation),
    ]


@dataclass(frozen=True, eq=False)
class ApplyRule:
    """Applies a bundled, mined or PPDB rule. It offers all that fit, in random order."""

    choices: Choices

    def propose(self, states: Sequence[State]) -> list[Iterable[str]]:
        return [_shuffled(state, self.choices.applied(state.text)) for state in states]


@dataclass(frozen=True, eq=False)
class Punctuate:
    """Puts a comma before a conjunction, or a comma or a full stop before a clause."""

    def propose(self, states: Sequence[State]) -> list[Iterable[str]]:
        return [_shuffled(state, self._marked(state.text)) for state in states]

    def _marked(self, text: str) -> Iterator[str]:
        spans, words = split_words(text), words_of(text)
        for at in range(1, len(words) - 2):
            head, tail = text[: spans[at - 1].end], text[spans[at].start :]
            is_open = words[at - 1][-1].isalnum() and words[at - 1] not in _CANNOT_PRECEDE
            if is_open and words[at] in _CONJUNCTIONS | _OPEN_CLAUSES:
                yield f"{head}, {tail}"
            if (is_open or words[at - 1] == ",") and words[at] in _OPEN_CLAUSES and at > 2:
                yield f"{head.removesuffix(',')}. {tail[0].upper()}{tail[1:]}"


def _shuffled(state: State, texts: Iterable[str]) -> list[str]:
    options = list(texts)
    return state.rng.sample(options, len(options))
