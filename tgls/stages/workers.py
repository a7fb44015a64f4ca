"""Where shards are searched: in this process, in local Dask workers, or on a Dask cluster."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import torch

from tgls.config import Params
from tgls.errors import Unavailable, UserError
from tgls.method.searcher import Outcome, Search
from tgls.models.device import announce_device, leave_device
from tgls.plugins import look_in
from tgls.runtime.allocator import keep_freed_memory
from tgls.runtime.extras import require_extra
from tgls.runtime.files import digest
from tgls.stages.algorithm import STAGES
from tgls.stages.fingerprints import code_mark

SHARDS_IN_FLIGHT = 256
WAIT_SECONDS = 60  # for a scheduler and its first worker

_loaded: dict[str, Search] = {}  # In a worker: the one search whose models it holds.


@dataclass(frozen=True)
class Job:
    """A search that any process can set up, as `load(params=..., device=..., **files)`."""

    stage: str
    load: Callable[..., Search]
    params: Params
    files: Mapping[str, Path]

    def key(self) -> str:
        """Covers all that an outcome depends on, but its source."""
        settings = self.params.subset(STAGES[self.stage].settings)
        # The budget and the shard size say which sentences are searched, and not how.
        del settings[self.stage]["sentences"], settings[self.stage]["shard_size"]
        return digest([code_mark(self.stage, self.params), settings], self.files.values())

    def start(self, device: torch.device) -> Search:
        return self.load(params=self.params, device=device, **self.files)


def search_shards(
    job: Job, key: str, shards: Sequence[Sequence[str]], device: torch.device
) -> Iterator[list[Outcome]]:
    """Each shard's outcomes, in the order in which the shards are finished."""
    workers, scheduler = _worker_count(), os.environ.get("TGLS_SCHEDULER")
    if shards and (scheduler or workers > 1):
        leave_device()  # to a worker
        with _client(scheduler, min(workers, len(shards))) as client:
            yield from _gather(client, job, key, shards, None if scheduler else workers)
    elif shards:
        search = job.start(device)
        yield from (list(search(shard)) for shard in shards)


def _worker_count() -> int:
    text = os.environ.get("TGLS_WORKERS") or "1"
    if not text.isdecimal() or int(text) < 1:
        raise UserError(f'TGLS_WORKERS is "{text}".\nSet it to a whole number above 0.')
    return int(text)


@contextmanager
def _client(scheduler: str | None, workers: int) -> Iterator[Any]:
    require_extra("Search on workers", "distributed")
    from distributed import Client

    if scheduler:
        try:
            client = Client(scheduler, timeout=WAIT_SECONDS)
        except (OSError, ValueError) as error:
            raise Unavailable(
                f"The Dask scheduler at {scheduler} does not answer ({error}).\n"
                "Check its address and that it is running, then try again."
            ) from None
    else:
        client = Client(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            memory_limit=0,  # Or a worker gets only one core's share, and is killed.
            silence_logs=logging.CRITICAL,
        )
    with client:
        _require_worker(client)
        yield client


def _gather(
    client: Any, job: Job, key: str, shards: Sequence[Sequence[str]], local: int | None
) -> Iterator[list[Outcome]]:
    """Dask gives a dead worker's shards to the others, so a kill costs no more than time."""
    from distributed import KilledWorker

    threads = local and max(1, torch.get_num_threads() // local)
    futures = (
        client.submit(_work, job, key, Path.cwd(), threads, shard, pure=False) for shard in shards
    )
    try:
        waiting = set(islice(futures, SHARDS_IN_FLIGHT))
        while waiting:
            done = _next_done(client, waiting)
            waiting = waiting - done | set(islice(futures, len(done)))
            yield from (future.result() for future in done)
    except KilledWorker:
        raise Unavailable(
            "Each worker that took one shard has died, perhaps for lack of memory.\n"
            "Use fewer workers, or lower shard_size in params.yaml."
        ) from None
    except CancelledError:
        raise Unavailable(
            "The Dask scheduler has gone.\nStart it, and run the command again. Shards are kept."
        ) from None


def _next_done(client: Any, futures: set[Any]) -> set[Any]:
    """Waits for finished shards. It fails if no worker is left, where Dask would wait for ever."""
    from distributed import wait

    while True:
        with suppress(TimeoutError):
            return wait(futures, WAIT_SECONDS, return_when="FIRST_COMPLETED").done
        _require_worker(client)


def _require_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=WAIT_SECONDS)
    except OSError:  # A time-out is one too.
        raise Unavailable(
            "No Dask worker is at hand.\nStart one with `dask worker ADDRESS --nthreads 1`."
        ) from None


def _work(
    job: Job, key: str, workspace: Path, threads: int | None, shard: Sequence[str]
) -> list[Outcome]:
    """`threads` is set for local workers, which share this machine's cores."""
    from distributed import get_worker

    if key not in _loaded:
        _loaded.clear()
        keep_freed_memory()
        if workspace.is_dir():
            os.chdir(workspace)
            look_in(workspace)
        if job.key() != key:
            raise UserError(
                f"The worker {get_worker().address} has other files or another release of TGLS.\n"
                f"Give each worker this release, and the workspace at {workspace}."
            )
        if threads:
            torch.set_num_threads(threads)
        _loaded[key] = job.start(announce_device(f"The worker {get_worker().name}"))
    return list(_loaded[key](shard))
