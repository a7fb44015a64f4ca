"""One queue and one model thread, shared fairly among requests.

The queue belongs to the event loop. Only the model's thread works on a request's texts.
"""

import asyncio
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from tgls.rewriter import Rewriting, next_turn
from tgls.runtime.allocator import return_freed_memory
from tgls.runtime.environment import cores
from tgls.serving import limits
from tgls.serving.log import log_failure
from tgls.serving.metrics import Metrics
from tgls.serving.refusals import FAILED, refusal
from tgls.serving.source import Model, Source
from tgls.settings import Wording
from tgls.store.manifest import NOT_FREE

# A batch cannot be interrupted, so its size sets how long a short request waits behind a long one.
# With fewer, one core would get all the long sentences, and the others would wait for it.
SENTENCES_A_CORE = 32
_NOT_FREE = NOT_FREE.replace("\n", " ")


class Answer(NamedTuple):
    texts: Sequence[Rewriting]  # each has its result
    model: Model


@dataclass(eq=False)
class _Job:
    texts: Sequence[Rewriting]
    n: int
    protect: tuple[str, ...]
    wording: Wording | None
    answer: asyncio.Future[Answer]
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
            raise refusal(429)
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
            raise refusal(503)
        if not self._source.current.writes_in(wording):
            raise refusal(422, _NOT_FREE)
        if characters + sum(self._jobs.values()) > limits.MAX_QUEUED_CHARACTERS:
            raise refusal(429)
        if not texts:
            return Answer([], self._source.current)
        answer = asyncio.get_running_loop().create_future()
        job = _Job(list(map(Rewriting, texts)), n, tuple(protect), wording, answer)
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
            job.answer.set_exception(refusal(503))

    def _waiting(self) -> list[_Job]:
        return [job for job in self._jobs if not job.answer.done()]

    async def _work(self) -> None:
        while waiting := self._waiting():
            current = self._source.current
            kinds = {
                job: (job.model or current, job.n, job.protect, job.wording) for job in waiting
            }
            first, model = waiting[0], waiting[0].model or current
            if model.writes_in(first.wording):
                await self._run(model, [job for job in waiting if kinds[job] == kinds[first]])
            else:  # The alias has moved since it came.
                first.answer.set_exception(refusal(422, _NOT_FREE))

    async def _run(self, model: Model, jobs: Sequence[_Job]) -> None:
        """One turn, for as many of the first jobs as a batch has room for."""
        turn: dict[Rewriting, _Job] = {}
        try:
            loop = asyncio.get_running_loop()
            await loop.run_in_executor(self._thread, _advance, model, jobs, turn)
        except Exception as error:
            await self._fail(model, list(dict.fromkeys(turn.values() or jobs)), error)
            return
        self._metrics.batch_texts.observe(len(turn))
        for job in dict.fromkeys(turn.values() or jobs):
            if not job.answer.done():
                job.model = model
                self._jobs[job] = self._jobs.pop(job)  # to the back
                if all(text.result for text in job.texts):
                    job.answer.set_result(Answer(job.texts, model))

    async def _fail(self, model: Model, jobs: Sequence[_Job], error: Exception) -> None:
        """Each job of a batch tries alone, so that a text fails only its own request."""
        if len(jobs) == 1:
            log_failure("The model failed on a request", error)
            if not jobs[0].answer.done():
                jobs[0].answer.set_exception(refusal(500, FAILED))
        for job in jobs:
            if not job.answer.done():
                await self._run(model, [job])


def _advance(model: Model, jobs: Sequence[_Job], turn: dict[Rewriting, _Job]) -> None:
    """Puts into `turn` the texts that have one, so that they are known even if it fails."""
    first, left = jobs[0], {text: job for job in jobs for text in job.texts if not text.result}
    size = SENTENCES_A_CORE * cores()
    turn |= {text: left[text] for text in next_turn(left, size)}
    model.rewriter.advance(list(turn), size, first.n, first.protect, first.wording)
    return_freed_memory()
