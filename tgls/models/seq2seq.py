"""An encoder-decoder generator on CTranslate2: sentences in, beams out."""

from collections.abc import Sequence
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
        results = self._translator.translate_batch(
            list(rows.values()),
            max_batch_size=batch_size(len(rows), beams, self._translator.num_translators),
            beam_size=beams,
            num_hypotheses=beams,
            max_decoding_length=MAX_REWRITE_TOKENS,
            disable_unk=True,
            return_scores=True,
            return_end_token=True,
        )
        found: list[list[Draft]] = [[] for _ in sources]
        for row, result in zip(rows, results, strict=True):
            found[row] = self._decode(result, sources[row], hidden[row][1], prompt)
        return found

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
