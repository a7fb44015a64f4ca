"""The one kind of classifier that both filters rewrites and measures their use."""

import warnings
from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import BisectingKMeans
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_union
from sklearn.preprocessing import OneHotEncoder, normalize

from tgls.augmentation.labelled import Labelled, complete

MAX_FEATURES = 30_000  # of each kind; memory grows with this times the number of labels
LABELS_A_GROUP = 100  # on average, at most
# With many labels, scikit-learn's own tolerance can end a fit several points short of its accuracy.
TOLERANCE = 1e-5


class Classifier:
    """Logistic regression on TF-IDF of words, word pairs and runs of two to five characters.

    A fit takes time in proportion to rows times labels, with any solver. So this is a hierarchical
    softmax: one regression chooses among groups of similar labels, and each group has its own.
    """

    def __init__(self, rows: Sequence[Labelled]) -> None:
        texts, labels = zip(*complete(rows), strict=True)
        shared = {"sublinear_tf": True, "max_features": MAX_FEATURES, "dtype": np.float32}
        self._features = make_union(
            TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|\S", **shared),
            TfidfVectorizer(ngram_range=(2, 5), analyzer="char_wb", **shared),
        )
        features = self._features.fit_transform(texts)
        self._labels, numbers = np.unique(np.array(labels, dtype=object), return_inverse=True)
        groups = _groups(features, numbers)[numbers]
        self._among_groups = _fitted(features, groups)
        self._in_group = [
            _fitted(features[groups == group], numbers[groups == group])
            for group in self._among_groups.classes_
        ]

    def predict(self, texts: Sequence[str]) -> list[str]:
        return [label for label, _ in self._likeliest(texts)]

    def predict_if_sure(self, texts: Sequence[str]) -> list[str | None]:
        """Each text's label, or None where no label is likelier than all the others together."""
        return [label if chance >= 0.5 else None for label, chance in self._likeliest(texts)]

    def _likeliest(self, texts: Sequence[str]) -> list[tuple[str, float]]:
        if not texts:
            return []
        features = self._features.transform(texts)
        chances = np.zeros((len(texts), len(self._labels)), np.float32)
        of_groups = self._among_groups.predict_proba(features)
        for model, of_group in zip(self._in_group, of_groups.T, strict=True):
            chances[:, model.classes_] = of_group[:, None] * model.predict_proba(features)
        return list(zip(self._labels[chances.argmax(axis=1)], chances.max(axis=1), strict=True))


def _groups(features: Any, labels: NDArray[np.integer]) -> NDArray[np.integer]:
    """The group of each label, found by clustering the means of their rows."""
    membership = OneHotEncoder(dtype=np.float32).fit_transform(labels[:, None])
    means = normalize(membership.T.tocsr() @ features)
    count = ceil(means.shape[0] / LABELS_A_GROUP)
    clusters = BisectingKMeans(count, bisecting_strategy="largest_cluster", random_state=0)
    return clusters.fit_predict(means)


def _fitted(features: Any, labels: NDArray[np.integer]) -> Any:
    if len(set(labels)) == 1:
        return DummyClassifier().fit(features, labels)
    with warnings.catch_warnings():
        # One example of each class is a usual reason to augment.
        warnings.filterwarnings("ignore", "The number of unique classes")
        return LogisticRegression(C=30, solver="newton-cg", tol=TOLERANCE).fit(features, labels)
