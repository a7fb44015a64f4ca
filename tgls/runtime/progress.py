"""Progress and time left, on stderr."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from time import perf_counter
from typing import Any

from tqdm import tqdm

SECONDS_BETWEEN_LINES = 30

_seconds: ContextVar[dict[str, float] | None] = ContextVar("seconds", default=None)


class _Log(tqdm):
    """Whole lines, without the carriage returns and repeats that suit a terminal."""

    _shown: float = -1

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        if msg is None and self.n != self._shown:
            self._shown = self.n
            print(self, file=sys.stderr, flush=True)
        return False

    def close(self) -> None:
        if not self.disable:
            self.display()
        self.disable = True


@contextmanager
def progress(label: str, total: int, unit: str, done: int = 0) -> Iterator[tqdm]:
    """A bar on a terminal; in a log, a line every half minute."""
    counts = "{desc}: {n_fmt}/{total_fmt} {unit}, {elapsed} spent, {remaining} left"
    seconds, start = _seconds.get(), perf_counter()
    meter: dict[str, Any] = {"desc": label, "total": total, "initial": done, "unit": unit}
    meter |= {"smoothing": 0, "disable": seconds is not None}
    if sys.stderr.isatty():
        bar = tqdm(**meter, mininterval=0.2, bar_format=counts + " {bar}")
    else:
        bar = _Log(**meter, mininterval=SECONDS_BETWEEN_LINES, miniters=1, bar_format=counts)
    with bar:
        yield bar
    if seconds is not None:
        seconds[label] += perf_counter() - start


def in_batches(label: str, texts: Sequence[str], size: int, unit: str) -> Iterator[Sequence[str]]:
    """Shows a bar, on which a batch counts once the next is asked for."""
    with progress(label, len(texts), unit) as bar:
        for first in range(0, len(texts), size):
            yield (batch := texts[first : first + size])
            bar.update(len(batch))


def note(line: str) -> None:
    """A line among the bars, and hidden when they are."""
    if _seconds.get() is None:
        print(line, file=sys.stderr, flush=True)


@contextmanager
def timing_bars() -> Iterator[dict[str, float]]:
    """Hides the bars, and yields the seconds that are spent under each label."""
    seconds: dict[str, float] = defaultdict(float)
    token = _seconds.set(seconds)
    try:
        yield seconds
    finally:
        _seconds.reset(token)
