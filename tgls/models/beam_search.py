"""transformers' beam search, for a causal model that is loaded in torch already."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import GenerationConfig

from tgls.models.device import to_device
from tgls.models.frames import Beam, Frame
from tgls.models.networks import Network
from tgls.models.tokenizer import Tokens


@torch.inference_mode()
def beam_search(
    model: Network, sources: Sequence[Tokens], frame: Frame, beams: int, **options: Any
) -> list[list[Beam]]:
    """Each source's finished beams, in one batch. The `options` are those of `generate`."""
    longest = max(sources, key=len)
    padded = [frame.around([*[-1] * (len(longest) - len(own)), *own]) for own in sources]
    prompts = to_device(padded, model.device)
    model.module.generation_config = GenerationConfig(
        num_beams=search_width(beams),
        num_return_sequences=beams,
        length_penalty=0.0,
        max_new_tokens=frame.longest_output(longest),
        eos_token_id=frame.end,
        pad_token_id=frame.end,
        return_dict_in_generate=True,
        output_scores=True,
    )
    mask = (prompts >= 0).long()
    output = model.module.generate(prompts * mask, attention_mask=mask, **options)
    rows, scores = (
        output.sequences[:, prompts.shape[1] :].tolist(),
        output.sequences_scores.tolist(),
    )
    found: list[list[Beam]] = [[] for _ in sources]
    for number, (row, score) in enumerate(zip(rows, scores, strict=True)):
        if frame.end in row[: frame.longest_output(sources[number // beams])]:
            found[number // beams].append(Beam(row[: row.index(frame.end) + 1], score))
    return found


def search_width(beams: int) -> int:
    """With one beam, `generate` would be greedy and give no scores."""
    return max(2, beams)
