"""A task as search and inference both see it: its guards, its rules and its plug-ins."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from tgls.config import GuardsParams
from tgls.plugins import Task
from tgls.search.free.guards import FreeGuards
from tgls.search.free.vocabulary import Vocabulary
from tgls.search.guards import Guard, RuleGuard, rule_guards
from tgls.search.guards.facts import term_pattern
from tgls.search.guards.formal import FormalGuards, tidying_keeps_numbers
from tgls.style.capitals import Spellings
from tgls.style.choices import FREE_MARKS, Choices
from tgls.style.tidy import tidy
from tgls.text.limits import reason_to_skip
from tgls.text.pair import Pair
from tgls.text.rewording import is_changed
from tgls.text.sentences import sentence_spans, sentences_of
from tgls.text.words import is_copy


@dataclass(frozen=True)
class Recipe:
    """`choices` is set for the formality task alone, and `vocabulary` for free wording alone."""

    settings: GuardsParams
    synonyms: Mapping[str, Sequence[str]] = field(default_factory=dict)
    choices: Choices | None = None
    spellings: Spellings = field(default_factory=dict)
    plugins: Task = field(default_factory=Task)
    vocabulary: Vocabulary | None = None

    def close(self) -> "Recipe":
        return replace(self, vocabulary=None)

    def guards(self, protect: Sequence[str] = ()) -> list[Guard]:
        """Those that need no model, and bind anyone's rewrite. `protect` adds protected terms."""
        rules = self._close_rules(protect)
        if self.choices:
            rules = list(map(FormalGuards(self.choices).adapt, rules))
        if self.vocabulary is not None:
            rules = FreeGuards(self.vocabulary).facts(rules)
        return [*rules, *self.plugins.guards]

    def own_guards(self, protect: Sequence[str] = ()) -> list[Guard]:
        """Those that search and the generator are held to."""
        if self.vocabulary is None:
            return self.guards(protect)
        cautions = FreeGuards(self.vocabulary).cautions(self._close_rules(protect))
        return [*cautions, *self.guards(protect)]

    def _close_rules(self, protect: Sequence[str]) -> list[RuleGuard]:
        return rule_guards(
            list(dict.fromkeys([*self.settings.rules, *(["terms"] if protect else [])])),
            protected_terms=[*self.settings.protected_terms, *protect],
            denied_terms=self.settings.denied_terms,
            synonyms=self.synonyms,
        )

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
        if not self.choices and self.vocabulary is None:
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
        """A comma or a capital makes a text more formal, but is no paraphrase.

        In free wording, nor is a contraction.
        """
        if self.vocabulary is not None:
            return not is_changed(source, candidate)
        return source == candidate if self.choices else is_copy(source, candidate)

    def new_words(self, source: str) -> list[str]:
        """The marks and phrases that a formal rewrite of the source may add."""
        phrases = [match.new for match in self.choices.matches(source)] if self.choices else []
        return [*sorted(FREE_MARKS), "a", "an", *filter(None, phrases)]
