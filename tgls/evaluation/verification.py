"""The one check, applied to rewrites from anywhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tgls.guards import Guard, is_users_own
from tgls.guards.critic import CriticGuard, chance
from tgls.rewriter import spans_to_rewrite
from tgls.tasks.recipe import Recipe
from tgls.text.bleu import bleu
from tgls.text.limits import MAX_TEXT_CHARACTERS, fits
from tgls.text.pair import Pair


@dataclass(frozen=True)
class Verdict:
    source: str
    rewrite: str
    status: Literal["safe", "unsafe", "unchanged", "empty", "too_long"]
    violations: Sequence[str] = ()
    source_bleu: float | None = None
    chance: float | None = None  # the critic's, that the least sure sentence is sound


def violations(guards: Sequence[Guard], pairs: Sequence[Pair], recipe: Recipe) -> list[list[str]]:
    """For each pair, the names of all the guards that refuse some part of it."""
    raw = [(row, part) for row, pair in enumerate(pairs) for part in _aligned(pair)]
    shown = [(row, recipe.shown_pair(part)) for row, part in raw]
    found: list[list[str]] = [[] for _ in pairs]
    for guard in guards:
        parts = raw if is_users_own(guard) else shown
        for (row, _), ok in zip(parts, guard.allows([part for _, part in parts]), strict=True):
            if not ok and guard.name not in found[row]:
                found[row].append(guard.name)
    return found


def verify(
    pairs: Sequence[Pair], recipe: Recipe, critic: CriticGuard, protect: Sequence[str] = ()
) -> list[Verdict]:
    """A text is checked sentence by sentence, as a model checks its own."""
    usable = [pair for pair in pairs if all(map(str.strip, pair)) and _can_be_guarded(pair)]
    broken = violations(recipe.guards(protect), usable, recipe)
    parts = [[recipe.shown_pair(part) for part in _aligned(pair)] for pair in usable]
    logits = iter(critic.logits([part for own in parts for part in own]))
    verdicts = {}
    for pair, names, own in zip(usable, broken, parts, strict=True):
        least = min((next(logits) for _ in own), default=None)
        if least is not None and not critic.passes(least):
            names.append(critic.name)
        verdicts[pair] = Verdict(
            *pair,
            status="unsafe" if names else "unchanged" if recipe.is_copy(*pair) else "safe",
            violations=names,
            source_bleu=100 * bleu(pair.candidate, pair.source),
            chance=chance(least) if critic.critic and least is not None else None,
        )
    return [
        verdicts.get(pair) or Verdict(*pair, "too_long" if all(map(str.strip, pair)) else "empty")
        for pair in pairs
    ]


def _can_be_guarded(pair: Pair) -> bool:
    is_within_limit = max(map(len, pair)) <= MAX_TEXT_CHARACTERS
    return is_within_limit and all(fits(text) for part in _aligned(pair) for text in part)


def _aligned(pair: Pair) -> list[Pair]:
    """The changed sentences where both sides have equally many, and otherwise the whole texts."""
    before, after = ([text[a:b] for a, b in spans_to_rewrite(text)] for text in pair)
    whole = len(before) != len(after) or _between(pair.source) != _between(pair.candidate)
    parts = [pair] if whole else list(map(Pair, before, after))
    return [part for part in parts if part.candidate != part.source]


def _between(text: str) -> list[str]:
    """The words outside the sentences, such as a heading's."""
    edges = [0, *(edge for span in spans_to_rewrite(text) for edge in span), len(text)]
    return " ".join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)).split()
