"""Makes formal text casual, which gives pairs that differ in style and in nothing else."""

import random
from collections.abc import Iterable, Sequence
from functools import cache

from tgls.tasks.formality.rules.choices import words_of
from tgls.tasks.formality.rules.notation import Rule, Rules
from tgls.tasks.formality.rules.tidy import spelling_rules, tidy, wording_rules
from tgls.text.words import splice

ENDINGS = ("", "", "!", "!!", "...", " lol", " haha", " :)")
# Rules leave casual grammar and slang behind, so their work is not labelled wholly formal.
TIDIED = 0.7


def style_labels(
    informal: Sequence[str], formal: Sequence[str], rng: random.Random
) -> list[tuple[str, float]]:
    """Texts, and how formal each is from 0 to 1.

    Each stands beside itself in the other style. Two corpora differ in topic too, and a classifier
    that saw only their own sentences would learn that.
    """
    labelled = []
    for text in formal:
        labelled += [(text, 1.0), (roughen(text, rng), 0.0)]
    for text in informal:
        tidied = tidy(text, {})
        labelled += [(text if tidied != text else roughen(text, rng), 0.0), (tidied, TIDIED)]
    return labelled


def roughen(text: str, rng: random.Random) -> str:
    """One to three casual habits. The result always differs."""
    rough = text
    for habit in rng.choices(("words", "ending", "case"), (5, 2, 1), k=rng.randint(1, 3)):
        if habit == "words":
            rough = _undo_one(_casual_rules(), rough, rng)
        elif habit == "ending":
            rough = rough.rstrip(".") + rng.choice(ENDINGS)
        else:
            rough = rough.lower()
    return rough if rough != text else text.rstrip(".") + rng.choice(ENDINGS[2:])


def _undo_one(rules: Rules, text: str, rng: random.Random) -> str:
    """Longer phrases are favoured, or nearly every draw would fall on "the" or "to"."""
    matches = rules.matches(words_of(text))
    if not matches:
        return text
    (match,) = rng.choices(matches, [len(match.new) ** 2 for match in matches])
    return splice(text, *match)


@cache
def _casual_rules() -> Rules:
    return _reversed([*spelling_rules(), *wording_rules()])


def _reversed(rules: Iterable[Rule]) -> Rules:
    usable = (rule for rule in rules if rule.new[:1].isalpha() and "," not in rule.new)
    return Rules(
        Rule(words_of(rule.new), " ".join(rule.old))
        for rule in usable
        if all(word[0].isalnum() for word in rule.old)
    )
