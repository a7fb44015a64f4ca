"""How a causal model is asked for a rewrite, whichever library decodes it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tokenizers import Tokenizer

from tgls.models.draft import Draft, distinct
from tgls.models.tokenizer import Tokens, encode_plainly

# Sixty words of English take about 80. A list of codes can take 300, and would take seconds.
MAX_TOKENS = 100


class Frame(NamedTuple):
    """The tokens that stand around a source, and the one that ends a rewrite."""

    before: Tokens
    after: Tokens
    end: int

    def around(self, source: Tokens) -> list[int]:
        return [*self.before, *source, *self.after]

    def longest_output(self, source: Tokens) -> int:
        """Tokens, the end included. A beam that has not ended by then is dropped, not cut."""
        return (len(source) + len(self.after)) * 5 // 4 + 10


class Beam(NamedTuple):
    tokens: Tokens  # the end included
    log_probability: float


# From sources, their frame and a number of beams, to each source's finished beams.
BeamSearch = Callable[[Sequence[Tokens], Frame, int], list[list[Beam]]]


def causal_drafts(
    search: BeamSearch, tokenizer: Tokenizer, frame: Frame, sources: Sequence[str], beams: int
) -> list[list[Draft]]:
    """Each source's distinct beams, likeliest first. One that is too long gets none."""
    encoded = enumerate(encode_plainly(tokenizer, sources))
    rows = {row: tokens for row, tokens in encoded if len(tokens) <= MAX_TOKENS}
    found = dict(zip(rows, search(list(rows.values()), frame, beams), strict=True))
    return [_decoded(tokenizer, found.get(row, ())) for row in range(len(sources))]


def _decoded(tokenizer: Tokenizer, beams: Sequence[Beam]) -> list[Draft]:
    drafts = (
        Draft(tokenizer.decode(tokens[:-1], skip_special_tokens=False).strip(), log_p, len(tokens))
        for tokens, log_p in beams
    )
    return distinct(draft for draft in drafts if draft.text)
