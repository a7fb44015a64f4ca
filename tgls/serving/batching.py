"""One queue and one model thread, shared fairly among requests.

All the state here belongs to the event loop. Only the call of the model leaves it.
"""

import asyncio
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from tgls.config import Wording
from tgls.results import Result
from tgls.serving import limits
from tgls.serving.log import log_failure
from tgls.serving.metrics import Metrics
from tgls.serving.source import Model, Source

# A batch cannot be interrupted, so its size sets how long a short request waits behind a long one.
BATCH_TEXTS, BATCH_CHARACTERS = 32, 4000


class Full(Exception):
    """The queue has no room for the request."""


class Closed(Exception):
    """The server stopped before the request's turn."""


class Failed(Exception):
    """The model raised an error on the request's texts."""


class Answer(NamedTuple):
    results: list[Result]
    model: Model


@dataclass(eq=False)
class _Job:
    texts: Sequence[str]
    n: int
    protect: tuple[str, ...]
    wording: Wording | None
    answer: asyncio.Future[Answer]
    results: list[Result] = field(default_factory=list)
    model: Model | None = None  # fixed by its first batch, so that one version makes a whole reply


class RequestQueue:
    def __init__(self, source: Source, metrics: Metrics, thread: Executor) -> None:
        self._source, self._metrics, self._thread = source, metrics, thread
        self._jobs: dict[_Job, int] = {}  # in the order of their turns, with their characters
        self._places = 0
        self._is_closed = False
        self._worker: asyncio.Task[None] | None = None
        metrics.queued.set_function(lambda: self._places)

    @contextmanager
    def place(self) -> Iterator[None]:
        """Holds a place in the queue. Take it before reading the body, so that uploads count."""
        if self._places >= limits.MAX_QUEUED_REQUESTS:
            raise Full
        self._places += 1
        try:
            yield
        finally:
            self._places -= 1

    async def rewrite(
        self, texts: Sequence[str], n: int, protect: Sequence[str], wording: Wording | None = None
    ) -> Answer:
        """Queues the texts and awaits their results. Cancelling drops the work not yet begun."""
        characters = sum(map(len, texts))
        if self._is_closed:
            raise Closed
        if characters + sum(self._jobs.values()) > limits.MAX_QUEUED_CHARACTERS:
            raise Full
        if not texts:
            return Answer([], self._source.current)
        job = _Job(texts, n, tuple(protect), wording, asyncio.get_running_loop().create_future())
        self._jobs[job] = characters
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        try:
            return await job.answer
        finally:
            del self._jobs[job]

    def close(self) -> None:
        """Gives up on every request that is still waiting."""
        self._is_closed = True
        for job in self._waiting():
            job.answer.set_exception(Closed())

    def _waiting(self) -> list[_Job]:
        return [job for job in self._jobs if not job.answer.done()]

    async def _work(self) -> None:
        while waiting := self._waiting():
            current = self._source.current
            kinds = {
                job: (job.model or current, job.n, job.protect, job.wording) for job in waiting
            }
            batch = _fill([job for job in waiting if kinds[job] == kinds[waiting[0]]])
            await self._run(waiting[0].model or current, batch)
            for job in batch:
                if job in self._jobs:
                    self._jobs[job] = self._jobs.pop(job)  # to the back

    async def _run(self, model: Model, batch: dict[_Job, list[str]]) -> None:
        first, texts = next(iter(batch)), [text for own in batch.values() for text in own]
        self._metrics.batch_texts.observe(len(texts))
        call = partial(
            model.rewriter.rewrite, texts, first.n, protect=first.protect, wording=first.wording
        )
        try:
            results = await asyncio.get_running_loop().run_in_executor(self._thread, call)
        except Exception as error:
            if len(batch) > 1:  # Each tries alone, so that a text fails only its own request.
                for job, own in batch.items():
                    if not job.answer.done():
                        await self._run(model, {job: own})
            else:
                log_failure("The model failed on a request", error)
                if not first.answer.done():
                    first.answer.set_exception(Failed())
            return
        for job, own in batch.items():
            job.model = model
            job.results += results[: len(own)]
            results = results[len(own) :]
            if len(job.results) == len(job.texts) and not job.answer.done():
                job.answer.set_result(Answer(job.results, model))


def _fill(jobs: Sequence[_Job]) -> dict[_Job, list[str]]:
    """The jobs' next texts, until the batch is full. A single text may exceed its size."""
    batch: dict[_Job, list[str]] = {}
    count = characters = 0
    for job in jobs:
        for text in job.texts[len(job.results) :]:
            count, characters = count + 1, characters + len(text)
            if batch and (count > BATCH_TEXTS or characters > BATCH_CHARACTERS):
                return batch
            batch.setdefault(job, []).append(text)
    return batch
