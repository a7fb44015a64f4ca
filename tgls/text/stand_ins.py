"""A small generator copies a short word well, and a long code badly or not at all."""

import random
import re
from collections.abc import Callable, Mapping, Sequence

from tgls.text.lexicon import content_stem
from tgls.text.words import split_words

STAND_INS = ("Alpha", "Delta", "Omega", "Sigma", "Gamma", "Beta")  # each is one token
_EASY = re.compile(r"[$£€]?\d{1,3}")


def stand_in(source: str) -> tuple[str, dict[str, str]]:
    """The source with a word in the place of each protected span, and the way back."""
    spans = (w.text for w in split_words(source) if w.protected and not _EASY.fullmatch(w.text))
    unused = (word for word in STAND_INS if word.lower() not in source.lower())
    names = dict(zip(dict.fromkeys(spans), unused, strict=False))
    return exchange(source, names), {name: span for span, name in names.items()}


def hide_both(source: str, rewrite: str) -> tuple[str, str]:
    """A pair as the generator sees it."""
    hidden, spans = stand_in(source)
    return hidden, exchange(rewrite, {span: name for name, span in spans.items()})


def exchange(text: str, new_for_old: Mapping[str, str]) -> str:
    """Replaces whole words."""
    for word in reversed(split_words(text)):
        if word.text in new_for_old:
            text = text[: word.start] + new_for_old[word.text] + text[word.end :]
    return text


def disguise(
    source: str, targets: Sequence[str], stranger: Callable[[], str], rng: random.Random
) -> tuple[str, Sequence[str]]:
    """Puts strange words for some that the source and its first target share.

    The generator can then get those only by copying, which it must do for any word that its
    corpus lacks. Targets that lack one of the words are dropped.
    """
    words = [{word.text for word in split_words(target)} for target in targets]
    own = dict.fromkeys(word.text for word in split_words(source)[1:])
    shared = [word for word in own if word in words[0] and content_stem(word)]
    if not shared:
        return source, targets
    strange = {word: stranger() for word in rng.sample(shared, rng.randint(1, len(shared)))}
    kept = [target for target, has in zip(targets, words, strict=True) if has >= strange.keys()]
    return exchange(source, strange), [exchange(target, strange) for target in kept]
