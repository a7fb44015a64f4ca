"""What the generator and the critic learn from: Eq. 4, Eq. 5 and binary cross-entropy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence

from tgls.config import MaxMarginParams

if TYPE_CHECKING:
    from tgls.models.starter.networks import Adapted


class Target(NamedTuple):
    """A source and its rewrite, in tokens."""

    source: list[int]
    tokens: list[int]
    weights: list[float]
    mistake: tuple[int, int] | None = None  # where a rejected beam left them, and by which token
    negatives: Sequence[list[int]] = ()
    is_last_resort: bool = False


class Labelled(NamedTuple):
    """A judgement in tokens."""

    tokens: list[int]
    marks: list[int]
    is_sound: bool


def cross_entropy_loss(model: "Adapted", batch: Sequence[Target]) -> Tensor:
    """Eq. 4 as a weighted mean over tokens, plus each mistake's unlikelihood (Welleck, 2020)."""
    sources, tokens, weights = (_padded([row[i] for row in batch], model) for i in range(3))
    log_p = _log_probabilities(model, sources, tokens)
    loss = -(_chosen(log_p, tokens) * weights).sum()
    if mistakes := [(index, *row.mistake) for index, row in enumerate(batch) if row.mistake]:
        rows, places, wrong = map(list, zip(*mistakes, strict=True))
        chances = log_p[rows, places, wrong].exp().clamp(max=1 - 1e-4)
        loss -= weights.max() * torch.log1p(-chances).sum()
    return loss / weights.sum()


def hinge(positive: Tensor, negatives: Tensor, margin: float) -> Tensor:
    """Eq. 5 for one source: positive [], negatives [k].

    The printed signs would lower the positive's score; we follow the prose.
    """
    return (margin - positive + negatives).clamp(min=0).sum()


def margin_terms(
    scores: Tensor, likelihood: Tensor, is_last_resort: bool, params: MaxMarginParams
) -> Tensor:
    """One source's loss: Eq. 5 on `scores`, whose first is y+'s, and Eq. 4 on y+.

    Without Eq. 4 a margin can be met by making every candidate unlikely. A last resort gets no
    margin and no Eq. 4: it is to win only where all else is wrong.
    """
    if is_last_resort:
        return params.margin_weight * hinge(scores[0], scores[1:], 0)
    margin = hinge(scores[0], scores[1:], params.margin)
    return params.margin_weight * margin - params.cross_entropy_weight * likelihood


def max_margin_loss(params: MaxMarginParams, model: "Adapted", batch: Sequence[Target]) -> Tensor:
    """A candidate's score, the paper's negative energy, is its log-probability."""
    rows = [(row.source, own) for row in batch for own in (row.tokens, *row.negatives)]
    sources, tokens = (_padded(column, model) for column in zip(*rows, strict=True))
    chosen = _chosen(_log_probabilities(model, sources, tokens), tokens)
    losses = []
    for row, own in zip(batch, chosen.split([1 + len(r.negatives) for r in batch]), strict=True):
        weights = own.new_tensor(row.weights)
        likelihood = own[0, : len(weights)] @ weights / weights.sum()
        losses.append(margin_terms(own.sum(dim=1), likelihood, row.is_last_resort, params))
    return torch.stack(losses).mean()


def critic_logits(model: "Adapted", batch: Sequence[Labelled]) -> Tensor:
    from tgls.models.critic_export import CriticNetwork  # brings in ONNX

    tokens, marks = (_padded([row[i] for row in batch], model) for i in range(2))
    logits: Tensor = CriticNetwork(model.network)(tokens, marks)
    return logits


def critic_loss(model: "Adapted", batch: Sequence[Labelled]) -> Tensor:
    sound = critic_logits(model, batch)
    return binary_cross_entropy_with_logits(sound, sound.new_tensor([r.is_sound for r in batch]))


def _log_probabilities(model: "Adapted", sources: Tensor, tokens: Tensor) -> Tensor:
    """[batch, tokens, vocabulary]"""
    logits = model.network(
        input_ids=sources,
        attention_mask=sources != 0,
        decoder_input_ids=model.network.prepare_decoder_input_ids_from_labels(tokens),
        use_cache=False,
    ).logits
    return logits.log_softmax(dim=-1, dtype=torch.float32)


def _chosen(log_p: Tensor, tokens: Tensor) -> Tensor:
    """Each token's own log-probability, and 0 for padding."""
    return log_p.gather(-1, tokens[..., None])[..., 0] * (tokens != 0)


def _padded(rows: Sequence, model: "Adapted") -> Tensor:
    """Both models pad with token 0."""
    return pad_sequence(list(map(torch.tensor, rows)), batch_first=True).to(model.device)
