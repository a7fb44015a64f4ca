"""The paper's annealing written plainly with transformers, as the baseline for search's speed.

It takes one sentence at a time, and scores all of a step's candidates in one padded fp32 batch.
The models, the objective and the number of steps are those of the `paper` profile.
"""

import math
import random
import re
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer

from tgls.config import Params
from tgls.models.pretrained import locate
from tgls.text.bleu import bleu
from tgls.text.lexicon import STOP_WORDS

FLOOR = 1e-6


class PlainSearch:
    def __init__(self, params: Params) -> None:
        causal, masked = locate(params.models.causal), locate(params.models.masked)
        self.gpt = AutoModelForCausalLM.from_pretrained(causal).eval()
        self.gpt_tokenizer = AutoTokenizer.from_pretrained(causal, pad_token="<|endoftext|>")
        self.roberta = AutoModelForMaskedLM.from_pretrained(masked).eval()
        self.roberta_tokenizer = AutoTokenizer.from_pretrained(masked)
        self.schedule, self.paper = params.search_sa, params.paper

    @torch.inference_mode()
    def search(self, source: str) -> str:
        """Algorithm 2. Returns the best sentence that it visits."""
        schedule, rng = self.schedule, random.Random(source)
        current = best = (self.scores(source, [source])[0], source)
        for step in range(schedule.steps):
            texts = self.candidates(current[1], rng)
            scores = self.scores(source, texts)
            weights = [math.exp(schedule.sharpness * (score - max(scores))) for score in scores]
            (proposal,) = rng.choices(list(zip(scores, texts, strict=True)), weights)
            temperature = schedule.temperature * (1 - step / schedule.steps)
            if rng.random() < math.exp(min(0, (proposal[0] - current[0]) / temperature)):
                current, best = proposal, max(best, proposal)
        return best[1]

    def candidates(self, text: str, rng: random.Random) -> list[str]:
        """Replaces, inserts or deletes a word at a random place."""
        body = text.rstrip("?.!")
        words, mark = body.split(), text[len(body) :]
        edit = rng.choice(["replace", "insert", "delete"][: 3 if len(words) > 1 else 2])
        at = rng.randrange(len(words) + (edit == "insert"))

        def with_words(*new: str) -> str:
            return " ".join([*words[:at], *new, *words[at + (edit != "insert") :]]) + mark

        if edit == "delete":
            return [with_words()]
        tokenizer = self.roberta_tokenizer
        batch = tokenizer(with_words(tokenizer.mask_token), return_tensors="pt")
        logits = self.roberta(**batch).logits[batch.input_ids == tokenizer.mask_token_id][0]
        pieces = map(tokenizer.decode, logits.topk(self.paper.edits.top_k).indices.tolist())
        return [with_words(piece.strip()) for piece in pieces if piece.strip().isalpha()] or [text]

    @torch.inference_mode()
    def scores(self, source: str, texts: Sequence[str]) -> list[float]:
        """The log of Eq. 1."""
        weights = self.paper.objective
        keywords, sentence = self.similarities(source, texts)
        difference = torch.tensor([1.01 - bleu(text, source) for text in texts])
        return (
            weights.fluency * self.fluency(source, texts)
            + weights.keywords * keywords.log()
            + weights.sentence * sentence.log()
            + weights.difference * difference.log()
        ).tolist()

    def fluency(self, source: str, texts: Sequence[str]) -> Tensor:
        """The log-probability of each text and a line break, over the source's length."""
        lines = [f"<|endoftext|>{text}\n" for text in texts]
        batch = self.gpt_tokenizer(lines, padding=True, return_tensors="pt")
        logits, real = self.gpt(**batch).logits[:, :-1], batch.attention_mask[:, 1:]
        losses = cross_entropy(
            logits.flatten(0, 1), batch.input_ids[:, 1:].flatten(), reduction="none"
        )
        length = len(self.gpt_tokenizer(f"{source}\n").input_ids)
        return -(losses.view_as(real) * real).sum(1) / length

    def similarities(self, source: str, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        """Eq. 2 in both directions, and the cosine of the two sentences' first tokens."""
        settings, every = self.paper.objective, [source, *texts]
        batch = self.roberta_tokenizer(
            every, padding=True, return_tensors="pt", return_offsets_mapping=True
        )
        spans = batch.pop("offset_mapping")
        layers = self.roberta.roberta(**batch, output_hidden_states=True).hidden_states
        tokens = normalize(layers[settings.keyword_layer], dim=2)
        starts = normalize(layers[settings.sentence_layer][:, 0], dim=1)
        real = spans[:, :, 1] > spans[:, :, 0]
        keys = torch.stack(list(map(_is_keyword, every, spans[:, :, 0]))) & real
        cosines = (tokens[0] @ tokens[1:].mT).masked_fill(~(real[0, :, None] & real[1:, None]), -1)
        kept = cosines.amax(2).masked_fill(~keys[0], 1).amin(1).clamp(FLOOR, 1)
        grounded = cosines.amax(1).masked_fill(~keys[1:], 1).amin(1).clamp(FLOOR, 1)
        return 2 * kept * grounded / (kept + grounded), (1 + starts[1:] @ starts[0]) / 2


def _is_keyword(text: str, starts: Tensor) -> Tensor:
    """Whether each token starts inside a word that is no stop word."""
    words = (word for word in re.finditer(r"\w+", text) if word[0].lower() not in STOP_WORDS)
    inside = {at for word in words for at in range(*word.span())}
    return torch.tensor([at in inside for at in starts.tolist()])
