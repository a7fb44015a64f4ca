"""The augmenters that augment_intents.py sets beside TGLS.

Each is a function from texts and a count to that many rewrites of each text.
"""

import random
from collections.abc import Callable, Sequence
from typing import Any

import torch
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from torch import Tensor, nn
from transformers import AttentionInterface, AutoModelForCausalLM, AutoTokenizer, DynamicCache

from tgls.models.device import fastest_precision
from tgls.models.pretrained import locate
from tgls.models.sentence_encoder import SentenceEncoder
from tgls.profiles import load_profile

Generate = Callable[[Sequence[str], int], list[list[str]]]

CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHAT_REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"
INSTRUCTION = "Paraphrase the sentence. Keep its meaning."
# Model-written. With the instruction alone, so small a model answers the question instead.
DEMONSTRATIONS = {
    "How can I change my address?": "What do I do to update my address?",
    "My order still hasn't arrived.": "I have not received my order yet.",
    "Why was I billed twice?": "What is the reason I got billed two times?",
}
TEMPERATURE, TOP_K = 0.7, 40
SPARE_TOKENS = 4  # beyond the longest source and the six tokens that end its turn


def nearest_sentences(corpus: Sequence[str]) -> Generate:
    """The corpus's own sentences, by the encoder that finds twins, with no guard and no critic."""
    folder = locate(load_profile("cpu").models.encoder)
    encoder = SentenceEncoder(folder, torch.device("cpu"), fastest_precision("cpu")["inference"])

    def encoded(texts: Sequence[str]) -> Tensor:
        return torch.from_numpy(encoder.vectors(texts))

    vectors = encoded(corpus)

    def generate(texts: Sequence[str], n: int) -> list[list[str]]:
        nearest = (encoded(texts) @ vectors.T).topk(n + 1).indices.tolist()
        return [
            [corpus[row] for row in rows if corpus[row] != text][:n]
            for text, rows in zip(texts, nearest, strict=True)
        ]

    return generate


def wordnet_synonyms() -> Generate:
    """nlpaug's `SynonymAug`, with a tagger that needs no download.

    It spares stop words, since by default it turns "I" into "Iodine" and "me" into "Maine".
    """
    from nlpaug.augmenter.word import SynonymAug
    from textblob.en import parser

    spared = [form for word in ENGLISH_STOP_WORDS for form in (word, word.capitalize())]
    augmenter = SynonymAug(aug_src="wordnet", stopwords=spared)
    augmenter.model.pos_tag = parser.find_tags

    def generate(texts: Sequence[str], n: int) -> list[list[str]]:
        rewrites = []
        for text in texts:
            random.seed(text)
            rewrites.append(augmenter.augment(text, n=n))
        return rewrites

    return generate


class ChatParaphraser:
    """Samples from an instruction model in bf16, where that is the faster.

    The shared prompt is read once, each text once for all its samples, and a finished sample
    leaves its batch.
    """

    def __init__(self) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(CHAT_MODEL, revision=CHAT_REVISION)
        dtype = {"bf16": torch.bfloat16, "fp32": torch.float32}[
            fastest_precision("cpu")["training"]
        ]
        self._model = AutoModelForCausalLM.from_pretrained(
            CHAT_MODEL, revision=CHAT_REVISION, dtype=dtype
        )
        turns = [("system", INSTRUCTION)]
        for source, rewrite in DEMONSTRATIONS.items():
            turns += [("user", f"Paraphrase: {source}"), ("assistant", rewrite)]
        chat = self._tokenizer.apply_chat_template(
            [{"role": r, "content": c} for r, c in [*turns, ("user", "Paraphrase: TEXT")]],
            tokenize=False,
            add_generation_prompt=True,
        )
        before, after = chat.split(" TEXT")
        self._after = self._tokenizer.encode(after)
        with torch.inference_mode():
            prompt = torch.tensor([self._tokenizer.encode(before)])
            self._model(prompt, cache=(cache := DynamicCache()), logits_to_keep=1)
        self._prefix = [(layer.keys[0].float(), layer.values[0].float()) for layer in cache.layers]
        self._start = prompt.shape[1]
        AttentionInterface.register("shared_prefix", self._attend)
        self._model.set_attn_implementation("shared_prefix")

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str], n: int) -> list[list[str]]:
        """One batch, best of texts of a similar length. A reply that does not end is left out."""
        torch.manual_seed(0)
        rows = [self._tokenizer.encode(f" {text}") + self._after for text in texts]
        width = max(map(len, rows))
        padding = torch.tensor([width - len(row) for row in rows])
        prompts = torch.tensor([[0] * (width - len(row)) + row for row in rows])
        logits = self._next_logits(prompts, padding, cache := DynamicCache())
        cache.batch_repeat_interleave(n)
        logits, padding = logits.repeat_interleave(n, dim=0), padding.repeat_interleave(n)
        active = torch.arange(len(logits))
        written = torch.zeros(len(active), width + SPARE_TOKENS, dtype=torch.long)
        replies = [""] * len(active)
        for step in range(written.shape[1]):
            best, tokens = logits.float().topk(TOP_K)
            drawn = tokens.gather(1, torch.multinomial((best / TEMPERATURE).softmax(dim=1), 1))
            written[active, step] = drawn[:, 0]
            going = drawn[:, 0] != self._tokenizer.eos_token_id
            for row in active[~going].tolist():
                replies[row] = self._tokenizer.decode(written[row, :step]).strip().strip('"')
            if not going.any():
                break
            if not going.all():
                active, drawn = active[going], drawn[going]
                cache.batch_select_indices(going.nonzero()[:, 0])
            logits = self._next_logits(drawn, padding[active], cache)
        return [list(filter(None, replies[at : at + n])) for at in range(0, len(replies), n)]

    def _next_logits(self, tokens: Tensor, padding: Tensor, cache: DynamicCache) -> Tensor:
        places = self._start + cache.get_seq_length() + torch.arange(tokens.shape[1])
        places = places - padding[:, None]
        output = self._model(
            tokens, position_ids=places, cache=cache, logits_to_keep=1, padding=padding
        )
        return output.logits[:, -1]

    def _attend(
        self, layer: nn.Module, query: Tensor, key: Tensor, value: Tensor, *_: Any, **options: Any
    ) -> tuple[Tensor, None]:
        """Causal attention to one copy of the prompt and to each row's own, left-padded tokens.

        Axes: b batch, g key heads, h query heads of each, q queries, k keys, d features.
        """
        shared_key, shared_value = self._prefix[layer.layer_idx]
        grouped = query.float().unflatten(1, (key.shape[1], -1)) * layer.scaling
        shared = torch.einsum("bghqd,gkd->bghqk", grouped, shared_key)
        own = torch.einsum("bghqd,bgkd->bghqk", grouped, key.float())
        own += torch.full(own.shape[-2:], -torch.inf).triu(key.shape[2] - query.shape[2] + 1)
        is_padding = torch.arange(key.shape[2]) < options["padding"][:, None]
        own.masked_fill_(is_padding[:, None, None, None], -torch.inf)
        weights = torch.cat([shared, own], dim=-1).softmax(dim=-1)
        mixed = torch.einsum("bghqk,gkd->bqghd", weights[..., : self._start], shared_value)
        mixed += torch.einsum("bghqk,bgkd->bqghd", weights[..., self._start :], value.float())
        return mixed.flatten(2, 3).to(query.dtype), None
