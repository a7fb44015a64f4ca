"""A real server around a rewriter with no model. As a script, it is `tgls serve` with that."""

import sys
import threading
import time
from contextlib import contextmanager

import httpx

import tgls
from tgls.cli.main import main
from tgls.results import Result, Rewrite
from tgls.serving.server import Server, bind
from tgls.serving.source import Source

VERBS = ["can", "should", "might"]
PATIENCE = 60


class FakeRewriter:
    """Swaps "do" for another verb. Each call waits for a permit while `permits` is set."""

    wording = "close"

    def __init__(self, version="v1", seconds_a_text=0.0):
        self.version, self.seconds_a_text = version, seconds_a_text
        self.calls, self.permits = [], None

    def rewrite(self, texts, n=1, *, protect=(), wording=None):
        self.calls.append(list(texts))
        if self.permits:
            assert self.permits.acquire(timeout=PATIENCE)
        time.sleep(self.seconds_a_text * len(texts))
        if "poison" in "".join(texts):
            raise ValueError(f"cannot read {texts}")
        return [self._result(text, n, protect) for text in texts]

    def _result(self, text, n, protect):
        if " do " not in text or "do" in protect:
            return Result(text, (), "no_safe_rewrite")
        texts = [text.replace(" do ", f" {verb} ") for verb in VERBS[:n]]
        return Result(text, tuple(Rewrite(text, -rank) for rank, text in enumerate(texts)))

    def pause(self):
        self.calls, self.permits = [], threading.Semaphore(0)

    def resume(self):
        permits, self.permits = self.permits, None
        if permits:
            permits.release()


def folder_source(rewriter):
    return Source("folder", lambda _: rewriter, None)


@contextmanager
def running(source, token=None):
    """Yields the server and a client of it."""
    with bind("127.0.0.1", 0) as listener:
        server = Server(source, listener, token)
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
    tgls.load = lambda *_, **__: FakeRewriter(seconds_a_text=0.003)
    sys.exit(main(["serve", "fake", *sys.argv[1:]]))
