"""Turns trained generators into the files that CTranslate2 serves."""

import shutil
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from ctranslate2 import Generator
from ctranslate2.converters import Converter
from ctranslate2.converters.transformers import GPT2Loader, LlamaLoader, T5Loader
from transformers import PreTrainedTokenizerFast

from tgls.errors import UserError
from tgls.models.causal import CausalModel
from tgls.models.causal_generator import FRAMES_FILE
from tgls.models.ranking import write_ranking
from tgls.models.tokenizer import TOKENIZER
from tgls.runtime.files import write_json
from tgls.text.ordinary import public_words

SAMPLE = "Why was order 4471 charged twice, and when will I get $35.20 back?"
LARGEST_ERROR = 0.1  # nats, in any token of the sample


class _Loaded(Converter):
    """CTranslate2's own converter would read the network from disk again."""

    def __init__(self, loader: Any, network: Any, tokenizer: Any) -> None:
        self._loader, self._parts = loader, (network, tokenizer)

    @torch.no_grad()
    def _load(self) -> Any:
        return self._loader(*self._parts)


def export_generator(network: Any, tokenizer: Path, out: Path) -> None:
    special = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    words = PreTrainedTokenizerFast(tokenizer_file=str(tokenizer), **special)
    _Loaded(T5Loader(), network, words).convert(str(out), quantization="int8", force=True)
    shutil.copyfile(tokenizer, out / TOKENIZER)


@torch.no_grad()
def export_causal_generator(folder: Path, out: Path, vocabulary: int | None) -> None:
    """In the 16 bits that training saves. Refuses a model that CTranslate2 would miscompute."""
    lm = CausalModel(folder, torch.device("cpu"))
    for weight in lm.module.parameters():  # so that rounding is no part of the error below
        weight.copy_(weight.half())
    sample = torch.tensor([lm.start, *lm.encode([SAMPLE])[0]])
    expected = lm.module(sample[None, :-1]).logits[0].log_softmax(1).gather(1, sample[1:, None])
    ids, end = {str(token): token for token in range(lm.vocabulary_size)}, str(lm.end)
    words = SimpleNamespace(get_vocab=ids.copy, bos_token=end, eos_token=end, unk_token=end)
    loader = GPT2Loader() if lm.module.config.model_type == "gpt2" else LlamaLoader()
    try:
        _Loaded(loader, lm.module, words).convert(str(out), quantization="float16", force=True)
        served = Generator(str(out), compute_type="float32")
        (found,) = served.score_batch([list(map(str, sample.tolist()))])
        error = (torch.tensor(found.log_probs) - expected[:, 0]).abs().max().item()
    except (KeyError, NotImplementedError, ValueError):  # a setting that it does not know
        error = float("inf")
    if not error <= LARGEST_ERROR:
        raise UserError(
            f"TGLS cannot serve the model in {folder}: its config.json has a setting that "
            "CTranslate2 would ignore.\nChoose another under `models` in params.yaml."
        )
    shutil.copyfile(folder / TOKENIZER, out / TOKENIZER)
    write_json(out / FRAMES_FILE, {name: frame._asdict() for name, frame in lm.frames.items()})
    # An older ranking has rare words too, and their order could spell out a name.
    public = (t for t in lm.ranking[:vocabulary] if any(public_words(lm.tokenizer.decode([t]))))
    write_ranking(out, sorted(public))
