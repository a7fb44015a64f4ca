"""The one kind of classifier that both filters rewrites and measures their use."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union

from tgls.augmentation.labelled import Labelled, complete

MAX_FEATURES = 30_000  # of each kind; memory grows with this times the number of labels
# With many labels, scikit-learn's own tolerance can end a fit several points short of its accuracy.
TOLERANCE = 1e-5


class Classifier:
    """Logistic regression on TF-IDF of words, word pairs and runs of two to five characters."""

    def __init__(self, rows: Sequence[Labelled]) -> None:
        texts, labels = zip(*complete(rows), strict=True)
        self._only_label = labels[0] if len(set(labels)) == 1 else None
        shared = {"sublinear_tf": True, "max_features": MAX_FEATURES, "dtype": np.float32}
        features = make_union(
            TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|\S", **shared),
            TfidfVectorizer(ngram_range=(2, 5), analyzer="char_wb", **shared),
        )
        regression = LogisticRegression(C=30, solver="newton-cg", tol=TOLERANCE)
        self._model = make_pipeline(features, regression)
        if self._only_label is None:
            with warnings.catch_warnings():
                # One example of each class is a usual reason to augment.
                warnings.filterwarnings("ignore", "The number of unique classes")
                self._model.fit(texts, labels)

    def predict(self, texts: Sequence[str]) -> list[str]:
        if self._only_label is not None:
            return [self._only_label] * len(texts)
        return self._model.predict(texts).tolist() if texts else []

    def predict_if_sure(self, texts: Sequence[str]) -> list[str | None]:
        """Each text's label, or None where no label is likelier than all the others together."""
        if self._only_label is not None or not texts:
            return list(self.predict(texts))
        labels = self._model.classes_.tolist()
        chances = self._model.predict_proba(texts)
        return [labels[own.argmax()] if own.max() >= 0.5 else None for own in chances]
