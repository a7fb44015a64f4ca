"""What the models learn from: Eq. 4, Eq. 5 and the masking of Appendix A."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, linear

from tgls.config import MaxMarginParams
from tgls.models.causal import CausalModel
from tgls.models.encoder import Encoder
from tgls.models.packing import Tokens, pack_trees, to_device

MASK_RATE = 0.15


class Lesson(NamedTuple):
    """A prompt and its continuations, without their end token. In Eq. 5 the first is y+."""

    prompt: Tokens
    targets: Sequence[Tokens]
    is_last_resort: bool = False  # y+ need only beat the others, and is not itself learned


class TargetScores(NamedTuple):
    """One value for each target of each lesson, in order."""

    log_probability: Tensor
    summed_logits: Tensor
    length: Tensor


def make_lesson(lm: CausalModel, source: str, targets: Sequence[str], free: bool = False) -> Lesson:
    encoded, *rest = lm.encode([source, *targets])
    return Lesson(lm.prompt(encoded, free), rest)


def score_targets(lm: CausalModel, lessons: Sequence[Lesson], common: Tensor) -> TargetScores:
    """Runs each prompt once, and the output layer only where a target token is predicted.

    The softmax covers the `common` tokens and those of the batch.
    """
    families = [[[*lesson.prompt, *target] for target in lesson.targets] for lesson in lessons]
    packing = pack_trees(families, lm.device)
    targets = [[*target, lm.end] for lesson in lessons for target in lesson.targets]
    nodes = [n for path, t in zip(packing.paths, targets, strict=True) for n in path[-len(t) :]]
    owners = to_device([i for i, target in enumerate(targets) for _ in target], lm.device)
    tokens = to_device([token for target in targets for token in target], lm.device)

    used, rows = to_device(nodes, lm.device).unique(return_inverse=True)
    vocabulary, columns = torch.cat([tokens, common]).unique(return_inverse=True)
    hidden = lm.hidden(packing.ids, packing.positions, packing)[used]
    logits = (hidden @ lm.output_rows(vocabulary).T).float()
    chosen = logits[rows, columns[: len(tokens)]]

    def total(values: Tensor) -> Tensor:
        return values.new_zeros(len(targets)).index_add(0, owners, values)

    return TargetScores(
        total(chosen - logits.logsumexp(1)[rows]), total(chosen), total(torch.ones_like(chosen))
    )


def cross_entropy_loss(lm: CausalModel, common: Tensor, lessons: Sequence[Lesson]) -> Tensor:
    """Eq. 4, as a mean over the target tokens."""
    scores = score_targets(lm, lessons, common)
    return -scores.log_probability.sum() / scores.length.sum()


def hinge(positive: Tensor, negatives: Tensor, margin: float) -> Tensor:
    """Eq. 5 for one source: positive [], negatives [k].

    The printed signs would lower the positive's score; we follow the prose.
    """
    return (margin - positive + negatives).clamp(min=0).sum()


def max_margin_loss(
    lm: CausalModel, common: Tensor, params: MaxMarginParams, lessons: Sequence[Lesson]
) -> Tensor:
    """Eq. 5, plus Eq. 4 on the positive, each with its weight.

    A last resort gets no margin and no Eq. 4: it is to win only where all else is wrong.
    """
    scores = score_targets(lm, lessons, common)
    mean = scores.log_probability / scores.length
    f = mean if params.energy == "mean_log_probability" else getattr(scores, params.energy)
    sizes = [len(lesson.targets) for lesson in lessons]
    losses = [
        params.margin_weight * hinge(own[0], own[1:], 0.0)
        if lesson.is_last_resort
        else params.margin_weight * hinge(own[0], own[1:], params.margin)
        - params.cross_entropy_weight * own_mean[0]
        for lesson, own, own_mean in zip(lessons, f.split(sizes), mean.split(sizes), strict=True)
    ]
    return torch.stack(losses).mean()


def mask_tokens(
    tokens: Tokens, mask: int, vocabulary_size: int, rng: random.Random
) -> tuple[list[int], list[int]]:
    """Appendix A: the usual 80/10/10 masking, and then one more mask.

    Returns the changed tokens and the places to predict. <s> and </s> are left alone.
    """
    changed = list(tokens)
    inner = range(1, len(tokens) - 1)
    places = [at for at in inner if rng.random() < MASK_RATE]
    for at in places:
        options = [mask, rng.randrange(vocabulary_size), tokens[at]]
        changed[at] = rng.choices(options, [0.8, 0.1, 0.1])[0]
    if untouched := [at for at in inner if at not in places]:
        places.append(rng.choice(untouched))
        changed[places[-1]] = mask
    return changed, places


def masked_lm_loss(encoder: Encoder, rng: random.Random, sentences: Sequence[Tokens]) -> Tensor:
    mask, size = encoder.mask, encoder.tokenizer.get_vocab_size()
    changed, places = zip(*(mask_tokens(s, mask, size, rng) for s in sentences), strict=True)
    packing = encoder.pack(changed)
    at = [path[i] for path, own in zip(packing.paths, places, strict=True) for i in own]
    answers = [sentence[i] for sentence, own in zip(sentences, places, strict=True) for i in own]
    states = encoder.model.last_states(packing, to_device(at, encoder.device))
    logits = linear(encoder.model.before_output(states), *encoder.model.output_layer())
    return cross_entropy(logits.float(), to_device(answers, encoder.device))
