"""Which sentences are worth rewriting, and within what limits."""

from tgls.errors import UserError
from tgls.text.language import is_english
from tgls.text.words import split_words

MIN_WORDS, MAX_WORDS = 2, 60
# A token is at least one byte, so a sentence of this size and its rewrite fit in GPT-2.
MAX_SENTENCE_BYTES = 400
MAX_TEXT_CHARACTERS = 20_000
MAX_REWRITES = 64


def check_count(n: int) -> None:
    if not 1 <= n <= MAX_REWRITES:
        raise UserError(f"Cannot give {n} rewrites.\nAsk for 1 to {MAX_REWRITES}.")


def fits(text: str) -> bool:
    return len(text.encode(errors="replace")) <= MAX_SENTENCE_BYTES


def reason_to_skip(sentence: str) -> str | None:
    if not sentence.strip():
        return "empty"
    if not fits(sentence):
        return "too_long"
    if sentence.encode(errors="replace").decode() != sentence:
        return "not_text"
    count = sum(word.protected or word.text[0].isalnum() for word in split_words(sentence))
    if not MIN_WORDS <= count <= MAX_WORDS:
        return "too_short" if count < MIN_WORDS else "too_long"
    return None if is_english(sentence) else "not_english"
