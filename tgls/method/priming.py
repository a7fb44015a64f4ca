"""Trains the starter's adapters, one round of examples at a time. starter/dvc.yaml runs it."""

import argparse
import random
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import Field

from tgls.config import TrainParams
from tgls.method.learning import Loss, encode_judgement, encode_target, train_adapter
from tgls.method.losses import critic_loss, cross_entropy_loss
from tgls.models.device import find_device
from tgls.models.pretrained import locate
from tgls.models.starter.examples import EXAMPLES, demonstrations, judgements
from tgls.models.starter.settings import HUB_MODELS, Part, adapter
from tgls.models.tokenizer import read_tokenizer
from tgls.models.training import Run
from tgls.runtime.files import digest
from tgls.settings import Positive, Section, Weight

Row = TypeVar("Row")


class Round(Section):
    """One pass over some examples."""

    examples: dict[str, Positive | None]  # how many to draw from each folder; None takes all
    batch_size: Positive
    learning_rate: float
    sorted_together: Positive = 8  # batches. Rows of like length share one, which saves padding.
    # For each of the generator's prompts, the weight of the tokens that are not copied.
    new_tokens: dict[str, Weight] = Field(default_factory=dict)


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
    tokenizer = read_tokenizer(base := locate(HUB_MODELS[part]))
    rows: list[Any]
    if part == "generator":
        shown = _drawn(demonstrations, settings.examples)
        rows = [encode_target(tokenizer, one, settings.new_tokens[one.prompt]) for one in shown]
    else:
        rows = [encode_judgement(tokenizer, one) for one in _drawn(judgements, settings.examples)]
    loss: Loss = cross_entropy_loss if part == "generator" else critic_loss
    key = digest([settings.model_dump(), precision, rows], [before] if before else [])
    run = Run(f"{part} {name}", out.parent / "checkpoints" / key, precision, 0, find_device())
    schedule = TrainParams(batch_size=settings.batch_size, learning_rate=settings.learning_rate)
    train_adapter(part, base, before, out, rows, loss, schedule, run, settings.sorted_together)


def main() -> None:
    """A round that is done is restored from its last checkpoint."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=list(HUB_MODELS))
    part, params = parser.parse_args().part, yaml.safe_load(Path("params.yaml").read_bytes())
    last = None
    for name, settings in params[part].items():
        before, last = last, Path("rounds", f"{part}-{name}.safetensors")
        train_round(part, name, Round(**settings), params["precision"], before, last)
    assert last, f"params.yaml names no round for the {part}"
    shutil.copyfile(last, adapter(part))


if __name__ == "__main__":
    main()
