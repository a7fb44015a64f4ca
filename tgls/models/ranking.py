"""A corpus's commonest tokens, to which a causal model's output layer can be cut."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer

from tgls.models.tokenizer import Tokens, encode_plainly
from tgls.runtime.files import read_document, write_json
from tgls.text.ordinary import public_words

RANKING_FILE, _FORMAT = "token_ranking.json", "tgls-token-ranking"


def rank_tokens(tokenizer: Tokenizer, texts: Sequence[str]) -> list[int]:
    """First come those that the texts use most. No rare word counts, nor does order.

    The ranking goes into the model folder, where it could otherwise spell out a name.
    """
    words = Counter(word for text in texts for word in public_words(text))
    counts: Counter[int] = Counter()
    for tokens, uses in zip(encode_plainly(tokenizer, list(words)), words.values(), strict=True):
        counts.update(dict.fromkeys(tokens, uses))
    return sorted(counts, key=lambda token: (-counts[token], token))


def commonest(ranking: Tokens, size: int, count: int | None) -> list[int]:
    """Of a vocabulary of that `size`. Past the ranking, ids already run from common to rare."""
    return sorted(list(dict.fromkeys([*ranking, *range(size)]))[:count])


def read_ranking(folder: Path) -> list[int]:
    path = folder / RANKING_FILE
    return read_document(path, _FORMAT)["tokens"] if path.exists() else []


def write_ranking(folder: Path, ranking: Tokens) -> None:
    write_json(folder / RANKING_FILE, {"format": _FORMAT, "version": 1, "tokens": ranking})
