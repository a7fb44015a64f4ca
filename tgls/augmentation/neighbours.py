"""Extra rows from unlabelled text: the sentences that are nearest in meaning to each row."""

from collections import Counter
from collections.abc import Callable, Container, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from tgls.augmentation.labelled import Extra, Labelled, wording
from tgls.augmentation.selection import Selection

Vectors = NDArray[np.float32]  # a unit vector for each text
Encode = Callable[[Sequence[str]], Vectors]


def nearest_sentences(
    rows: Sequence[Labelled],
    corpus: Sequence[str],
    n: int,
    encode: Encode,
    annotated: Container[str] = (),
) -> Selection:
    """For each row, the `n` nearest sentences that read as its class and are not yet taken.

    A sentence reads as the class to whose mean it lies nearest. The `annotated` classes get none,
    since their rows mark entities, and these sentences would teach that there are none.
    """
    usable = np.array([number for number, row in enumerate(rows) if not row.gap])
    classes, labels = np.unique([rows[number].label for number in usable], return_inverse=True)
    corpus = list({wording(text): text for text in corpus}.values())
    row_vectors, vectors = encode([rows[number].text for number in usable]), encode(corpus)
    means = normalize([row_vectors[labels == label].mean(axis=0) for label in range(len(classes))])
    reads_as = (vectors @ means.astype(vectors.dtype).T).argmax(axis=1)

    extras, shortfall = [], Counter(row.gap for row in rows if row.gap for _ in range(n))
    for label, name in enumerate(classes):
        parents, places = usable[labels == label], np.flatnonzero(reads_as == label)
        if name in annotated:
            shortfall["class_has_entities"] += n * len(parents)
            continue
        found = _taken_in_turn(row_vectors[labels == label], vectors[places], n)
        extras += [Extra(int(parents[row]), corpus[places[sentence]]) for row, sentence in found]
        shortfall["too_few_sentences"] += n * len(parents) - len(found)
    return Selection(extras, +shortfall)


def _taken_in_turn(rows: Vectors, sentences: Vectors, n: int) -> list[tuple[int, int]]:
    """Pairs of a row and a sentence. Each row in turn takes the nearest that is left, `n` times."""
    is_left, pairs = np.ones(len(sentences), bool), []
    for turn in range(min(n * len(rows), len(sentences))):
        row = turn % len(rows)
        nearest = int(np.where(is_left, sentences @ rows[row], -np.inf).argmax())
        is_left[nearest] = False
        pairs.append((row, nearest))
    return pairs
