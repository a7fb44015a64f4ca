"""Trains the generator's adapter on lessons, and the critic's on verdicts.

Both rehearse some of the starter's own examples, so that they keep what it knew.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import torch
from peft.helpers import disable_input_dtype_casting
from tokenizers import Tokenizer
from torch import Tensor

from tgls.config import (
    CriticParams,
    CrossEntropyParams,
    MaxMarginParams,
    Params,
    StudentParams,
    TrainParams,
)
from tgls.method.calibration import keep_as_strict
from tgls.method.lessons import Lesson, Taught
from tgls.method.losses import Labelled, Target, critic_loss, cross_entropy_loss, max_margin_loss
from tgls.models.critic import changed, encode_pair
from tgls.models.hiding import hide, hide_like
from tgls.models.pretrained import locate
from tgls.models.prompts import PARAPHRASE, RECAST, prompted
from tgls.models.starter import settings as starter
from tgls.models.starter.build import export
from tgls.models.starter.examples import Demonstration, Judgement, demonstrations, every, judgements
from tgls.models.starter.networks import Adapted, load_adapted
from tgls.models.tokenizer import read_tokenizer
from tgls.models.training import Run
from tgls.store.generators import ADAPTER, SERVING
from tgls.store.starter import attempts_of
from tgls.text.rewording import is_moved

LEAST_REHEARSED = 4  # batches, for the critic
CALIBRATED_ON = 512  # of the starter's examples

Row = TypeVar("Row")
Loss = Callable[[Adapted, Sequence[Any]], Tensor]


def train_generator(
    lessons: Sequence[Lesson],
    before: Path | None,
    out: Path,
    settings: CrossEntropyParams,
    params: Params,
    run: Run,
) -> list[float]:
    """Goes on from the generator `before`, or else from the start. Returns the losses."""
    base = locate(params.learner or starter.HUB_MODELS["generator"])
    adapter = None if params.learner else starter.adapter("generator")
    if before:
        adapter = before / ADAPTER
    elif params.student:
        adapter = out / ADAPTER
        _prime_student(params.student, adapter, settings, params.task, run)
    tokenizer, weight = read_tokenizer(base), settings.new_token_weight
    prompt = attempts_of(params.task)[params.wording][0].prompt
    rows = [encode_lesson(tokenizer, _prompt_for(one, prompt), one, weight) for one in lessons]
    if settings.rehearsal:  # The examples take a while to read.
        rehearsed = _sample(starters_examples(params.task), settings.rehearsal * len(rows), run)
        rows += [encode_target(tokenizer, example, weight) for example in rehearsed]
    loss: Loss = cross_entropy_loss
    if isinstance(settings, MaxMarginParams):
        loss = partial(max_margin_loss, settings)
    losses = train_adapter("generator", base, adapter, out / ADAPTER, rows, loss, settings, run)
    export("generator", base, out / ADAPTER, out / SERVING)
    return losses


def _prompt_for(lesson: Lesson, usual: str) -> str:
    """Moved clauses keep their own prompt, or both attempts would come to write the same beams."""
    return RECAST if usual == PARAPHRASE and is_moved(lesson.source, lesson.positive) else usual


def _prime_student(
    student: StudentParams, out: Path, settings: CrossEntropyParams, task: str, run: Run
) -> None:
    """Gives it an adapter like the starter's, by one pass over the starter's examples."""
    known, tokenizer = starters_examples(task), read_tokenizer(base := locate(student))
    examples = _sample(known, student.examples or len(known), run)
    rows = [encode_target(tokenizer, one, settings.new_token_weight) for one in examples]
    once = TrainParams(batch_size=settings.batch_size, learning_rate=student.learning_rate)
    own = replace(run, label=f"{run.label} student")
    train_adapter("generator", base, None, out, rows, cross_entropy_loss, once, own)


def starters_examples(task: str) -> list[Demonstration]:
    """Those that teach the task's prompts."""
    prompts = {attempt.prompt for own in attempts_of(task).values() for attempt in own}
    return [example for example in every(demonstrations) if example.prompt in prompts]


