"""Whether stage 2 earns its cost, for a trained workspace of free wording.

    python benchmarks/stage_two.py WORKSPACE SOURCES.txt OUT

Writes each generator's first beam, with no guard, ranking or judge, to a file under OUT, for an
independent judge to score. `control` is the cross-entropy generator, trained further on its own
lessons with as many tokens as the rounds had, at their learning rate.
"""

import argparse
import random
from contextlib import chdir
from pathlib import Path

from tgls.config import Params, load_params
from tgls.models.causal import CausalModel, FrozenCausalModel
from tgls.models.device import find_device
from tgls.models.generator import FreeGenerator, WithStandIns
from tgls.models.language_losses import Lesson, make_lesson
from tgls.runtime.allocator import keep_freed_memory
from tgls.stages.lessons import verdict_lessons
from tgls.stages.train_ce import train_ce
from tgls.store.layout import CANDIDATES, GENERATORS, MINED, REFERENCES
from tgls.store.outcomes import read_outcomes, write_outcomes
from tgls.store.prepared import write_pairs
from tgls.text.sentences import sentences_of


def tokens(lesson: Lesson) -> int:
    return len(lesson.prompt) + sum(map(len, lesson.targets))


def train_control(params: Params, out: Path) -> None:
    lm, negatives = CausalModel(GENERATORS / "ce", find_device()), params.train_mm.negatives
    budget = params.train_mm.epochs * sum(
        tokens(lesson)
        for name in params.rounds
        for lesson in verdict_lessons(lm, read_outcomes(CANDIDATES / f"{name}.jsonl"), negatives)
    )
    outcomes, chosen = [o for o in read_outcomes(REFERENCES) if o["positives"]], []
    for outcome in random.Random(0).sample(outcomes, len(outcomes)):
        if budget > 0:
            budget -= tokens(make_lesson(lm, outcome["source"], outcome["positives"], free=True))
            chosen.append(outcome)
    write_outcomes(out / "references.jsonl", chosen)
    write_pairs(out / "pairs.jsonl", [])
    schedule = params.train_mm.model_dump(include={"batch_size", "learning_rate"})
    settings = params.train_ce.model_copy(update=schedule | {"epochs": 1, "relatives": 0})
    train_ce(
        references=out / "references.jsonl",
        mined=MINED,
        pairs=out / "pairs.jsonl",
        base=GENERATORS / "ce",
        out=out / "control",
        checkpoints=out / "checkpoints",
        params=params.model_copy(update={"train_ce": settings}),
        device=find_device(),
    )


def first_beams(generator: Path, sources: list[str], params: Params) -> list[str]:
    decoding, precision = params.decoding, params.precision.inference
    model = FrozenCausalModel(generator, find_device(), precision, decoding.vocabulary)
    sentences = [sentence for source in sources for sentence in sentences_of(source)]
    found = WithStandIns(FreeGenerator(model, decoding.beams)).drafts(sentences)
    first = {s: own[0].text if own else s for s, own in zip(sentences, found, strict=True)}
    return [" ".join(first[sentence] for sentence in sentences_of(source)) for source in sources]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("workspace", "sources", "out"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    keep_freed_memory()
    sources, out = args.sources.read_text(encoding="utf-8").splitlines(), args.out.resolve()
    with chdir(args.workspace):
        params = load_params(Path("params.yaml"))
        train_control(params, out)
        for generator in (out / "control", GENERATORS / ["ce", *params.rounds][-1]):
            lines = first_beams(generator, sources, params)
            (out / f"{generator.name}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
