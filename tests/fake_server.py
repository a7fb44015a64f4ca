"""A real server around a rewriter with no model. As a script, it is `tgls serve` with that."""

import sys
import threading
import time
from contextlib import contextmanager

import httpx

import tgls
from tgls.cli.main import main
from tgls.guards import permitted
from tgls.profiles import load_profile
from tgls.results import Result, Rewrite
from tgls.rewriter import Rewriter
from tgls.serving.server import Server, bind
from tgls.serving.source import Source
from tgls.tasks.recipe import Recipe
from tgls.text.feedback import Feedback

GUARDS = load_profile("cpu").guards
VERBS = ["can", "should", "might"]
PATIENCE = 60


class FakeRewriter(Rewriter):
    """Swaps "do" for another verb. Each batch waits for a permit while `permits` is set."""

    generator = None

    def __init__(self, version="v1", seconds_a_sentence=0.0, wording="close"):
        self.version, self.wording, self.seconds_a_sentence = version, wording, seconds_a_sentence
        self.recipe, self._writers = Recipe(GUARDS), {"close": self, wording: self}
        self.calls, self.permits, self._bans = [], None, {}
        self.heed(Feedback())

    def write(self, sources, n, guards):
        self.calls.append(list(sources))
        if self.permits:
            assert self.permits.acquire(timeout=PATIENCE)
        time.sleep(self.seconds_a_sentence * len(sources))
        if "poison" in "".join(sources):
            raise ValueError(f"cannot read {sources}")
        guards = [guard for guard in guards if guard.name in ("terms", "feedback")]
        return [self._result(source, n, guards) for source in sources]

    def _result(self, source, n, guards):
        texts = [source.replace(" do ", f" {verb} ").replace("order", "buy") for verb in VERBS]
        kept = permitted(guards, source, texts, n) if " do " in source else []
        rewrites = tuple(Rewrite(text, -rank) for rank, text in enumerate(kept))
        return Result(source, rewrites, None if kept else "no_safe_rewrite")

    def pause(self):
        self.calls, self.permits = [], threading.Semaphore(0)

    def resume(self):
        permits, self.permits = self.permits, None
        if permits:
            permits.release()


def folder_source(rewriter):
    return Source("folder", lambda _: rewriter, None)


@contextmanager
def running(source, token=None, deadline=None):
    """Yields the server and a client of it."""
    with bind("127.0.0.1", 0) as listener:
        server = Server(source, listener, token, deadline)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            until(lambda: server.started)
            options = {"timeout": PATIENCE, "trust_env": False, "verify": False}  # Loads no CAs.
            with httpx.Client(base_url=server.url, **options) as client:
                yield server, client
        finally:
            source.current.rewriter.resume()
            server.should_exit = True
            thread.join()
            server.join()


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


if __name__ == "__main__":
    tgls.load = lambda *_, **__: FakeRewriter(seconds_a_sentence=0.003)
    sys.exit(main(["serve", "fake", *sys.argv[1:]]))
