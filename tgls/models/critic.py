"""The critic: how likely a careful reader is to find a rewrite sound, in meaning and grammar."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
from onnxruntime import InferenceSession, SessionOptions
from tokenizers import Tokenizer

from tgls.models.tokenizer import read_tokenizer
from tgls.runtime.environment import cores

NETWORK = "model.onnx"
INPUTS = ("tokens", "marks")


class Critic:
    """It runs on the CPU, one pair at a time, so that no score depends on other pairs."""

    def __init__(self, folder: Path) -> None:
        options = SessionOptions()
        options.intra_op_num_threads = 1  # Each core takes a pair of its own.
        if not _has_vnni():  # The quicker int8 products would overflow.
            options.add_session_config_entry("session.x64quantprecision", "1")
        self._session = InferenceSession(folder / NETWORK, options, ["CPUExecutionProvider"])
        self._tokenizer = read_tokenizer(folder)

    def logits(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """For each source and rewrite, the log odds that the rewrite is sound."""
        with ThreadPoolExecutor(cores()) as pool:
            return list(pool.map(self._logit, pairs))

    def _logit(self, pair: tuple[str, str]) -> float:
        rows = (np.array([row], np.int64) for row in encode_pair(self._tokenizer, *pair))
        return self._session.run(None, dict(zip(INPUTS, rows, strict=True)))[0].item()


def _has_vnni() -> bool:
    """NumPy's name for Ice Lake's instructions, which Zen 4 and later have too."""
    return "AVX512_ICL" in np.show_config(mode="dicts")["SIMD Extensions"].get("found", ())


def encode_pair(tokenizer: Tokenizer, source: str, rewrite: str) -> tuple[list[int], list[int]]:
    """The pair's tokens, and a 1 for each that differs between the two, where faults must lie."""
    old, new = (tokenizer.encode(text.replace("’", "'")).ids for text in (source, rewrite))
    lost, added = changed(old, new)
    return old + new[1:], list(map(int, lost + added[1:]))  # Only the first keeps its [CLS].


def changed(old: Sequence[int], new: Sequence[int]) -> tuple[list[bool], list[bool]]:
    """For each token of `old` and of `new`, whether the other lacks it in that place."""
    lost, added = [True] * len(old), [True] * len(new)
    for start, new_start, size in SequenceMatcher(None, old, new, False).get_matching_blocks():
        lost[start : start + size] = added[new_start : new_start + size] = [False] * size
    return lost, added
