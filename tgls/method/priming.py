"""Trains the starter's adapters, one round of examples at a time. starter/dvc.yaml runs it."""

import argparse
import random
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import torch
import yaml
from peft.helpers import disable_input_dtype_casting
from pydantic import Field
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence

from tgls.config import Positive, Section, TrainParams, Weight
from tgls.models.critic import encode_pair
from tgls.models.device import find_device
from tgls.models.export import Soundness
from tgls.models.pretrained import locate
from tgls.models.prompts import prompted
from tgls.models.starter.examples import EXAMPLES, Demonstration, demonstrations, judgements
from tgls.models.starter.networks import Adapted, load_adapted
from tgls.models.starter.settings import ADAPTERS, HUB_MODELS, Part
from tgls.models.tokenizer import read_tokenizer
from tgls.models.training import fit
from tgls.runtime.files import digest
from tgls.text.alignment import changed

Row = TypeVar("Row")


class Round(Section):
    """One pass over some examples."""

    examples: dict[str, Positive | None]  # how many to draw from each folder; None takes all
    batch_size: Positive
    learning_rate: float
    sorted_together: Positive = 8  # batches. Rows of like length share one, which saves padding.
    # For each of the generator's prompts, the weight of the tokens that are not copied.
    new_tokens: dict[str, Weight] = Field(default_factory=dict)


class Target(NamedTuple):
    """A demonstration in tokens."""

    source: list[int]
    tokens: list[int]
    weights: list[float]
    mistake: tuple[int, int] | None  # where a rejected beam left the target, and with which token


class Labelled(NamedTuple):
    """A judgement in tokens."""

    tokens: list[int]
    marks: list[int]
    is_sound: bool


def encode_target(tokenizer: Tokenizer, example: Demonstration, weight: float) -> Target:
    """Tokens that are not copied count `weight` times, or beam search would drift to the copy."""
    texts = prompted(example.prompt, example.source), example.target, example.rejected
    source, tokens, rejected = (tokenizer.encode(text.replace("’", "'")).ids for text in texts)
    weights = [weight if is_new else 1.0 for is_new in changed(source, tokens)[1]]
    pairs = enumerate(zip(tokens, rejected, strict=False)) if example.rejected else ()
    mistake = next(((place, wrong) for place, (right, wrong) in pairs if right != wrong), None)
    return Target(source, tokens, weights, mistake)


def generator_loss(model: Adapted, batch: Sequence[Target]) -> Tensor:
    """Weighted cross-entropy, plus the unlikelihood (Welleck et al., 2020) of each mistake."""
    sources, tokens, weights = (_padded([row[i] for row in batch], model) for i in range(3))
    logits = model.network(
        input_ids=sources,
        attention_mask=sources != 0,
        decoder_input_ids=model.network.prepare_decoder_input_ids_from_labels(tokens),
        use_cache=False,
    ).logits
    log_p = logits.log_softmax(dim=-1, dtype=torch.float32)  # [batch, tokens, vocabulary]
    loss = -(log_p.gather(-1, tokens[..., None])[..., 0] * weights).sum()
    if mistakes := [(index, *row.mistake) for index, row in enumerate(batch) if row.mistake]:
        rows, places, wrong = map(list, zip(*mistakes, strict=True))
        chances = log_p[rows, places, wrong].exp().clamp(max=1 - 1e-4)
        loss -= weights.max() * torch.log1p(-chances).sum()
    return loss / weights.sum()


def critic_loss(model: Adapted, batch: Sequence[Labelled]) -> Tensor:
    tokens, marks = (_padded([row[i] for row in batch], model) for i in range(2))
    sound = Soundness(model.network)(tokens, marks)
    return binary_cross_entropy_with_logits(sound, sound.new_tensor([r.is_sound for r in batch]))


def _padded(rows: Sequence, model: Adapted) -> Tensor:
    """Both models pad with token 0."""
    return pad_sequence(list(map(torch.tensor, rows)), batch_first=True).to(model.device)


def _batches(rows: Sequence[Row], settings: Round, length: Callable[[Row], int]) -> list[list[Row]]:
    size = settings.batch_size
    shuffled, pool = random.Random(0).sample(rows, len(rows)), size * settings.sorted_together
    pools = (sorted(shuffled[i : i + pool], key=length) for i in range(0, len(rows), pool))
    return [own[i : i + size] for own in pools for i in range(0, len(own), size)]


def _drawn(read: Callable[[Path], list[Row]], counts: Mapping[str, int | None]) -> list[Row]:
    rng, rows = random.Random(0), []
    for folder, count in counts.items():
        own = read(EXAMPLES / folder)
        rows += rng.sample(own, count) if count else own
    return rows


def train_round(
    part: Part, name: str, settings: Round, precision: str, before: Path | None, out: Path
) -> None:
    """Goes on from the adapter `before`, and writes the new one to `out`."""
    base, dtype = locate(HUB_MODELS[part]), torch.bfloat16 if precision == "bf16" else torch.float32
    model, tokenizer = load_adapted(part, base, dtype, find_device()), read_tokenizer(base)
    if before:
        model.load(before)
    rows: list[Any]
    if part == "generator":
        shown = _drawn(demonstrations, settings.examples)
        rows = [encode_target(tokenizer, one, settings.new_tokens[one.prompt]) for one in shown]
    else:
        judged = _drawn(judgements, settings.examples)
        rows = [Labelled(*encode_pair(tokenizer, s, r), is_sound) for s, r, is_sound in judged]
    loss: Callable = generator_loss if part == "generator" else critic_loss
    key = digest([settings.model_dump(), precision, rows], [before] if before else [])
    batches = _batches(rows, settings, lambda row: len(row.tokens))
    with disable_input_dtype_casting(model.network):  # Autocast does it, without a copy in fp32.
        fit(
            model,
            batches,  # `fit` takes each for one example.
            lambda own: loss(model, own[0]),
            TrainParams(epochs=1, batch_size=1, learning_rate=settings.learning_rate),
            precision=precision,
            seed=0,
            label=f"{part} {name}",
            checkpoints=out.parent / "checkpoints" / key,
        )
    model.save(out)


def main() -> None:
    """A round that is done is restored from its last checkpoint."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=list(HUB_MODELS))
    part, params = parser.parse_args().part, yaml.safe_load(Path("params.yaml").read_bytes())
    adapter = None
    for name, settings in params[part].items():
        before, adapter = adapter, Path("rounds", f"{part}-{name}.safetensors")
        train_round(part, name, Round(**settings), params["precision"], before, adapter)
    assert adapter, f"params.yaml names no round for the {part}"
    shutil.copyfile(adapter, ADAPTERS / f"{part}.safetensors")


if __name__ == "__main__":
    main()
