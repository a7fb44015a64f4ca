"""A task as search and inference both see it: its guards, its rules and its plug-ins."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from tgls.guards import Guard, Rule, fact_rules, switched_on
from tgls.guards.content import KeepsContent
from tgls.guards.reading import Reading, is_question, read
from tgls.plugins import Task
from tgls.settings import GuardsParams, Wording
from tgls.text.lexicon import Synonyms
from tgls.text.limits import reason_to_skip
from tgls.text.ordinary import Vocabulary, word_stems
from tgls.text.pair import Pair
from tgls.text.plain import Plain, plain, plain_pair
from tgls.text.rewording import is_changed, is_reworded, styled_like
from tgls.text.sentences import sentence_spans
from tgls.text.words import is_copy

WordLimits = tuple[Synonyms | None, Callable[[str], Sequence[str]] | None]  # see `TokenLimits`
_AN = re.compile(r"\ban\b", re.IGNORECASE)


@dataclass(frozen=True)
class Recipe:
    """A task's guards, and how it shows a sentence to a generator. The defaults suit paraphrasing.

    `vocabulary` holds the words that a generator trained on a corpus may bring in.
    """

    settings: GuardsParams
    synonyms: Mapping[str, Sequence[str]] = field(default_factory=dict)
    plugins: Task = field(default_factory=Task)
    wording: Wording = "close"
    vocabulary: Vocabulary | None = None

    def guards(self, protect: Sequence[str] = ()) -> list[Guard]:
        """Those that bind anyone's rewrite. `protect` adds protected terms."""
        rules = self._facts(protect)
        if self.wording == "close":
            rules["content"] = self._keeps_content
        names = {*self.settings.rules, *(["terms"] if protect else [])}
        return [*switched_on(rules, names), *self.plugins.guards]

    def own_guards(self, protect: Sequence[str] = ()) -> list[Guard]:
        """Those that bind the model's own rewrites, which may bring in no customer's word."""
        is_limited = self.wording == "free" and self.vocabulary is not None
        rules: dict[str, Rule] = {"content": self._adds_no_rare_word} if is_limited else {}
        return [*self.guards(protect), *switched_on(rules, self.settings.rules)]

    def _facts(self, protect: Sequence[str]) -> dict[str, Rule]:
        protected, denied = [*self.settings.protected_terms, *protect], self.settings.denied_terms
        return fact_rules(protected, denied, has_critic=self.settings.critic is not None)

    def _keeps_content(self, source: Reading, candidate: Reading) -> bool:
        return KeepsContent(self.synonyms)(source, candidate)

    def _adds_no_rare_word(self, source: Reading, candidate: Reading) -> bool:
        added = word_stems(candidate.text) - word_stems(source.text)
        rare = added.difference(self.vocabulary or ())
        return not rare or rare <= word_stems(self.tidy(source.text))

    def reason_to_skip(self, sentence: str) -> str | None:
        return reason_to_skip(sentence)

    def shown(self, sentence: str) -> Plain:
        """The sentence as the generator, the guards and the critic get it."""
        return plain(sentence)

    def shown_pair(self, pair: Pair) -> Pair:
        """The same, for a finished rewrite and its source."""
        return plain_pair(pair)

    def tidy(self, text: str, protect: Sequence[str] = ()) -> str:
        """The text as a causal generator and a teacher get it."""
        return text

    def sources(self, texts: Iterable[str]) -> list[str]:
        """The distinct sentences of a corpus's texts that a model can take, as it is shown them."""
        usable = (s for s in distinct_sentences(texts) if self.reason_to_skip(s) is None)
        return list(dict.fromkeys(self.shown(sentence).text for sentence in usable))

    def teachers_sources(self, texts: Iterable[str]) -> list[str]:
        """The distinct sentences to ask about, in the corpus's order.

        Replies are stored under these, so a change here has users pay for them again.
        """
        sentences = distinct_sentences(map(self.tidy, texts))
        return list({self.asked(s): s for s in sentences if reason_to_skip(s) is None}.values())

    def asked(self, source: str) -> str:
        """With a capital and a closing mark. Otherwise half of the replies differ only in those."""
        mark = "?" if is_question(read(source)) else "."
        return source[0].upper() + source[1:] + mark * (source[-1] not in ".?!…")

    def styled(self, source: str, text: str) -> str:
        """Someone else's rewrite, with the capitals and the closing mark of its source."""
        return styled_like(source, self.shown(text).text)

    def reason_to_keep(self, source: str, likeliest: str) -> str | None:
        """Why the source needs no rewrite, given the generator's first beam."""
        return None

    def is_copy(self, source: str, candidate: str) -> bool:
        """A comma, a capital or "an" for "a" is no paraphrase. Nor is a contraction, if free."""
        source, candidate = _AN.sub("a", source), _AN.sub("a", candidate)
        if self.wording == "close":
            return is_copy(source, candidate)
        return not is_changed(source, candidate)

    def is_slight(self, source: str, candidate: str) -> bool:
        """Whether a candidate is too near its source to be what the task asks for."""
        is_enough = is_changed if self.wording == "close" else is_reworded
        return not is_enough(source, candidate) or self.is_copy(source, candidate)

    def word_limits(self) -> WordLimits:
        """What keeps a generator to the words that the content guard would allow."""
        return (self.synonyms if "content" in self.settings.rules else None), None


def distinct_sentences(texts: Iterable[str]) -> Iterable[str]:
    return dict.fromkeys(text[a:b] for text in texts for a, b in sentence_spans(text))
