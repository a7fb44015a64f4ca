"""The geometry of the report's charts, in the coordinates of their SVG."""

import math
from collections.abc import Sequence
from typing import NamedTuple

LEFT, RIGHT, TOP, BOTTOM = 44, 310, 10, 140  # the plot's edges within a box of 320 by 164


class Curve(NamedTuple):
    points: str
    ticks: list[tuple[float, str]]  # each grid line's height and label
    first_step: int
    last_step: int


def loss_curve(losses: Sequence[tuple[int, float]]) -> Curve | None:
    """Lays out a chart of the losses. None if too few are finite to draw a line."""
    losses = [(step, loss) for step, loss in losses if math.isfinite(loss)]
    if len(losses) < 2:
        return None
    first, last = losses[0][0], losses[-1][0]
    ticks = _round_ticks(min(loss for _, loss in losses), max(loss for _, loss in losses))

    def height(loss: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (loss - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    points = " ".join(
        f"{LEFT + (RIGHT - LEFT) * (step - first) / (last - first):.1f},{height(loss)}"
        for step, loss in losses
    )
    return Curve(points, [(height(tick), f"{tick:g}") for tick in ticks], first, last)


def _round_ticks(low: float, high: float) -> list[float]:
    """A few multiples of 1, 2 or 5 times a power of ten, which enclose both values."""
    least = (high - low or 1.0) / 4
    power = 10.0 ** math.floor(math.log10(least))
    gap = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    start = math.floor(low / gap)
    return [index * gap for index in range(start, max(start + 1, math.ceil(high / gap)) + 1)]
