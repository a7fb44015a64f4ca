"""An encoder-decoder generator on CTranslate2: sentences in, beams out."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ctranslate2 import Translator, get_cuda_device_count, get_supported_compute_types

from tgls.config import Precision
from tgls.errors import UserError
from tgls.models.draft import Draft
from tgls.models.hiding import hide, restore
from tgls.models.prompts import FORMALITY, prompted
from tgls.models.tokenizer import read_tokenizer
from tgls.runtime.cores import cores
from tgls.text.rewording import styled_like

MAX_SOURCE_TOKENS, MAX_REWRITE_TOKENS = 110, 128  # Sixty words of English take about 80.
BEAMS_AT_ONCE = 128
END = "</s>"
_COMPUTE_TYPES = {"fp32": "float32", "bf16": "bfloat16", "int8": "int8_float32"}


class Seq2Seq:
    def __init__(self, folder: Path, device: str | None, precision: Precision) -> None:
        self._tokenizer = read_tokenizer(folder)
        kind, index = _find_device(device)
        compute_type = _COMPUTE_TYPES[precision]
        if compute_type not in get_supported_compute_types(kind, index):
            compute_type = "float32"  # No CPU has bfloat16 in CTranslate2.
        self._workers = cores() if kind == "cpu" else 1
        self._translator = Translator(
            str(folder),
            kind,
            device_index=index,
            compute_type=compute_type,
            inter_threads=self._workers,
            intra_threads=1,
        )

    def drafts(self, sources: Sequence[str], prompt: str, beams: int) -> list[list[Draft]]:
        """Each source's distinct beams, likeliest first. One that is too long gets none."""
        hidden = [hide(self._tokenizer, source) for source in sources]
        encoded = (self._tokenizer.encode(prompted(prompt, text)).tokens for text, _ in hidden)
        rows = {row: own for row, own in enumerate(encoded) if len(own) <= MAX_SOURCE_TOKENS}
        share = math.ceil(len(rows) / self._workers)
        results = self._translator.translate_batch(
            list(rows.values()),
            max_batch_size=max(1, min(share, BEAMS_AT_ONCE // beams)),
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
        drafts: dict[str, Draft] = {}
        for tokens, mean in zip(result.hypotheses, result.scores, strict=True):
            text = "".join(tokens[:-1]).replace("▁", " ").strip()
            if not text or tokens[-1] != END:  # It was cut short.
                continue
            text = restore(text, originals)
            if prompt != FORMALITY:
                text = styled_like(source, text)
            elif "’" in source and "'" not in source:
                text = text.replace("'", "’")
            drafts.setdefault(text, Draft(text, mean * len(tokens), len(tokens)))
        return list(drafts.values())


def _find_device(name: str | None) -> tuple[str, int]:
    gpus = [f"cuda:{index}" for index in range(get_cuda_device_count())]
    name = name or os.environ.get("TGLS_DEVICE") or "cpu"
    if ("cuda:0" if name == "cuda" else name) not in ["cpu", *gpus]:
        raise UserError(
            f'This machine has no device "{name}".\n'
            f"Set --device or TGLS_DEVICE to one of: {', '.join(['cpu', *gpus])}."
        )
    kind, _, index = name.partition(":")
    return kind, int(index or 0)
