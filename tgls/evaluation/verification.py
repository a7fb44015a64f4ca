"""The guards and scores, applied to rewrites from anywhere."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from tgls.guards import Guard, is_users_own
from tgls.models.causal import FrozenCausalModel
from tgls.search.recipe import Recipe
from tgls.text.bleu import bleu
from tgls.text.limits import MAX_TEXT_CHARACTERS, fits
from tgls.text.pair import Pair
from tgls.text.plain import plain_pair
from tgls.text.sentences import sentence_spans

Even = Callable[[Pair], Pair]


@dataclass(frozen=True)
class Verdict:
    source: str
    rewrite: str
    status: Literal["safe", "unsafe", "unchanged", "empty", "too_long"]
    violations: Sequence[str] = ()
    source_bleu: float | None = None
    perplexity: float | None = None
    source_perplexity: float | None = None


def violations(guards: Sequence[Guard], pairs: Sequence[Pair], even: Even) -> list[list[str]]:
    """For each pair, the names of all the guards that refuse some part of it.

    `even` takes out what a task's own rules changed. The user's own guards bind those too.
    """
    raw, evened = (
        [(row, part) for row, pair in enumerate(own) for part in _aligned(pair)]
        for own in (pairs, map(even, pairs))
    )
    evened = [(row, plain_pair(part)) for row, part in evened]
    found: list[list[str]] = [[] for _ in pairs]
    for guard in guards:
        parts = raw if is_users_own(guard) else evened
        for (row, _), ok in zip(parts, guard.allows([part for _, part in parts]), strict=True):
            if not ok and guard.name not in found[row]:
                found[row].append(guard.name)
    return found


def verify(
    guards: Sequence[Guard], lm: FrozenCausalModel, pairs: Sequence[Pair], recipe: Recipe
) -> list[Verdict]:
    """A text too long for the language model is still guarded, sentence by sentence."""
    usable = [pair for pair in pairs if all(map(str.strip, pair)) and _can_be_guarded(pair)]
    short = [pair for pair in usable if all(map(fits, pair))]
    perplexities = {
        pair: [math.exp(-mean) for mean in means]
        for pair, means in zip(short, lm.mean_log_probabilities(short), strict=True)
    }
    verdicts = {
        pair: Verdict(
            *pair,
            status="unsafe" if broken else "unchanged" if recipe.is_copy(*pair) else "safe",
            violations=broken,
            source_bleu=100 * bleu(pair.candidate, pair.source),
            perplexity=perplexities[pair][1] if pair in perplexities else None,
            source_perplexity=perplexities[pair][0] if pair in perplexities else None,
        )
        for pair, broken in zip(usable, violations(guards, usable, recipe.comparable), strict=True)
    }
    return [
        verdicts.get(pair) or Verdict(*pair, "too_long" if all(map(str.strip, pair)) else "empty")
        for pair in pairs
    ]


def _can_be_guarded(pair: Pair) -> bool:
    is_within_limit = max(map(len, pair)) <= MAX_TEXT_CHARACTERS
    return is_within_limit and all(fits(text) for part in _aligned(pair) for text in part)


def _aligned(pair: Pair) -> list[Pair]:
    """The changed sentences where both sides have equally many, and otherwise the whole texts."""
    before, after = ([text[a:b] for a, b in sentence_spans(text)] for text in pair)
    whole = len(before) != len(after) or _between(pair.source) != _between(pair.candidate)
    parts = [pair] if whole else list(map(Pair, before, after))
    return [part for part in parts if part.candidate != part.source]


def _between(text: str) -> list[str]:
    """The words outside the sentences, such as a heading's."""
    edges = [0, *(edge for span in sentence_spans(text) for edge in span), len(text)]
    return " ".join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)).split()
