"""What a causal and a masked language model learn from (Appendix A)."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from tgls.models.causal import CausalModel
from tgls.models.device import to_device
from tgls.models.encoder import Encoder
from tgls.models.rows import prefix_trees
from tgls.models.tokenizer import Tokens

MASK_RATE = 0.15


class Continuations(NamedTuple):
    """A prompt and its continuations, without their end token."""

    prompt: Tokens
    targets: Sequence[Tokens]


class TargetScores(NamedTuple):
    """One value for each target of each row, in order."""

    log_probability: Tensor
    summed_logits: Tensor
    length: Tensor


def score_targets(lm: CausalModel, rows: Sequence[Continuations], common: Tensor) -> TargetScores:
    """Runs each prompt once, and the output layer only where a target token is predicted.

    The softmax covers the `common` tokens and those of the batch.
    """
    families = [[[*row.prompt, *target] for target in row.targets] for row in rows]
    trees = prefix_trees(families, lm.device)
    targets = [[*target, lm.end] for row in rows for target in row.targets]
    nodes = [n for path, t in zip(trees.paths, targets, strict=True) for n in path[-len(t) :]]
    owners = to_device([i for i, target in enumerate(targets) for _ in target], lm.device)
    tokens = to_device([token for target in targets for token in target], lm.device)

    used, places = to_device(nodes, lm.device).unique(return_inverse=True)
    vocabulary, columns = torch.cat([tokens, common]).unique(return_inverse=True)
    hidden = lm.hidden(trees)[used]
    logits = (hidden @ lm.output_rows(vocabulary).T).float()
    chosen = logits[places, columns[: len(tokens)]]

    def total(values: Tensor) -> Tensor:
        return values.new_zeros(len(targets)).index_add(0, owners, values)

    return TargetScores(
        total(chosen - logits.logsumexp(1)[places]), total(chosen), total(torch.ones_like(chosen))
    )


def cross_entropy_loss(lm: CausalModel, common: Tensor, rows: Sequence[Continuations]) -> Tensor:
    """Eq. 4, as a mean over the target tokens."""
    scores = score_targets(lm, rows, common)
    return -scores.log_probability.sum() / scores.length.sum()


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
    answers = [sentence[i] for sentence, own in zip(sentences, places, strict=True) for i in own]
    logits = encoder.module.lm_head(encoder.last_states(changed, places))
    return cross_entropy(logits.float(), to_device(answers, encoder.device))
