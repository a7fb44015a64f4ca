"""An instruction model on this machine, as a teacher."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from jinja2 import TemplateError
from tokenizers.decoders import ByteLevel
from transformers import AutoTokenizer

from tgls.config import Precision
from tgls.errors import UserError
from tgls.models.beam import BeamSearch, Request
from tgls.models.causal import CausalModel, FrozenCausalModel
from tgls.models.packing import Tokens
from tgls.models.tokenizer import read_tokenizer
from tgls.text.lexicon import content_stems
from tgls.text.prompt import Prompt, Reply

SLOT = "\ue000"  # holds the last message's place while the chat is laid out


class Frame(NamedTuple):
    """The tokens that stand around the last message of a chat, and the one that ends a reply."""

    before: list[int]
    after: list[int]
    end: int


def read_frame(prompt: Prompt, folder: Path) -> Frame:
    """Lays the chat out, or refuses a model that cannot be a teacher. It loads no weights."""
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


class ChatModel(CausalModel):
    """Reads the instruction and the examples once, and takes each later text to follow them."""

    def __init__(self, prompt: Prompt, folder: Path, device: torch.device) -> None:
        super().__init__(folder, device)
        self.check()
        before, self._after, self.end = read_frame(prompt, folder)
        self.start = self.model.start = before[-1]
        with torch.no_grad():
            self.model.read_preamble(before[:-1])

    def prompt(self, source: Tokens, free: bool = False) -> list[int]:
        return [self.start, *source, *self._after]


class LocalTeacher:
    """Its proposals are its likeliest replies, found by beam search."""

    def __init__(
        self, folder: Path, device: torch.device, precision: Precision, prompt: Prompt, count: int
    ) -> None:
        model = FrozenCausalModel(folder, device, precision, None, partial(ChatModel, prompt))
        self._lm, self._prompt = model.lm, prompt
        self._search = BeamSearch(model, count, aversion=prompt.aversion)

    def replies(self, wanted: Mapping[str, Sequence[int]]) -> Iterator[Reply]:
        found = self._search(list(map(self._request, wanted)))
        for (sentence, numbers), beams in zip(wanted.items(), found, strict=True):
            texts = {number: self._lm.decode(beam.tokens) for number, beam in enumerate(beams)}
            yield from (Reply(sentence, number, texts.get(number, "")) for number in numbers)

    def _request(self, sentence: str) -> Request:
        lm = self._lm
        asked, own = lm.encode([self._prompt.ask(sentence), f" {sentence}"])
        pieces = {token: lm.decode([token]) for token in own}
        words = [token for token, text in pieces.items() if text[0] == " " and content_stems(text)]
        return Request(lm.prompt(asked), words)
