"""The tokens that a causal generator may use, so that it spends no beam on a refused word."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import chain

from tgls.models.causal_generator import Allowed, CausalGenerator
from tgls.models.ranking import commonest
from tgls.models.tokenizer import Tokens, encode_plainly
from tgls.tasks.recipe import WordLimits
from tgls.text.lexicon import Synonyms, content_stem, content_stems
from tgls.text.words import split_words

_WHOLE_WORD = re.compile("Ġ([a-z]+)")  # A byte-level tokenizer writes a space so.


class TokenLimits:
    """`vocabulary` is how many tokens the output layer was cut to in training."""

    def __init__(self, generator: CausalGenerator, vocabulary: int | None) -> None:
        self._tokenizer, self._is_cut = generator.tokenizer, vocabulary is not None
        ranking = [generator.frames["close"].end, *generator.ranking]
        self._common = commonest(ranking, generator.vocabulary_size, vocabulary)

    def allowed(self, limits: WordLimits) -> Allowed | None:
        """None stands for every token."""
        synonyms, new_words = limits
        if new_words:
            return partial(self._listed, new_words)
        if synonyms is not None:
            return partial(self._grounded, synonyms)
        return self._any_common if self._is_cut else None

    def _any_common(self, source: Tokens) -> set[int]:
        return {*self._common, *self._own(source)}

    def _grounded(self, synonyms: Synonyms, source: Tokens) -> set[int]:
        """The only content words are the source's, in any of their forms, and their synonyms."""
        stems = content_stems(self._tokenizer.decode(source))
        related = [*stems, *(other for stem in stems for other in synonyms.get(stem, ()))]
        forms = (token for stem in related for token in self._forms.get(stem, ()))
        return {*self._without_content, *self._own(source), *forms}

    def _listed(self, new_words: Callable[[str], Sequence[str]], source: Tokens) -> set[int]:
        """Only the source's words and its `new_words`, in either case."""
        first, *rest = self._words(source)
        phrases = [*new_words(self._tokenizer.decode(source)), first.lower()]
        spelt = [f" {text}" if text[:1].isalnum() else text for text in phrases]
        capitals = [f" {text[:1].upper()}{text[1:]}" for text in (*rest, *phrases)]
        return {*source, *self._tokens([*spelt, *capitals, *map(str.capitalize, phrases)])}

    def _own(self, source: Tokens) -> set[int]:
        """The source's tokens, and those of its words when they move to or from the start."""
        first, *rest = self._words(source)
        moved = [f" {first}", f" {first.lower()}", *map(str.capitalize, rest)]
        return {*source, *self._tokens(moved)}

    def _words(self, source: Tokens) -> list[str]:
        return [word.text for word in split_words(self._tokenizer.decode(source))] or [""]

    def _tokens(self, texts: Sequence[str]) -> set[int]:
        return set(chain(*encode_plainly(self._tokenizer, texts)))

    @cached_property
    def _without_content(self) -> list[int]:
        return [token for token in self._common if _has_no_content(self._tokenizer.decode([token]))]

    @cached_property
    def _forms(self) -> dict[str, list[int]]:
        """For each stem, the tokens that are a whole word with it."""
        forms = defaultdict(list)
        for piece, token in self._tokenizer.get_vocab().items():
            if (word := _WHOLE_WORD.fullmatch(piece)) and (stem := content_stem(word[1])):
                forms[stem].append(token)
        return forms


def _has_no_content(piece: str) -> bool:
    """Whether a token is a function or frame word, a clitic or punctuation."""
    if piece in ("'s", "'t", "'m", "'re", "'ve", "'ll", "'d"):
        return True
    if piece.strip().isalpha():
        return (piece.startswith(" ") or piece.istitle()) and not content_stems(piece.strip())
    return piece in (",", ".", "?", "!")
