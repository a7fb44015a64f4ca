"""Our beam search beside other libraries', on one GPT-2 generator, beam size and thread.

    python benchmarks/decode_speed.py WORKSPACE/artifacts/generators/r1 SOURCES [--beams N]

WORKSPACE is of the `paper` profile. Every decoder gets the same prompts, and an output layer cut to
the same commonest tokens. Sources with other tokens are left out. The reference for exactness is
transformers' `generate` in fp32.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from time import process_time

import torch
from transformers import GPT2LMHeadModel

from tgls.config import Precision
from tgls.corpus.lines import read_lines
from tgls.models.beam import BeamSearch, Request, longest_output
from tgls.models.causal import CausalModel, FrozenCausalModel
from tgls.models.precision import fast_linear
from tgls.runtime.allocator import keep_freed_memory

Prompts = Sequence[list[int]]  # Here a token is known by its place among the commonest.
Decoder = Callable[[Prompts], list[list[list[int]]]]  # each prompt's beams, likeliest first
VOCABULARY, BATCH = 4096, 32


def load(folder: Path, precision: Precision) -> FrozenCausalModel:
    def with_start(folder: Path, device: torch.device) -> CausalModel:
        lm = CausalModel(folder, device)
        lm.ranking.insert(0, lm.start)  # The libraries must read it from the cut embeddings.
        return lm

    return FrozenCausalModel(folder, torch.device("cpu"), precision, VOCABULARY, with_start)


def ours(model: FrozenCausalModel, beams: int) -> Decoder:
    search, tokens, places = BeamSearch(model, beams), model.common.tolist(), model.columns.tolist()

    def decode(prompts: Prompts) -> list[list[list[int]]]:
        found = search([Request([tokens[place] for place in prompt], ()) for prompt in prompts])
        return [[[places[token] for token in beam.tokens] for beam in own] for own in found]

    return decode


def cut_model(folder: Path, model: FrozenCausalModel) -> GPT2LMHeadModel:
    """Its output layer is centred like ours, which spares the libraries' int8 as well."""
    whole = GPT2LMHeadModel.from_pretrained(folder).requires_grad_(False)
    words = whole.transformer.wte.weight[model.common]
    whole.transformer.wte.weight = torch.nn.Parameter(words, False)
    whole.lm_head.weight = torch.nn.Parameter(model.lm.output_rows(model.common), False)
    whole.config.vocab_size = len(words)
    return whole


def padded(prompts: Prompts, pad: int) -> list[list[int]]:
    width = max(map(len, prompts))
    return [[pad] * (width - len(prompt)) + prompt for prompt in prompts]


def until(end: int, tokens: list[int]) -> list[int]:
    return tokens[: [*tokens, end].index(end)]


def generate(model: GPT2LMHeadModel, beams: int, end: int) -> Decoder:
    def decode(prompts: Prompts) -> list[list[list[int]]]:
        ids = torch.tensor(padded(prompts, -1))
        rows = model.generate(
            input_ids=ids.clamp(min=0),
            attention_mask=(ids >= 0).long(),
            num_beams=beams,
            num_return_sequences=beams,
            length_penalty=0.0,
            max_new_tokens=longest_output(ids.shape[1]),
            eos_token_id=end,
            pad_token_id=end,
        )
        rows = rows[:, ids.shape[1] :].unflatten(0, (-1, beams)).tolist()
        return [[until(end, row) for row in own] for own in rows]

    return decode


def prompts_of(model: FrozenCausalModel, sources: Sequence[str]) -> Prompts:
    """Sorted by length, which spares the libraries most of their padding."""
    whole = (model.lm.prompt(tokens) for tokens in model.lm.encode(sources))
    return sorted(
        (p for p in (model.columns[own].tolist() for own in whole) if -1 not in p), key=len
    )


def measure(decode: Decoder, prompts: Prompts) -> tuple[float, list[list[list[int]]]]:
    """CPU seconds, and the beams."""
    decode(prompts[:2])
    start = process_time()
    found = [
        own for at in range(0, len(prompts), BATCH) for own in decode(prompts[at : at + BATCH])
    ]
    return process_time() - start, found


def least_seconds(model: FrozenCausalModel, beams: int, prompts: Prompts) -> float:
    """The time that our search's multiplications would take at this core's best int8 rate."""
    lm, hidden, counts = model.lm, model.lm.hidden, []
    lm.hidden = lambda ids, *rest: counts.append(len(ids)) or hidden(ids, *rest)
    ours(model, beams)(prompts)
    rows, weight = torch.randn(256, lm.width), torch.randn(4 * lm.width, lm.width)
    product = fast_linear(weight, torch.zeros(len(weight)), rows, "int8").product
    times = [(process_time(), product(rows.clone()), process_time())[::2] for _ in range(50)]
    each = min(end - start for start, end in times) / len(rows) / weight.numel()
    return each * sum(counts) * lm.width * (12 * lm.width * lm.model.depth + VOCABULARY)


def main() -> None:
    from decode_rivals import ctranslate2, onnx_runtime

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("generator", type=Path)
    parser.add_argument("sources", type=Path)
    parser.add_argument("--beams", type=int, default=4)
    args = parser.parse_args()
    keep_freed_memory()
    torch.set_num_threads(1)
    model = load(args.generator, "int8")
    prompts, end = prompts_of(model, list(read_lines(args.sources))), model.columns[model.lm.end]
    plain = cut_model(args.generator, model)
    decoders = {
        "transformers, fp32": partial(generate, plain, args.beams, int(end)),
        "TGLS, int8": partial(ours, model, args.beams),
        "CTranslate2, int8": partial(ctranslate2, plain, args.beams, int(end)),
        "ONNX Runtime, int8": partial(onnx_runtime, plain, args.beams, int(end)),
    }
    results = {name: measure(make(), prompts) for name, make in decoders.items()}
    base, exact = results["transformers, fp32"]
    print(f"{len(prompts)} sources{'a second':>20}{'ratio':>7}{'same first':>12}{'same beams':>12}")
    for name, (seconds, found) in results.items():
        rows = list(zip(found, exact, strict=True))
        first = fmean(own[:1] == theirs[:1] for own, theirs in rows)
        every = fmean(beam in own for own, theirs in rows for beam in theirs)
        print(f"{name:22}{len(rows) / seconds:9.1f}{base / seconds:7.1f}{first:12.0%}{every:12.0%}")
    share = least_seconds(model, args.beams, prompts) / results["TGLS, int8"][0]
    print(f"TGLS runs at {share:.0%} of this core's best rate for int8 multiplication.")


if __name__ == "__main__":
    main()
