"""Search, training and decoding on the GPU, beside the same work on this machine's CPU.

    python benchmarks/gpu_speed.py [--count N]

The models and settings are the `paper` profile's. The CPU gets a sixteenth of the sentences.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from time import perf_counter

import torch

from tgls.config import Params
from tgls.corpus.lines import read_lines
from tgls.method.lessons import Lesson
from tgls.models.causal import CausalModel
from tgls.models.device import announce_device, fastest_precision
from tgls.models.language_losses import cross_entropy_loss
from tgls.models.pretrained import locate
from tgls.models.training import Run
from tgls.paper.causal import LoadedGenerator
from tgls.paper.learning import encode_lesson
from tgls.profiles import load_profile
from tgls.stages.search import untrained_search

QUESTIONS = Path(__file__).parent.parent / "examples" / "support.txt"
CPU_SHARE = 16
Work = Callable[[Sequence[str]], object]


def works(params: Params, device: torch.device) -> Iterator[tuple[str, Work]]:
    """Each one ends by reading its result, so it waits for the GPU."""
    yield "search", untrained_search(params, device)

    lm = CausalModel(locate(params.models.causal), device)
    loss = partial(cross_entropy_loss, lm, lm.commonest(params.models.vocabulary))
    settings = params.train_ce.model_copy(update={"epochs": 1})
    train = partial(Run("training", None, params.precision.training, 0, device).fit, lm)

    def learn_to_copy(texts: Sequence[str]) -> list[float]:
        return train([encode_lesson(lm, Lesson(text, text)) for text in texts], loss, settings)

    yield "training", learn_to_copy

    generator = LoadedGenerator(locate(params.models.causal), device, params.precision.inference)
    yield "decoding", lambda texts: generator.drafts(texts, "close", params.paper.beams)


def rates(params: Params, device: torch.device, count: int) -> dict[str, float]:
    """Sentences a second, in the device's best precision."""
    precision = params.precision.model_copy(update=fastest_precision(str(device)))
    first, *texts = islice(cycle(read_lines(QUESTIONS)), count + 1)
    found = {}
    for name, work in works(params.model_copy(update={"precision": precision}), device):
        work([first])
        start = perf_counter()
        work(texts)
        found[name] = count / (perf_counter() - start)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=256)
    count, params = parser.parse_args().count, load_profile("paper")
    if (gpu := announce_device("The benchmark")).type != "cuda":
        parser.error("This machine has no GPU.")
    there = rates(params, gpu, count)
    here = rates(params, torch.device("cpu"), max(1, count // CPU_SHARE))
    print(f"{'sentences a second':20}{'GPU':>9}{'CPU':>9}{'ratio':>8}")
    for name, rate in there.items():
        print(f"{name:20}{rate:9.1f}{here[name]:9.1f}{rate / here[name]:8.1f}")


if __name__ == "__main__":
    main()