def train_critic(taught: Taught, out: Path, params: Params, run: Run) -> list[float]:
    """Teaches the starter's critic the user's verdicts. Returns the losses."""
    settings, base = params.train_critic, locate(starter.HUB_MODELS["critic"])
    verdicts = [
        Judgement(source, text, is_sound)
        for is_sound, pairs in ((True, taught.good), (False, taught.refused))
        for source, texts in pairs.items()
        for text in texts
    ]
    known = every(judgements)
    verdicts += rehearsed_judgements(verdicts, known, settings, run)
    tokenizer, adapter = read_tokenizer(base), out / ADAPTER
    rows = [encode_judgement(tokenizer, verdict) for verdict in verdicts]
    before = starter.adapter("critic")
    losses = train_adapter("critic", base, before, adapter, rows, critic_loss, settings, run)
    others = _sample(known, CALIBRATED_ON, replace(run, label="calibration"))
    rows = [encode_judgement(tokenizer, one) for one in others]
    keep_as_strict(_load("critic", base, run), before, adapter, rows, run.is_bf16)
    export("critic", base, adapter, out / SERVING)
    return losses


def rehearsed_judgements(
    verdicts: Sequence[Judgement], known: Sequence[Judgement], settings: CriticParams, run: Run
) -> list[Judgement]:
    """Several batches at least, and what balances verdicts that are mostly of one kind.

    Reviewers mostly mark what is wrong, from which the critic would learn to refuse everything.
    A user's own pairs are all good, and would teach it to pass too much.
    """
    if not settings.rehearsal:
        return []
    sound, faulty = ([one for one in known if one.is_sound is kind] for kind in (True, False))
    good = sum(verdict.is_sound for verdict in verdicts)
    bad = len(verdicts) - good
    count = max(settings.rehearsal * len(verdicts), LEAST_REHEARSED * settings.batch_size)
    return [
        *_sample(known, count, run),
        *_sample(sound, max(0, bad - good), run),
        *_sample(faulty, max(0, good * len(faulty) / len(sound) - bad), run),
    ]


def train_adapter(
    part: starter.Part,
    base: Path,
    before: Path | None,
    out: Path,
    rows: Sequence[Target] | Sequence[Labelled],
    loss: Loss,
    settings: TrainParams,
    run: Run,
    sorted_together: int = 8,
) -> list[float]:
    """Rows of like length, from among so many batches, share a batch. That saves padding."""
    model = _load(part, base, run)
    if before:
        model.load(before)
    size, pool = settings.batch_size, settings.batch_size * sorted_together
    shuffled: list[Any] = random.Random(run.seed).sample(rows, len(rows))
    pools = (
        sorted(shuffled[first : first + pool], key=lambda row: len(row.tokens))
        for first in range(0, len(rows), pool)
    )
    batches = [own[first : first + size] for own in pools for first in range(0, len(own), size)]
    one_at_a_time = settings.model_copy(update={"batch_size": 1})  # Each batch is one example.
    with disable_input_dtype_casting(model.network):  # Autocast does it, without a copy in fp32.
        losses = run.fit(model, batches, lambda own: loss(model, own[0]), one_at_a_time)
    model.save(out)
    return losses


def encode_lesson(tokenizer: Tokenizer, prompt: str, lesson: Lesson, weight: float) -> Target:
    """With stand-ins for its codes and quotations, as the generator will meet them."""
    source, originals = hide(tokenizer, lesson.source)
    positive, *negatives = (hide_like(t, originals) for t in (lesson.positive, *lesson.negatives))
    return encode_target(tokenizer, Demonstration(prompt, source, positive), weight)._replace(
        negatives=[tokenizer.encode(text).ids for text in negatives],
        is_last_resort=lesson.is_last_resort,
    )


def encode_target(tokenizer: Tokenizer, example: Demonstration, weight: float) -> Target:
    """Tokens that are not copied count `weight` times, or beam search would drift to the copy."""
    texts = prompted(example.prompt, example.source), example.target, example.rejected
    source, tokens, rejected = (tokenizer.encode(text.replace("’", "'")).ids for text in texts)
    weights = [weight if is_new else 1.0 for is_new in changed(source, tokens)[1]]
    pairs = enumerate(zip(tokens, rejected, strict=False)) if example.rejected else ()
    mistake = next(((place, wrong) for place, (right, wrong) in pairs if right != wrong), None)
    return Target(source, tokens, weights, mistake)


def encode_judgement(tokenizer: Tokenizer, example: Judgement) -> Labelled:
    return Labelled(*encode_pair(tokenizer, example.source, example.rewrite), example.is_sound)


def _load(part: starter.Part, base: Path, run: Run) -> Adapted:
    return load_adapted(part, base, torch.bfloat16 if run.is_bf16 else torch.float32, run.device)


def _sample(rows: Sequence[Row], count: float, run: Run) -> list[Row]:
    return random.Random(f"{run.seed}/{run.label}").sample(rows, min(round(count), len(rows)))
