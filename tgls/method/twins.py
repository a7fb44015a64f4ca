"""Near twins: sentences of a corpus that may say the same in other words. Search judges them."""

from collections.abc import Sequence

import numpy as np

from tgls.guards import permitted
from tgls.models.sentence_encoder import Vectors
from tgls.runtime.progress import progress
from tgls.tasks.recipe import Recipe
from tgls.text.rewording import styled_like

NEAREST = 48  # In a large corpus the very nearest are near copies, so it looks well past them.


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


def twins(
    sentences: Sequence[str], near: Sequence[Sequence[int]], recipe: Recipe, count: int
) -> dict[str, list[str]]:
    """Each sentence's `count` nearest that reword it and keep its facts, set in its own style."""
    found, guards = {}, recipe.own_guards()
    with progress("mine nearest", len(sentences), "sentences") as bar:
        for source, rows in zip(sentences, near, strict=True):
            styled = (styled_like(source, sentences[row]) for row in rows)
            others = (text for text in styled if not recipe.is_slight(source, text))
            if kept := permitted(guards, source, others, count):
                found[source] = kept
            bar.update()
    return found
