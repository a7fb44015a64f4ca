"""Scores a sequence from where it leaves one that the model has read, instead of from its start."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import DynamicCache

from tgls.models.causal import FrozenCausalModel
from tgls.models.device import to_device
from tgls.models.rows import prefix_trees
from tgls.models.tokenizer import Tokens


class Trace(NamedTuple):
    """What a model made of a sequence. The last token is only predicted, so it has no memory."""

    tokens: Tokens = ()
    log_probabilities: Sequence[float] = ()  # of each token but the first
    memory: Tensor | None = None  # [tokens, layers, key and value, heads, head size]

    def reusable(self, tokens: Tokens) -> int:
        """How many of the first `tokens` need not be run, since they and the next are the same."""
        return max(0, shared_start(self.tokens, tokens[:-1]) - 1)


Family = tuple[Trace, Sequence[Tokens]]  # sequences, after the trace that they begin like


@torch.inference_mode()
def resume(
    model: FrozenCausalModel, families: Sequence[Family], *, remember: bool = False
) -> list[list[Trace]]:
    """A trace of each sequence. Only with `remember` does it have a memory to resume from."""
    return model.lm.batcher.map(partial(_resume, model, remember), families, _tokens_to_run)


def _tokens_to_run(family: Family) -> int:
    trace, sequences = family
    return sum(len(tokens) - trace.reusable(tokens) for tokens in sequences)


def _resume(
    model: FrozenCausalModel, remember: bool, families: Sequence[Family]
) -> list[list[Trace]]:
    cuts = [[trace.reusable(tokens) for tokens in own] for trace, own in families]
    trees = prefix_trees([[t[:-1] for t in own] for _, own in families], model.lm.device, cuts)
    cache = _cache([trace for trace, _ in families], max(map(max, cuts)))
    branches = [(trace, t, trace.reusable(t)) for trace, own in families for t in own]
    targets = [token for _, tokens, cut in branches for token in tokens[cut + 1 :]]
    values = iter(model.next_log_probabilities(trees, targets, cache))
    fresh = _last_memories(cache, trees.ids.shape[1]) if remember else None
    traces = []
    for (trace, tokens, cut), path in zip(branches, trees.paths, strict=True):
        memory = None if fresh is None else fresh[to_device(path, fresh.device)]
        if memory is not None and trace.memory is not None:
            memory = torch.cat([trace.memory[:cut], memory])
        found = [*trace.log_probabilities[:cut], *(next(values) for _ in path)]
        traces.append(Trace(tokens, found, memory))
    each = iter(traces)
    return [[next(each) for _ in own] for _, own in families]


def _cache(traces: Sequence[Trace], length: int) -> DynamicCache:
    """A row for each trace, with the keys and values of its first so many tokens."""
    if not length:
        return DynamicCache()
    nothing = next(trace.memory[:0] for trace in traces if trace.memory is not None)
    rows = [nothing if trace.memory is None else trace.memory[:length] for trace in traces]
    return DynamicCache(map(tuple, pad_sequence(rows).permute(2, 3, 1, 4, 0, 5)))


def _last_memories(cache: DynamicCache, width: int) -> Tensor:
    """Of the tokens that were just run, in the order of the flattened trees."""
    parts = [part[:, :, -width:] for layer in cache.layers for part in (layer.keys, layer.values)]
    return torch.stack(parts).unflatten(0, (-1, 2)).permute(2, 4, 0, 1, 3, 5).flatten(0, 1)


def shared_start(one: Tokens, other: Tokens) -> int:
    """How many tokens two sequences have in common before they part."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (ours, theirs) in pairs if ours != theirs), min(len(one), len(other)))
