"""Our beam search beside transformers' `generate` in fp32: one model, beam and batch size.

    python benchmarks/decode_speed.py MODEL PAIRS

Guards and grounding are off. Each side's output is its likeliest beam that is not a copy.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from time import perf_counter

import torch
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast

from tgls.corpus.readers import read_examples
from tgls.evaluation.overlap import overlap_scores
from tgls.models.beam import longest_output
from tgls.models.device import find_device
from tgls.models.generator import Generator
from tgls.runtime.allocator import keep_freed_memory
from tgls.store.manifest import GENERATOR, read_manifest
from tgls.text.pair import Example
from tgls.text.words import is_copy

Decoder = Callable[[Sequence[str]], list[list[str]]]
START = "<|endoftext|>"


def our_decoder(model: Path) -> Decoder:
    manifest = read_manifest(model)
    generator = Generator(model / GENERATOR, find_device(), manifest.precision, manifest.decoding)
    return lambda sources: [[d.text for d in drafts] for drafts in generator.drafts(sources)]


def plain_decoder(model: Path) -> Decoder:
    beams, folder = read_manifest(model).decoding.beams, model / GENERATOR
    lm = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).to(find_device())
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "tokenizer.json"), pad_token=START, padding_side="left"
    )
    (end,) = tokenizer.encode("\n")

    def decode(sources: Sequence[str]) -> list[list[str]]:
        batch = tokenizer([START + s + START for s in sources], padding=True, return_tensors="pt")
        width = batch.input_ids.shape[1]
        rows = lm.generate(
            input_ids=batch.input_ids.to(lm.device),
            attention_mask=batch.attention_mask.to(lm.device),
            num_beams=beams,
            num_return_sequences=beams,
            length_penalty=0.0,
            max_new_tokens=longest_output(width),
            eos_token_id=end,
            pad_token_id=end,
        )
        texts = [text.strip() for text in tokenizer.batch_decode(rows[:, width:])]
        return [texts[first : first + beams] for first in range(0, len(texts), beams)]

    return decode


def measure(
    decode: Decoder, examples: Sequence[Example], batch_size: int
) -> tuple[float, list[str]]:
    """Sentences a second, and the outputs."""
    sources, beams = [example.source for example in examples], []
    start = perf_counter()
    for first in range(0, len(sources), batch_size):
        beams += decode(sources[first : first + batch_size])
    rate = len(sources) / (perf_counter() - start)
    return rate, [
        next((text for text in own if not is_copy(text, source)), source)
        for source, own in zip(sources, beams, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("pairs", type=Path, help="columns source and reference")
    parser.add_argument("--batch-size", type=int, default=32)
    args = parser.parse_args()
    keep_freed_memory()
    # Sorted by length, which spares `generate` most of its padding.
    examples = sorted(read_examples(args.pairs), key=lambda example: len(example.source))
    plain_rate, plain = measure(plain_decoder(args.model), examples, args.batch_size)
    our_rate, ours = measure(our_decoder(args.model), examples, args.batch_size)
    print(f"{'':14}{'a second':>9}{'ratio':>8}{'iBLEU':>8}{'copy':>8}")
    for name, rate, outputs in [("generate", plain_rate, plain), ("tgls", our_rate, ours)]:
        figures = overlap_scores(examples, outputs, alpha=0.9, resamples=100).figures
        scores = f"{figures['ibleu'].value:8.2f}{figures['copy_ibleu'].value:8.2f}"
        print(f"{name:14}{rate:9.1f}{rate / plain_rate:7.1f}x{scores}")
    print(f"The same output for {sum(map(str.__eq__, ours, plain))} of {len(ours)} sentences.")


if __name__ == "__main__":
    main()
