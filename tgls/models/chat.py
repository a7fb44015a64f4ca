"""An instruction model on this machine, as a teacher."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from pathlib import Path

import torch
from jinja2 import TemplateError
from tokenizers.decoders import ByteLevel
from torch import Tensor
from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, AutoTokenizer, LogitsProcessorList

from tgls.errors import UserError
from tgls.models.beam_search import beam_search, search_width
from tgls.models.device import is_bf16, to_device
from tgls.models.frames import Beam, Frame
from tgls.models.networks import DECODERS, Network, require_family
from tgls.models.tokenizer import encode_plainly, read_tokenizer
from tgls.settings import Precision
from tgls.text.lexicon import content_stems
from tgls.text.prompt import Prompt, Reply

SLOT = "\ue000"  # holds the last message's place while the chat is laid out


def read_frame(prompt: Prompt, folder: Path) -> Frame:
    """Lays the chat out, or refuses a model that cannot be a teacher. It loads no weights."""
    require_family(folder, DECODERS)
    if not isinstance(read_tokenizer(folder).decoder, ByteLevel):
        raise _no_teacher(folder, "byte-level tokenizer")
    template = AutoTokenizer.from_pretrained(folder)
    try:
        chat = template.apply_chat_template(
            prompt.chat(SLOT), tokenize=False, add_generation_prompt=True
        )
    except (ValueError, TemplateError):
        raise _no_teacher(folder, "chat template that takes a system message") from None
    # Only the template's own text may hold special tokens. A sentence goes through `encode`.
    before, after = template(chat.split(SLOT), add_special_tokens=False).input_ids
    return Frame(before, after, template.eos_token_id)


def _no_teacher(folder: Path, lack: str) -> UserError:
    return UserError(
        f"The model in {folder} cannot be a local teacher: it has no {lack}.\n"
        "Choose another under `teacher` in params.yaml, or serve this one and set teacher.url."
    )


class LocalTeacher(Network):
    """Its proposals are its likeliest replies, found by beam search.

    It reads the instruction and the examples once, and each search starts from a copy of that.
    """

    @torch.inference_mode()
    def __init__(
        self, folder: Path, device: torch.device, precision: Precision, prompt: Prompt, count: int
    ) -> None:
        self._frame, self._prompt, self._count = read_frame(prompt, folder), prompt, count
        dtype = torch.bfloat16 if is_bf16(precision, device) else torch.float32
        super().__init__(MODEL_FOR_CAUSAL_LM_MAPPING, folder, device, dtype=dtype)
        examples = to_device([self._frame.before], device)
        self._examples = self.module.base_model(examples, use_cache=True).cache

    def replies(self, wanted: Mapping[str, Sequence[int]]) -> Iterator[Reply]:
        found = self.batcher.map(self._search, list(wanted), self._size)
        for (sentence, numbers), beams in zip(wanted.items(), found, strict=True):
            texts = dict(enumerate(self.tokenizer.decode(b.tokens[:-1], False) for b in beams))
            yield from (Reply(sentence, number, texts.get(number, "")) for number in numbers)

    def _size(self, sentence: str) -> int:
        return self._count * len(self.tokenizer.encode(self._prompt.ask(sentence)))

    @torch.inference_mode()
    def _search(self, sentences: Sequence[str]) -> list[list[Beam]]:
        width, cache = search_width(self._count), deepcopy(self._examples)
        cache.batch_repeat_interleave(width * len(sentences))
        costs = torch.stack(list(map(self._costs, sentences))).repeat_interleave(width, dim=0)
        averse = LogitsProcessorList([lambda _, log_probabilities: log_probabilities - costs])
        asked = encode_plainly(self.tokenizer, list(map(self._prompt.ask, sentences)))
        return beam_search(
            self, asked, self._frame, self._count, cache=cache, logits_processor=averse
        )

    def _costs(self, sentence: str) -> Tensor:
        """For each token, what a reply pays to use it. Only the sentence's content words cost."""
        costs = torch.zeros(self.module.config.vocab_size, device=self.device)
        for token in encode_plainly(self.tokenizer, [f" {sentence}"])[0]:
            if (text := self.tokenizer.decode([token])).startswith(" ") and content_stems(text):
                costs[token] = self._prompt.aversion
        return costs
