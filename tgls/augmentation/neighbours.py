"""Extra rows from unlabelled text: the sentences that are nearest in meaning to each row."""

from collections import Counter
from collections.abc import Callable, Container, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from tgls.augmentation.classifier import Classifier
from tgls.augmentation.labelled import Extra, Labelled, wording
from tgls.augmentation.selection import OFFERED_PER_ROW, Selection

Vectors = NDArray[np.float32]  # a unit vector for each text
Encode = Callable[[Sequence[str]], Vectors]


def nearest_sentences(
    rows: Sequence[Labelled],
    corpus: Sequence[str],
    n: int,
    encode: Encode,
    classifier: Classifier,
    annotated: Container[str] = (),
) -> Selection:
    """Up to `n` sentences of the corpus for each row, nearest first, and none twice.

    A sentence reads as another class if it lies nearer to the mean of that class's rows, or if
    the classifier is sure of it. The `annotated` classes get none, since their rows mark
    entities, and these sentences would teach that there are none.
    """
    usable = [number for number, row in enumerate(rows) if not row.gap]
    labels = np.array([rows[number].label for number in usable])
    row_vectors, vectors = encode([rows[number].text for number in usable]), encode(corpus)
    classes = np.unique(labels)
    means = normalize([row_vectors[labels == label].mean(axis=0) for label in classes])
    search = NearestNeighbors(n_neighbors=min(len(corpus), OFFERED_PER_ROW * n)).fit(vectors)
    offered = dict(zip(usable, search.kneighbors(row_vectors)[1].tolist(), strict=True))
    seen = sorted({place for places in offered.values() for place in places})
    likeliest = dict(zip(seen, classes[(vectors[seen] @ means.T).argmax(axis=1)], strict=True))
    sure = dict(zip(seen, classifier.predict_if_sure([corpus[at] for at in seen]), strict=True))

    extras, shortfall, taken = [], Counter[str](), set[str]()
    for parent, row in enumerate(rows):
        if row.gap or row.label in annotated:
            shortfall[row.gap or "class_has_entities"] += n
            continue
        missing, reasons = n, []
        for place in offered[parent]:
            if likeliest[place] != row.label or sure[place] not in (None, row.label):
                reasons.append("other_class")
            elif wording(corpus[place]) in taken:
                reasons.append("copy_of_extra")
            elif missing:
                extras.append(Extra(parent, corpus[place]))
                taken.add(wording(corpus[place]))
                missing -= 1
        shortfall.update((reasons + ["too_few_sentences"] * n)[:missing])
    return Selection(extras, dict(shortfall.most_common()))
