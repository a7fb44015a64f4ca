"""Scores a sequence from where it leaves one that the model has read, instead of from its start."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tgls.models.causal import FrozenCausalModel
from tgls.models.packing import (
    ROW_STEP,
    Packing,
    Preamble,
    Tokens,
    pack_trees,
    round_up,
    shared_start,
    to_device,
)


class Trace(NamedTuple):
    """What a model made of a sequence. The last token is only predicted, so it has no memory."""

    tokens: Tokens = ()
    log_probabilities: Sequence[float] = ()  # of each token but the first
    memory: Sequence[Tensor] = ()  # for each layer: [key and value, tokens, heads, head size]

    def reusable(self, tokens: Tokens) -> int:
        """How many of the first `tokens` need not be run, since they and the next are the same."""
        return max(0, shared_start(self.tokens, tokens[:-1]) - 1)


Family = tuple[Trace, Sequence[Tokens]]  # sequences, after the trace that they begin like


@torch.inference_mode()
def resume(
    model: FrozenCausalModel, families: Sequence[Family], *, remember: bool = False
) -> list[list[Trace]]:
    """A trace of each sequence. Only with `remember` does it have a memory to resume from."""
    return model.batcher.map(partial(_resume, model, remember), families, _tokens_to_run)


def _tokens_to_run(family: Family) -> int:
    trace, sequences = family
    return sum(len(tokens) - trace.reusable(tokens) for tokens in sequences)


class _Branch(NamedTuple):
    """A sequence as it lies in a packing."""

    trace: Trace
    tokens: Tokens
    reused: Sequence[int]
    fresh: Sequence[int]
    remembered_at: int  # where its trace begins, among those of the batch


def _resume(
    model: FrozenCausalModel, remember: bool, families: Sequence[Family]
) -> list[list[Trace]]:
    device = model.lm.device
    packing = pack_trees([[tokens[:-1] for tokens in own] for _, own in families], device)
    branches, paths, remembered = [], iter(packing.paths), 0
    for trace, own in families:
        for tokens in own:
            path, cut = next(paths), trace.reusable(tokens)
            branches.append(_Branch(trace, tokens, path[:cut], path[cut:], remembered))
        remembered += len(trace.log_probabilities)

    fresh = sorted({node for branch in branches for node in branch.fresh})
    run = to_device([*fresh, *[0] * (round_up(len(fresh), ROW_STEP) - len(fresh))], device)
    rows = np.zeros(len(packing.ids), dtype=np.int64)
    for branch in branches:
        rows[branch.reused] = len(run) + branch.remembered_at + np.arange(len(branch.reused))
    rows[fresh] = np.arange(len(fresh))
    memories = [trace.memory for trace, _ in families if trace.memory]
    attender = _Resumer(packing, run, to_device(rows, device), memories, [] if remember else None)
    hidden = model.lm.hidden(packing.ids[run], packing.positions[run], attender)

    nodes = to_device(rows[[node for branch in branches for node in branch.fresh]], device)
    targets = to_device([t for b in branches for t in b.tokens[len(b.reused) + 1 :]], device)
    values = iter(model.next_log_probabilities(hidden, nodes, targets).tolist())
    traces = (
        Trace(
            tokens,
            [*trace.log_probabilities[: len(reused)], *(next(values) for _ in own)],
            attender.memory_of([*reused, *own]),
        )
        for trace, tokens, reused, own, _ in branches
    )
    return [[next(traces) for _ in own] for _, own in families]


class _Resumer(NamedTuple):
    """Attention over whole trees, of which the other layers see only the tokens in `run`."""

    packing: Packing
    run: Tensor
    rows: Tensor  # each token's place, among those that are run and then those remembered
    memories: Sequence[Sequence[Tensor]]
    seen: list[Tensor] | None

    def attend(
        self, layer: int, query: Tensor, key: Tensor, value: Tensor, preamble: Preamble | None
    ) -> Tensor:
        parts = [torch.stack([key, value]), *(memory[layer] for memory in self.memories)]
        whole = torch.cat(parts, dim=1).index_select(1, self.rows)
        if self.seen is not None:
            self.seen.append(whole)
        # A remembered token's output is thrown away, so any query will do for it.
        queries = query.index_select(0, self.rows.clamp(max=len(query) - 1))
        mixed = self.packing.attend(layer, queries, whole[0], whole[1], preamble)
        return mixed.index_select(0, self.run)

    def memory_of(self, path: Sequence[int]) -> list[Tensor]:
        if self.seen is None:
            return []
        nodes = to_device(path, self.run.device)
        return [layer.index_select(1, nodes) for layer in self.seen]
