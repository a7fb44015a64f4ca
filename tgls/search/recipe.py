"""A task as search and inference both see it: its guards, its rules and its plug-ins."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from tgls.config import GuardsParams
from tgls.guards import Guard, RuleGuard, rule_guards
from tgls.guards.free import FreeGuards
from tgls.plugins import Task
from tgls.text.lexicon import Synonyms
from tgls.text.limits import reason_to_skip
from tgls.text.pair import Pair
from tgls.text.rewording import is_changed, is_reworded
from tgls.text.sentences import sentence_spans
from tgls.text.vocabulary import Vocabulary
from tgls.text.words import is_copy

WordLimits = tuple[Synonyms | None, Callable[[str], Sequence[str]] | None]  # as `Generator` takes


@dataclass(frozen=True)
class Recipe:
    """A task's guards and tidying rules. The defaults suit paraphrasing.

    Only free wording sets `vocabulary`.
    """

    settings: GuardsParams
    synonyms: Mapping[str, Sequence[str]] = field(default_factory=dict)
    plugins: Task = field(default_factory=Task)
    vocabulary: Vocabulary | None = None

    def close(self) -> Self:
        return replace(self, vocabulary=None)

    def guards(self, protect: Sequence[str] = ()) -> list[Guard]:
        """Those that need no model, and bind anyone's rewrite. `protect` adds protected terms."""
        rules = self._close_rules(protect)
        if self.vocabulary is not None:
            rules = self._facts(FreeGuards(self.vocabulary), rules)
        return [*rules, *self.plugins.guards]

    def own_guards(self, protect: Sequence[str] = ()) -> list[Guard]:
        """Those that search and the generator are held to."""
        if self.vocabulary is None:
            return self.guards(protect)
        cautions = FreeGuards(self.vocabulary).cautions(self._close_rules(protect))
        return [*cautions, *self.guards(protect)]

    def _facts(self, free: FreeGuards, close: Sequence[RuleGuard]) -> list[RuleGuard]:
        return free.facts(close)

    def _close_rules(self, protect: Sequence[str]) -> list[RuleGuard]:
        return rule_guards(
            list(dict.fromkeys([*self.settings.rules, *(["terms"] if protect else [])])),
            protected_terms=[*self.settings.protected_terms, *protect],
            denied_terms=self.settings.denied_terms,
            synonyms=self.synonyms,
        )

    def tidy(self, text: str, protect: Sequence[str] = (), *, keep: Collection[str] = ()) -> str:
        """The text as search and the generator get it. The sentences in `keep` stay as they are."""
        return text

    def sources(self, texts: Iterable[str]) -> list[str]:
        """What to search, for a corpus's texts."""
        return list(texts) if self.vocabulary is None else distinct_sentences(texts)

    def comparable(self, pair: Pair) -> Pair:
        """A finished rewrite and its source, with what `tidy` changed evened out."""
        return pair

    def is_copy(self, source: str, candidate: str) -> bool:
        """A comma or a capital is no paraphrase. In free wording, nor is a contraction."""
        if self.vocabulary is None:
            return is_copy(source, candidate)
        return not is_changed(source, candidate)

    def is_slight(self, source: str, candidate: str) -> bool:
        """Whether a candidate is too near its source for a generator to learn."""
        if self.vocabulary is None:
            return self.is_copy(source, candidate)
        return not is_reworded(source, candidate)

    def word_limits(self) -> WordLimits:
        """What keeps a generator to the words that the content guard would allow."""
        return self.synonyms, None


def distinct_sentences(texts: Iterable[str]) -> list[str]:
    """Only those that a model can take."""
    sentences = (text[a:b] for text in texts for a, b in sentence_spans(text))
    return [text for text in dict.fromkeys(sentences) if reason_to_skip(text) is None]
