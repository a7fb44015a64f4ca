"""The rule guards of free wording.

*Facts* bind anyone's rewrite. *Cautions* bind only our own, for which a near miss is no loss.
Both carry the names of the close guards, so that `guards.rules` switches them in the same way.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from tgls.guards import Rule, RuleGuard, facts, form, logic, roles
from tgls.guards.reading import Reading
from tgls.text.vocabulary import Vocabulary, word_stems


@dataclass(frozen=True)
class FreeGuards:
    vocabulary: Vocabulary

    def facts(self, close: Sequence[RuleGuard]) -> list[RuleGuard]:
        """A rewrite that passes all the close guards passes these too."""
        looser: dict[str, Rule] = {
            "negation": logic.keeps_polarity,
            "names": self._keeps_names,
            "roles": roles.keeps_parties,
            "question": logic.stays_a_question,
        }
        kept = (guard for guard in close if guard.name not in ("logic", "content", "form"))
        return [RuleGuard(guard.name, looser.get(guard.name, guard.rule)) for guard in kept]

    def cautions(self, close: Sequence[RuleGuard]) -> list[RuleGuard]:
        rules: dict[str, Rule] = {
            "negation": lambda old, new: logic.count_negations(old) == logic.count_negations(new),
            "question": lambda old, new: logic.is_question(old) == logic.is_question(new),
            "content": self._keeps_rare_words,
            "logic": lambda old, new: self._is_familiar(old) or logic.keeps_logic(old, new),
            "form": form.adds_no_fault,
        }
        return [RuleGuard(guard.name, rules[guard.name]) for guard in close if guard.name in rules]

    def _keeps_names(self, source: Reading, candidate: Reading) -> bool:
        return facts.keeps_names(source, candidate, self.vocabulary)

    def _keeps_rare_words(self, source: Reading, candidate: Reading) -> bool:
        return word_stems(source.text) ^ word_stems(candidate.text) <= self.vocabulary

    def _is_familiar(self, source: Reading) -> bool:
        """Whether every content word is in the vocabulary. Names have a guard of their own."""
        return (
            word_stems(source.text) - word_stems(" ".join(facts.names(source))) <= self.vocabulary
        )
