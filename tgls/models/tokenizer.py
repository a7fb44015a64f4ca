"""A model's tokenizer, read without torch or transformers."""

from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer

TOKENIZER = "tokenizer.json"

Tokens = Sequence[int]


def read_tokenizer(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_buffer((folder / TOKENIZER).read_bytes())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # "<mask>" in a user's text is only text
    return tokenizer


def encode_plainly(tokenizer: Tokenizer, texts: Sequence[str]) -> list[list[int]]:
    """With no special tokens around them."""
    return [one.ids for one in tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)]
