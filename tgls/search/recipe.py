"""A task as search and inference both see it: its guards, its rules and its plug-ins."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from tgls.config import GuardsParams
from tgls.plugins import Task
from tgls.search.guards import Guard, rule_guards
from tgls.search.guards.facts import term_pattern
from tgls.search.guards.formal import FormalGuards, tidying_keeps_numbers
from tgls.style.capitals import Spellings
from tgls.style.choices import FREE_MARKS, Choices
from tgls.style.tidy import tidy
from tgls.text.limits import reason_to_skip
from tgls.text.pair import Pair
from tgls.text.sentences import sentence_spans, sentences_of
from tgls.text.words import is_copy


@dataclass(frozen=True)
class Recipe:
    """`choices` is set for the formality task alone."""

    settings: GuardsParams
    synonyms: Mapping[str, Sequence[str]] = field(default_factory=dict)
    choices: Choices | None = None
    spellings: Spellings = field(default_factory=dict)
    plugins: Task = field(default_factory=Task)

    def guards(self, protect: Sequence[str] = ()) -> list[Guard]:
        """Those that need no model. `protect` adds to the protected terms."""
        rules = rule_guards(
            list(dict.fromkeys([*self.settings.rules, *(["terms"] if protect else [])])),
            protected_terms=[*self.settings.protected_terms, *protect],
            denied_terms=self.settings.denied_terms,
            synonyms=self.synonyms,
        )
        if self.choices:
            rules = list(map(FormalGuards(self.choices).adapt, rules))
        return [*rules, *self.plugins.guards]

    def tidy(
        self,
        text: str,
        protect: Sequence[str] = (),
        *,
        reword: bool = True,
        keep: Collection[str] = (),
    ) -> str:
        """The text as search and the generator get it. Paraphrasing takes it as it is.

        The sentences in `keep` stay, as do those in which the rules would change a number.
        """
        if not self.choices:
            return text
        terms = [term for term in (*self.settings.protected_terms, *protect) if term.strip()]
        patterns = list(map(term_pattern, terms))
        rules = partial(tidy, known=self.spellings, protected=patterns, reword=reword)
        if self._keeps_numbers(text, tidied := rules(text, keep=keep)):
            return tidied
        refused = [s for s in sentences_of(text) if not self._keeps_numbers(s, rules(s))]
        tidied = rules(text, keep={*keep, *refused})
        return tidied if self._keeps_numbers(text, tidied) else text

    def _keeps_numbers(self, text: str, tidied: str) -> bool:
        is_checked = tidied != text and "numbers" in self.settings.rules
        return not is_checked or tidying_keeps_numbers(text, tidied)

    def sources(self, texts: Iterable[str]) -> list[str]:
        """The distinct sentences to search, for a corpus's texts."""
        if not self.choices:
            return list(texts)
        sentences = (t[a:b] for t in map(self.tidy, texts) for a, b in sentence_spans(t))
        return [text for text in dict.fromkeys(sentences) if reason_to_skip(text) is None]

    def comparable(self, pair: Pair) -> Pair:
        """A finished rewrite and its source, with what the tidying rules changed evened out."""
        if not self.choices or pair.source == pair.candidate:
            return pair
        source = self.tidy(pair.source)
        # A sentence that was formal already has been through no rule.
        spared = self.tidy(pair.source, keep=set(sentences_of(pair.candidate)))
        for tidied in (spared, source):
            if self.choices.explain(tidied, pair.candidate):
                return Pair(tidied, pair.candidate)
        return Pair(source, self.tidy(pair.candidate))

    def is_copy(self, source: str, candidate: str) -> bool:
        """A comma or a capital makes a text more formal, but is no paraphrase."""
        return source == candidate if self.choices else is_copy(source, candidate)

    def new_words(self, source: str) -> list[str]:
        """The marks and phrases that a formal rewrite of the source may add."""
        phrases = [match.new for match in self.choices.matches(source)] if self.choices else []
        return [*sorted(FREE_MARKS), "a", "an", *filter(None, phrases)]
