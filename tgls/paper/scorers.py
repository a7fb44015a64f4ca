"""The paper's experts for meaning and for difference (section 2.1). Fluency is the method's."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from tgls.config import PaperObjectiveParams
from tgls.models.device import to_device
from tgls.paper.masked import Features, MaskedModel
from tgls.text.bleu import bleu
from tgls.text.lexicon import STOP_WORDS
from tgls.text.pair import Pair

FLOOR = 1e-6  # keeps a log finite
PAIRS_AT_ONCE = 256
CHARACTERS_REMEMBERED = 60_000  # of sources, whose vectors take up to 3 kB a character
WORD = re.compile(r"\w+")

Reader = Callable[[Sequence[str]], list[Features]]
Keywords = Callable[[str], set[str]]  # in lower case


def masked_semantics(masked: MaskedModel, params: PaperObjectiveParams) -> "Semantics":
    read = partial(
        masked.features,
        token_layer=params.keyword_layer,
        sentence_layer=params.sentence_layer,
        pooled=params.sentence_vector == "mean",
    )
    return Semantics(read, rake_keywords(), params.keywords, params.sentence)


def rake_keywords() -> Keywords:
    from rake_nltk import Rake  # NLTK takes seconds to import, and rewriting needs none of it.

    # With all three given, RAKE needs none of NLTK's downloads.
    rake = Rake(
        {part for word in STOP_WORDS for part in WORD.findall(word)},
        sentence_tokenizer=lambda text: [text],
        word_tokenizer=WORD.findall,
    )

    def keywords(text: str) -> set[str]:
        rake.extract_keywords_from_text(text)
        return {word for phrase in rake.get_ranked_phrases() for word in phrase.split()}

    return keywords


@dataclass(frozen=True)
class Difference:
    """(1 - BLEU) ** delta, with 1.01 for 1 so that the source itself has a score."""

    weight: float

    def log_scores(self, pairs: Sequence[Pair]) -> list[float]:
        return [self.weight * math.log(1.01 - bleu(p.candidate, p.source)) for p in pairs]


def keyword_similarity(
    cosines: Tensor, source_keys: Tensor, candidate_keys: Tensor, real: Tensor
) -> Tensor:
    """Eq. 2 in both directions, joined by a harmonic mean, so that invented words cost too.

    `cosines` and `real` (not padding) are [pairs, source tokens, candidate tokens]. The keys
    mark each side's keyword tokens.
    """
    cosines = cosines.masked_fill(~real, -1)
    kept = cosines.amax(2).masked_fill(~source_keys, 1).amin(1).clamp(FLOOR, 1)
    grounded = cosines.amax(1).masked_fill(~candidate_keys, 1).amin(1).clamp(FLOOR, 1)
    return 2 * kept * grounded / (kept + grounded)


def sentence_similarity(sources: Tensor, candidates: Tensor) -> Tensor:
    """The cosine of unit vectors [pairs, width], moved to 0..1."""
    return ((1 + (sources * candidates).sum(1)) / 2).clamp(FLOOR, 1)


class _Reading(NamedTuple):
    tokens: Tensor
    is_keyword: list[bool]
    sentence: Tensor


class Semantics:
    """Eq. 3: keyword similarity ** beta times sentence similarity ** gamma, in one pass."""

    def __init__(
        self, read: Reader, keywords: Keywords, keyword_weight: float, sentence_weight: float
    ) -> None:
        self._features, self._keywords = read, keywords
        self._weights = keyword_weight, sentence_weight
        self._sources: dict[str, _Reading] = {}

    def log_scores(self, pairs: Sequence[Pair]) -> list[float]:
        sources = dict.fromkeys(pair.source for pair in pairs)
        if new := [source for source in sources if source not in self._sources]:
            # New sources mean a new shard. Forgetting the old ones keeps memory flat, and a
            # shard's scores the same whatever ran before it.
            if len(new) == len(sources) or sum(map(len, self._sources)) > CHARACTERS_REMEMBERED:
                self._sources, new = {}, list(sources)
            self._sources |= zip(new, self._read(new), strict=True)
        changed = list(dict.fromkeys(p.candidate for p in pairs if p.candidate != p.source))
        readings = dict(zip(changed, self._read(changed), strict=True))
        rows = [
            (self._sources[p.source], readings.get(p.candidate) or self._sources[p.source])
            for p in pairs
        ]
        chunks = (rows[i : i + PAIRS_AT_ONCE] for i in range(0, len(rows), PAIRS_AT_ONCE))
        return torch.cat([self._compare(*zip(*c, strict=True)) for c in chunks]).tolist()

    def _read(self, texts: Sequence[str]) -> list[_Reading]:
        readings = []
        for text, (tokens, offsets, sentence) in zip(texts, self._features(texts), strict=True):
            keywords = self._keywords(text)
            words = (word for word in WORD.finditer(text) if word[0].lower() in keywords)
            inside = {at for word in words for at in range(*word.span())}
            marks = [offset in inside for offset in offsets]
            readings.append(
                _Reading(tokens, marks if any(marks) else [True] * len(marks), sentence)
            )
        return readings

    def _compare(self, sources: Sequence[_Reading], candidates: Sequence[_Reading]) -> Tensor:
        x, x_real, x_keys, x_sentence = _stack(sources)
        y, y_real, y_keys, y_sentence = _stack(candidates)
        real = x_real[:, :, None] & y_real[:, None, :]
        word = keyword_similarity(x @ y.transpose(1, 2), x_keys, y_keys, real)
        sentence = sentence_similarity(x_sentence, y_sentence)
        return self._weights[0] * word.log() + self._weights[1] * sentence.log()


def _stack(readings: Sequence[_Reading]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Padded token vectors, which of them are real, which are keywords, and sentence vectors."""
    tokens = pad_sequence([reading.tokens for reading in readings], batch_first=True)
    width = tokens.shape[1]
    marks = [[*map(int, r.is_keyword), *[-1] * (width - len(r.is_keyword))] for r in readings]
    kinds = to_device(marks, tokens.device)
    return tokens, kinds >= 0, kinds == 1, torch.stack([reading.sentence for reading in readings])
