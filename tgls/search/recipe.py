"""A task as search and inference both see it: its guards, its rules and its plug-ins."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from tgls.config import GuardsParams
from tgls.plugins import Task
from tgls.search.guards import Guard, rule_guards
from tgls.search.guards.facts import term_pattern
from tgls.search.guards.formal import FormalGuards
from tgls.style.choices import FREE_MARKS, Choices
from tgls.style.tidy import Spellings, tidy
from tgls.text.limits import reason_to_skip
from tgls.text.pair import Pair
from tgls.text.sentences import sentence_spans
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

    def tidy(self, text: str, protect: Sequence[str] = (), *, reword: bool = True) -> str:
        """The text as search and the generator get it. Paraphrasing takes it as it is."""
        if not self.choices:
            return text
        terms = [term for term in (*self.settings.protected_terms, *protect) if term.strip()]
        return tidy(text, self.spellings, list(map(term_pattern, terms)), reword=reword)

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
        is_ours = self.choices.explain(source, pair.candidate)
        return Pair(source, pair.candidate if is_ours else self.tidy(pair.candidate))

    def is_copy(self, source: str, candidate: str) -> bool:
        """A comma or a capital makes a text more formal, but is no paraphrase."""
        return source == candidate if self.choices else is_copy(source, candidate)

    def new_words(self, source: str) -> list[str]:
        """The marks and phrases that a formal rewrite of the source may add."""
        phrases = [match.new for match in self.choices.matches(source)] if self.choices else []
        return [*sorted(FREE_MARKS), "a", "an", *filter(None, phrases)]
