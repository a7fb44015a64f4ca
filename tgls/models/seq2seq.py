"""An encoder-decoder generator on CTranslate2: sentences in, beams out."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from ctranslate2 import Translator

from tgls.models.draft import Draft, distinct
from tgls.models.engine import batch_size, engine_options
from tgls.models.hiding import hide, miscopies_a_word, restore
from tgls.models.prompts import FORMALITY, prompted
from tgls.models.tokenizer import read_tokenizer
from tgls.settings import Precision
from tgls.text.rewording import styled_like

MAX_SOURCE_TOKENS, MAX_REWRITE_TOKENS = 110, 128  # Sixty words of English take about 80.
WIDTH_STEP = 16  # A source is padded to a multiple of so many tokens.
END = "</s>"


class Seq2Seq:
    def __init__(self, folder: Path, device: str | None, precision: Precision) -> None:
        self._tokenizer = read_tokenizer(folder)
        self._translator = Translator(str(folder), **engine_options(device, precision))

    def drafts(self, sources: Sequence[str], prompt: str, beams: int) -> list[list[Draft]]:
        """Each source's distinct beams, likeliest first. One that is too long gets none."""
        hidden = [hide(self._tokenizer, source) for source in sources]
        encoded = (self._tokenizer.encode(prompted(prompt, text)).tokens for text, _ in hidden)
        rows = {row: own for row, own in enumerate(encoded) if len(own) <= MAX_SOURCE_TOKENS}
        started: dict[int, Any] = {}
        for width, batch in _batches(rows, beams, self._translator.num_translators):
            results = self._start([rows[row] for row in batch], width, beams)
            started.update(zip(batch, results, strict=False))
        found: list[list[Draft]] = [[] for _ in sources]
        for row, future in started.items():
            found[row] = self._decode(future.result(), sources[row], hidden[row][1], prompt)
        return found

    def _start(self, sources: list[list[str]], width: int, beams: int) -> list[Any]:
        """Padding changes the rounding, so its width must not depend on a source's batch mates.

        A filler of that width sets it, and its result comes last. It is the shortest source with
        more ends, since the generator would answer nonsense at great length.
        """
        shortest = min(sources, key=len)
        filler = shortest + [END] * (width - len(shortest))
        return self._translator.translate_batch(
            sources if max(map(len, sources)) == width else [*sources, filler],
            asynchronous=True,
            beam_size=beams,
            num_hypotheses=beams,
            max_decoding_length=MAX_REWRITE_TOKENS,
            disable_unk=True,
            return_scores=True,
            return_end_token=True,
        )

    def _decode(
        self, result: Any, source: str, originals: dict[str, str], prompt: str
    ) -> list[Draft]:
        drafts = []
        for tokens, mean in zip(result.hypotheses, result.scores, strict=True):
            text = "".join(tokens[:-1]).replace("▁", " ").strip()
            is_cut_short = not text or tokens[-1] != END
            if is_cut_short or miscopies_a_word(text, originals):
                continue
            text = restore(text, originals)
            if prompt != FORMALITY:
                text = styled_like(source, text)
            elif "’" in source and "'" not in source:
                text = text.replace("'", "’")
            drafts.append(Draft(text, mean * len(tokens), len(tokens)))
        return distinct(drafts)


def _batches(
    rows: Mapping[int, list[str]], beams: int, workers: int
) -> Iterator[tuple[int, list[int]]]:
    """Rows that are padded to one width, the widest first so that the cores finish together."""
    size = batch_size(len(rows), beams, workers)
    longest_first = sorted(rows, key=lambda row: -len(rows[row]))
    for steps, alike in groupby(longest_first, lambda row: math.ceil(len(rows[row]) / WIDTH_STEP)):
        while batch := list(islice(alike, size)):
            yield steps * WIDTH_STEP, batch
