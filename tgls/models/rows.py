"""Lays sequences out as a transformer's inputs, with little padding and no prefix twice."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tgls.models.device import to_device
from tgls.models.tokenizer import Tokens

_Node = tuple[int | None, int, int]  # its parent's number, its position and its token


class Rows(NamedTuple):
    ids: Tensor  # [rows, width]
    positions: Tensor  # [rows, width]
    mask: Tensor  # [rows, 1, width, cached + width]: which tokens each one sees
    paths: Sequence[Sequence[int]]  # for each sequence, where its tokens are in the flattened rows


def side_by_side(sequences: Sequence[Tokens], device: torch.device) -> Rows:
    """For an encoder: a token sees all of its own sequence."""
    sizes = list(map(len, sequences))
    places, width = _share_rows(sizes), max(sizes)
    ids, positions, mask = _blank(max(places)[0] + 1, width, 0)
    for tokens, (row, first) in zip(sequences, places, strict=True):
        own = slice(first, first + len(tokens))
        ids[row, own], positions[row, own], mask[row, own, own] = tokens, range(len(tokens)), True
    starts = [row * width + first for row, first in places]
    paths = [range(at, at + n) for at, n in zip(starts, sizes, strict=True)]
    return _on_device(ids, positions, mask, paths, device)


def prefix_trees(
    families: Sequence[Sequence[Tokens]],
    device: torch.device,
    cached: Sequence[Sequence[int]] | None = None,
) -> Rows:
    """For a causal model: each family becomes a tree, and a token sees its ancestors.

    `cached` says how many of each sequence's first tokens are in its family's row of a cache.
    """
    firsts = cached or [[0] * len(family) for family in families]
    trees = list(map(_grow, families, firsts))
    sizes = [len(nodes) for nodes, _ in trees]
    places = [(row, 0) for row in range(len(trees))] if cached else _share_rows(sizes)
    ids, positions, mask = _blank(max(places)[0] + 1, width := max(sizes), max(map(max, firsts)))
    paths: list[Sequence[int]] = []
    for (nodes, own), (row, first) in zip(trees, places, strict=True):
        for at, (parent, position, token) in enumerate(nodes, first):
            ids[row, at], positions[row, at] = token, position
            if parent is None:
                mask[row, at, :position] = True
            else:
                mask[row, at] |= mask[row, first + parent]
        paths += [[row * width + first + node for node in path] for path in own]
    return _on_device(ids, positions, mask, paths, device)


def tree_size(family: Sequence[Tokens]) -> int:
    return len(_grow(family, [0] * len(family))[0])


def _grow(family: Sequence[Tokens], firsts: Sequence[int]) -> tuple[list[_Node], list[list[int]]]:
    """The nodes, parents first, and each sequence's path through them."""
    numbers: dict[_Node, int] = {}
    paths: list[list[int]] = [[] for _ in family]
    for tokens, first, path in zip(family, firsts, paths, strict=True):
        for position, token in enumerate(tokens[first:], first):
            node = (path[-1] if path else None, position, token)
            path.append(numbers.setdefault(node, len(numbers)))
    return list(numbers), paths


def _share_rows(sizes: Sequence[int]) -> list[tuple[int, int]]:
    """Each item's row and first column. A long one opens each row, and short ones fill it."""
    waiting = deque(sorted(range(len(sizes)), key=sizes.__getitem__))
    places, width = {}, max(sizes)
    row, used = -1, width
    while waiting:
        if used + sizes[waiting[0]] <= width:
            item = waiting.popleft()
        else:
            item, row, used = waiting.pop(), row + 1, 0
        places[item] = row, used
        used += sizes[item]
    return [places[item] for item in range(len(sizes))]


def _on_device(
    ids: np.ndarray,
    positions: np.ndarray,
    mask: np.ndarray,
    paths: Sequence[Sequence[int]],
    device: torch.device,
) -> Rows:
    seen = to_device(mask[:, None], device)
    return Rows(to_device(ids, device), to_device(positions, device), seen, paths)


def _blank(rows: int, width: int, cached: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Ids, positions and a mask for rows of padding, in which a token sees only itself."""
    ids, positions = np.zeros((2, rows, width), np.int64)
    return ids, positions, np.tile(np.eye(width, cached + width, cached, bool), (rows, 1, 1))
