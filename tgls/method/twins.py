"""Sentences of a corpus that say the same thing in other words."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from tgls.guards import Guard
from tgls.guards.applying import permitted
from tgls.runtime.progress import progress
from tgls.text.limits import fits
from tgls.text.pair import Pair
from tgls.text.rewording import is_reworded, styled_like
from tgls.text.sentences import sentences_of

Vectors = NDArray[np.float32]  # a unit vector for each sentence

NEAREST = 48  # In a large corpus the very nearest are near copies, so it looks well past them.
TFIDF_WIDTH = 256
JUDGED_AT_ONCE = 1024


def tfidf_vectors(sentences: Sequence[str], seed: int) -> Vectors:
    """A random projection keeps the cosines, and makes the vectors dense enough to index."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize
    from sklearn.random_projection import SparseRandomProjection

    weights = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+").fit_transform(sentences)
    projection = SparseRandomProjection(
        TFIDF_WIDTH, density=1 / 3, dense_output=True, random_state=seed
    )
    return normalize(projection.fit_transform(weights)).astype(np.float32)


def nearest(vectors: Vectors, min_similarity: float) -> list[list[int]]:
    """For each vector, the rows of the nearest others, nearest first."""
    from usearch.index import Index

    index = Index(ndim=vectors.shape[1], metric="cos", dtype="f32")
    index.add(np.arange(len(vectors)), vectors, threads=1)  # More would build another graph.
    found = []
    for row, vector in enumerate(vectors):
        own = index.search(vector, NEAREST + 1)
        matches = zip(own.keys.tolist(), own.distances.tolist(), strict=True)
        found.append([key for key, gap in matches if key != row and 1 - gap >= min_similarity])
    return found


def likely_pairs(
    sentences: Sequence[str], near: Sequence[Sequence[int]], guards: Sequence[Guard], count: int
) -> list[Pair]:
    """Each sentence with its `count` nearest that reword it and keep its facts. None twice."""
    pairs: dict[frozenset[str], Pair] = {}
    with progress("mine nearest", len(sentences), "sentences") as bar:
        for source, rows in zip(sentences, near, strict=True):
            others = (sentences[row] for row in rows if is_reworded(source, sentences[row]))
            for text in permitted(guards, source, others, count):
                pairs.setdefault(frozenset((source, text)), Pair(source, text))
            bar.update()
    return list(pairs.values())


def proposed_pairs(proposals: Mapping[str, Sequence[str]], guards: Sequence[Guard]) -> list[Pair]:
    """A teacher's proposals that are one sentence, reword their source and keep its facts."""
    pairs = []
    for source, texts in proposals.items():
        styled = (styled_like(source, text) for text in texts if sentences_of(text) == [text])
        reworded = (text for text in styled if fits(text) and is_reworded(source, text))
        pairs += [Pair(source, text) for text in permitted(guards, source, reworded, len(texts))]
    return pairs


def confirmed_neighbours(
    pairs: Sequence[Pair], same: Callable[[Sequence[Pair]], list[bool]]
) -> dict[str, list[str]]:
    """A pair that means the same gives each of its sentences a neighbour, set in its own style."""
    neighbours: dict[str, list[str]] = defaultdict(list)
    with progress("mine meaning", len(pairs), "pairs") as bar:
        for first in range(0, len(pairs), JUDGED_AT_ONCE):
            batch = pairs[first : first + JUDGED_AT_ONCE]
            for (one, other), is_same in zip(batch, same(batch), strict=True):
                if is_same:
                    neighbours[one].append(styled_like(one, other))
                    neighbours[other].append(styled_like(other, one))
            bar.update(len(batch))
    return dict(neighbours)
