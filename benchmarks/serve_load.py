"""`tgls serve` under many clients, then a flood, then SIGTERM. Exits 1 if a promise is broken.

python benchmarks/serve_load.py MODEL [--clients N] [--seconds S]
"""

import argparse
import itertools
import json
import os
import random
import re
import select
import signal
import statistics
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from tgls.serving import limits

QUESTIONS = Path(__file__).parent.parent / "examples" / "unseen.txt"
CODE = re.compile(r"KX-\d+")
SAMPLES = 12  # of memory
MEMORY_GROWTH = 100  # MB, from the first quarter's peak to the last quarter's trough
PATIENCE = 120  # seconds, after which a reply counts as lost


@dataclass
class Trial:
    """Each phase's outcomes are counted by status, or as `lost` or `crossed`."""

    load: Counter[str] = field(default_factory=Counter)
    flood: Counter[str] = field(default_factory=Counter)
    drain: Counter[str] = field(default_factory=Counter)
    waits: list[float] = field(default_factory=list)
    megabytes: list[int] = field(default_factory=list)
    figures: dict[str, float] = field(default_factory=dict)
    exit_code: int | None = None

    def faults(self) -> list[str]:
        early, late = self.megabytes[: SAMPLES // 4], self.megabytes[-SAMPLES // 4 :]
        promises = {
            "memory stays flat": not late or min(late) <= max(early) + MEMORY_GROWTH,
            "every request under load gets its own reply": set(self.load) == {"200"},
            "a flood is refused with 429 and Retry-After": set(self.flood) == {"429"},
            "the drain answers every request in hand": set(self.drain) <= {"200", "503"},
            "the drain finishes work": "200" in self.drain,
            "SIGTERM ends the server with 0": self.exit_code == 0,
        }
        return [promise for promise, is_kept in promises.items() if not is_kept]


class Texts:
    """Each text holds a code of its own. The guards keep codes, so a crossed rewrite shows."""

    def __init__(self) -> None:
        self._questions = QUESTIONS.read_text(encoding="utf-8").splitlines()
        self._numbers = itertools.count(1000)

    def take(self, count: int) -> list[str]:
        return [
            f"{self._questions[number % len(self._questions)].rstrip('?.')} for KX-{number}?"
            for number in (next(self._numbers) for _ in range(count))
        ]


def connect(address: str) -> HTTPConnection:
    return HTTPConnection(address, timeout=PATIENCE)


def send(connection: HTTPConnection, texts: Sequence[str], n: int = 1) -> HTTPConnection:
    body = json.dumps({"texts": texts, "n": n}).encode()
    connection.request("POST", "/rewrite", body, {"Content-Type": "application/json"})
    return connection


def outcome(connection: HTTPConnection, texts: Sequence[str], n: int = 1) -> str:
    try:
        response = connection.getresponse()
        reply = json.load(response)
    except (OSError, HTTPException):
        connection.close()
        return "lost"
    if response.status != 200:
        return f"{response.status}{'' if response.getheader('Retry-After') else ' for good'}"
    results = reply["results"]
    is_own = [result["source"] for result in results] == list(texts) and all(
        len(result["rewrites"]) <= n
        and all(CODE.findall(r["text"]) == CODE.findall(text) for r in result["rewrites"])
        for text, result in zip(texts, results, strict=True)
    )
    return "200" if is_own else "crossed"


def metrics(address: str) -> dict[str, float]:
    with closing(connect(address)) as connection:
        connection.request("GET", "/metrics")
        lines = connection.getresponse().read().decode().splitlines()
    samples = (line.rpartition(" ") for line in lines if not line.startswith("#"))
    return {name: float(value) for name, _, value in samples}


def load(trial: Trial, address: str, texts: Texts, clients: int, seconds: float) -> None:
    stop, start = threading.Event(), time.perf_counter()

    def client(seed: int) -> Counter[str]:
        draw, outcomes = random.Random(seed), Counter[str]()
        with closing(connect(address)) as connection:
            while not (outcomes and stop.is_set()):
                own, n = texts.take(draw.choice([1, 1, 1, 3])), draw.choice([1, 1, 3])
                sent = time.perf_counter()
                outcomes[outcome(send(connection, own, n), own, n)] += 1
                trial.waits.append(time.perf_counter() - sent)
        return outcomes

    with ThreadPoolExecutor(clients) as pool:
        counts = pool.map(client, range(clients))
        try:
            for _ in range(SAMPLES):
                time.sleep(seconds / SAMPLES)
                if memory := metrics(address).get("process_resident_memory_bytes"):  # Linux only
                    trial.megabytes.append(round(memory / 1e6))
        finally:
            stop.set()
        trial.load = sum(counts, Counter())
    found = metrics(address)
    done = found["tgls_batch_texts_sum"]
    trial.figures["texts a second"] = done / (time.perf_counter() - start)
    trial.figures["texts a batch"] = done / found["tgls_batch_texts_count"]


def flood(trial: Trial, address: str, texts: Texts) -> None:
    """Large requests, of which the queue holds a few. Their clients then leave."""
    large = texts.take(limits.MAX_TEXTS)
    while sum(map(len, large)) > limits.MAX_CHARACTERS:
        large.pop()
    room = limits.MAX_QUEUED_CHARACTERS // sum(map(len, large))
    start = time.perf_counter()
    connections = [send(connect(address), large) for _ in range(3 * room)]
    waiting = {connection.sock: connection for connection in connections}
    while len(waiting) > room and (ready := select.select(list(waiting), [], [], PATIENCE)[0]):
        trial.flood.update(outcome(waiting.pop(sock), large) for sock in ready)
    trial.figures["seconds to refuse the flood"] = time.perf_counter() - start
    for connection in connections:
        connection.close()
    with closing(connect(address)) as connection:  # It is answered once their last batch is done.
        own = texts.take(1)
        trial.load[outcome(send(connection, own), own)] += 1


def drain(trial: Trial, server: subprocess.Popen[str], address: str, texts: list[str]) -> None:
    connections = [send(connect(address), [text]) for text in texts]
    # This reply comes after the earlier connections have been accepted and read.
    trial.figures["requests in hand at SIGTERM"] = metrics(address)["tgls_queued_requests"]
    start = time.perf_counter()
    server.send_signal(signal.SIGTERM)
    for connection, text in zip(connections, texts, strict=True):
        with closing(connection):
            trial.drain[outcome(connection, [text])] += 1
    trial.exit_code = server.wait(PATIENCE)
    trial.figures["seconds from SIGTERM to exit"] = time.perf_counter() - start


def run_trial(command: Sequence[str], clients: int, seconds: float) -> Trial:
    trial, texts = Trial(), Texts()
    environment = {name: value for name, value in os.environ.items() if name != "TGLS_TOKEN"}
    with subprocess.Popen(
        [*command, "--port", "0"], stdout=subprocess.PIPE, text=True, env=environment
    ) as server:
        try:
            address = server.stdout.readline().strip().partition("http://")[2]
            if not address:
                sys.exit("The server did not start.")
            load(trial, address, texts, clients, seconds)
            flood(trial, address, texts)
            drain(trial, server, address, texts.take(clients))
        finally:
            server.kill()
    return trial


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=120)
    args = parser.parse_args()
    command = [sys.executable, "-m", "tgls", "serve", args.model]
    trial = run_trial(command, args.clients, args.seconds)
    waits = statistics.quantiles(trial.waits, n=100, method="inclusive")
    rows = {
        "under load": dict(trial.load),
        "in the flood": dict(trial.flood),
        "in the drain": dict(trial.drain),
        "seconds a request": f"median {waits[49]:.2f}, 99th percentile {waits[98]:.2f}",
        "MB over time": trial.megabytes,
        **{name: f"{value:.2f}" for name, value in trial.figures.items()},
        "exit code": trial.exit_code,
    }
    print("\n".join(f"{name:<30}{value}" for name, value in rows.items()))
    if faults := trial.faults():
        sys.exit(f"Not so: {'; '.join(faults)}.")


if __name__ == "__main__":
    main()
