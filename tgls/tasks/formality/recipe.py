"""Formality's recipe: any change counts, and the fact rules allow for the ways of chat."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Self

from tgls.guards import Rule
from tgls.guards.reading import Reading
from tgls.guards.terms import term_pattern
from tgls.tasks.formality.chat import allowing_chat
from tgls.tasks.formality.rules.capitals import Spellings
from tgls.tasks.formality.rules.choices import FREE_MARKS, Choices
from tgls.tasks.formality.rules.tidy import tidy
from tgls.tasks.recipe import Recipe, WordLimits
from tgls.text.limits import reason_to_skip
from tgls.text.pair import Pair
from tgls.text.plain import Plain
from tgls.text.tokenised import detokenise


@dataclass(frozen=True, kw_only=True)
class FormalRecipe(Recipe):
    choices: Choices = field(default_factory=Choices)
    spellings: Spellings = field(default_factory=dict)

    @classmethod
    def like(cls, recipe: Recipe, spellings: Spellings, rules: Iterable[tuple[str, str]]) -> Self:
        return cls(**vars(recipe), choices=Choices(rules), spellings=spellings)

    def _facts(self, protect: Sequence[str]) -> dict[str, Rule]:
        rules = super()._facts(protect)
        chat = ("spans", "numbers", "names", "negation")
        return rules | {name: partial(allowing_chat, rules[name]) for name in chat}

    def _keeps_content(self, source: Reading, candidate: Reading) -> bool:
        """Whether the rules account for every new word."""
        tidied, explain = self.tidy(source.text), self.choices.explain
        return explain(tidied, candidate.text) or explain(tidied, self.tidy(candidate.text))

    def reason_to_skip(self, sentence: str) -> str | None:
        """Even one word can be made formal, as "thx" can."""
        reason = reason_to_skip(sentence)
        return None if reason == "too_short" else reason

    def shown(self, sentence: str) -> Plain:
        """Its greeting and its capitals are part of what must change."""
        text = sentence if "`" in sentence.replace("``", "") else detokenise(sentence)
        return Plain("", text, text)

    def shown_pair(self, pair: Pair) -> Pair:
        return Pair(*(self.shown(text).text for text in pair))

    def tidy(self, text: str, protect: Sequence[str] = ()) -> str:
        terms = [term for term in (*self.settings.protected_terms, *protect) if term.strip()]
        return tidy(text, self.spellings, list(map(term_pattern, terms)))

    def asked(self, source: str) -> str:
        return source

    def styled(self, source: str, text: str) -> str:
        return text

    def reason_to_keep(self, source: str, likeliest: str) -> str | None:
        return "already_formal" if likeliest == source else None

    def is_copy(self, source: str, candidate: str) -> bool:
        """Even a comma or a capital makes a text more formal."""
        return source == candidate

    is_slight = is_copy

    def word_limits(self) -> WordLimits:
        return None, (self._new_words if "content" in self.settings.rules else None)

    def _new_words(self, source: str) -> list[str]:
        phrases = (match.new for match in self.choices.matches(source))
        return [*sorted(FREE_MARKS), "a", "an", *filter(None, phrases)]
