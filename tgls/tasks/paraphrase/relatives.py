"""Sentences that are more like each other than like the rest of the corpus.

No one cosine marks them out: a long sentence is far even from its own paraphrase, and a short one
is near many that mean something else. So a cosine is set against the two sentences' backgrounds,
as Artetxe and Schwenk (2019) do to find translations.
"""

import random
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from tgls.guards import Guard
from tgls.guards.applying import permitted
from tgls.text.lexicon import content_stems
from tgls.text.words import is_copy

NEAREST = 24
BACKGROUND = slice(4, 12)  # Of a sentence's nearest, these are seldom its paraphrases.
HIGHEST_BACKGROUND = 0.65  # Above this they are, since many people have asked the same.
COMPARED_AT_ONCE = 256


def loose_relatives(
    sentences: Sequence[str], min_margin: float, guards: Sequence[Guard], count: int, seed: int
) -> dict[str, list[str]]:
    """For each sentence, up to `count` of those that stand out and that the guards allow.

    They are drawn at random, since the very nearest would teach little but copying.
    """
    nearest = list(_nearest(sentences))
    size = BACKGROUND.stop - BACKGROUND.start
    backgrounds = np.array([cosines[BACKGROUND].sum() / size for _, cosines in nearest])
    backgrounds = backgrounds.clip(max=HIGHEST_BACKGROUND)
    relatives = {}
    for source, own, (rows, cosines) in zip(sentences, backgrounds, nearest, strict=True):
        margins = cosines - (own + backgrounds[rows]) / 2
        texts = [sentences[row] for row in rows[margins >= min_margin]]
        random.Random(f"{seed}/{source}").shuffle(texts)
        if found := permitted(guards, source, (t for t in texts if not is_copy(t, source)), count):
            relatives[source] = found
    return relatives


def _nearest(sentences: Sequence[str]) -> Iterator[tuple[NDArray[np.int32], NDArray[np.float32]]]:
    """For each sentence, the nearest others' rows and cosines, by TF-IDF over content words."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    weights = TfidfVectorizer(
        binary=True, analyzer=lambda text: content_stems(text) or [text], dtype=np.float32
    ).fit_transform(sentences)
    by_stem = weights.T.tocsr()
    for first in range(0, len(sentences), COMPARED_AT_ONCE):
        for row, cosines in enumerate(weights[first : first + COMPARED_AT_ONCE] @ by_stem, first):
            order = np.argsort(-cosines.data)
            order = order[cosines.indices[order] != row][:NEAREST]
            yield cosines.indices[order], cosines.data[order]
