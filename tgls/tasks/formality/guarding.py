"""Formality's recipe: rules tidy a text first, and the guards compare with what they made."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from tgls.config import Params
from tgls.guards import Rule, RuleGuard
from tgls.guards.facts import term_pattern
from tgls.guards.free import FreeGuards
from tgls.guards.reading import Reading
from tgls.plugins import load_plugins
from tgls.search.recipe import Recipe, WordLimits, distinct_sentences
from tgls.store.manifest import Manifest
from tgls.store.mined import read_style, read_vocabulary
from tgls.tasks.formality.guards import FormalGuards, tidying_keeps_numbers
from tgls.tasks.formality.rules.capitals import Spellings
from tgls.tasks.formality.rules.choices import FREE_MARKS, Choices
from tgls.tasks.formality.rules.tidy import tidy
from tgls.text.pair import Example, Pair
from tgls.text.sentences import sentences_of


@dataclass(frozen=True, kw_only=True)
class FormalRecipe(Recipe):
    choices: Choices = field(default_factory=Choices)
    spellings: Spellings = field(default_factory=dict)

    def _close_rules(self, protect: Sequence[str]) -> list[RuleGuard]:
        return list(map(FormalGuards(self.choices).adapt, super()._close_rules(protect)))

    def _facts(self, free: FreeGuards, close: Sequence[RuleGuard]) -> list[RuleGuard]:
        """What the close guards let through, the free ones must too."""
        rules = {guard.name: guard.rule for guard in close}
        return [
            RuleGuard(g.name, partial(_either, g.rule, rules[g.name])) for g in free.facts(close)
        ]

    def tidy(
        self,
        text: str,
        protect: Sequence[str] = (),
        *,
        keep: Collection[str] = (),
        reword: bool = True,
    ) -> str:
        """A sentence in which the rules would change a number stays as it is."""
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
        return distinct_sentences(map(self.tidy, texts))

    def comparable(self, pair: Pair) -> Pair:
        if pair.source == pair.candidate:
            return pair
        source = self.tidy(pair.source)
        # A sentence that was formal already has been through no rule.
        spared = self.tidy(pair.source, keep=set(sentences_of(pair.candidate)))
        for tidied in (spared, source):
            if self.choices.explain(tidied, pair.candidate):
                return Pair(tidied, pair.candidate)
        return Pair(source, self.tidy(pair.candidate))

    def is_copy(self, source: str, candidate: str) -> bool:
        """Even a comma or a capital makes a text more formal."""
        return source == candidate

    is_slight = is_copy

    def word_limits(self) -> WordLimits:
        return None, self._new_words

    def _new_words(self, source: str) -> list[str]:
        phrases = (match.new for match in self.choices.matches(source))
        return [*sorted(FREE_MARKS), "a", "an", *filter(None, phrases)]


def _either(one: Rule, other: Rule, source: Reading, candidate: Reading) -> bool:
    return one(source, candidate) or other(source, candidate)


def read_recipe(folder: Path, settings: Params | Manifest) -> FormalRecipe:
    plugins = load_plugins(settings.task, settings.plugins)
    spellings, learned = read_style(folder)
    choices = Choices(learned)
    vocabulary = read_vocabulary(folder) if settings.wording == "free" else None
    return FormalRecipe(
        settings.guards,
        plugins=plugins,
        vocabulary=vocabulary,
        choices=choices,
        spellings=spellings,
    )


def plain_recipe(params: Params) -> FormalRecipe:
    return FormalRecipe(params.guards, plugins=load_plugins(params.task, params.plugins))


def obstacles(
    examples: Sequence[Example], corpus: Sequence[str], params: Params
) -> dict[Pair, list[str]]:
    """None is known beforehand, since the rules that may explain a pair are still to be mined."""
    return {}
