"""Times one model through each interface, and its server under several clients.

    python benchmarks/interface_speed.py MODEL TEXTS [--counts 10 5000] [--clients 1 10 50]

Each interface gets the first so many lines of TEXTS. Times are by the clock, on the cores that the
process may use. A command's time includes its start, and the others' do not. The ratio is to
`Rewriter.rewrite` on the same texts. `verify` checks each text against its words in reverse.
Each of the clients sends one text at a time, until 4 each and 40 in all are answered. That ratio
is to `Rewriter.rewrite` on one core, with the same texts in one call.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import mlflow.pyfunc
from serve_load import connect, send

import tgls
from tgls.corpus.rows import write_rows
from tgls.ops.registry.bundle import write_pyfunc

TGLS = [sys.executable, "-m", "tgls"]
TEXTS_A_REQUEST = 250


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


@contextmanager
def serving(model: Path) -> Iterator[str]:
    """Yields its address."""
    environment = {name: value for name, value in os.environ.items() if name != "TGLS_TOKEN"}
    command = [*TGLS, "serve", model, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield server.stdout.readline().strip().partition("http://")[2]
        finally:
            server.terminate()


def post(address: str, texts: Sequence[str]) -> None:
    for first in range(0, len(texts), TEXTS_A_REQUEST):
        own = list(texts[first : first + TEXTS_A_REQUEST])
        with closing(send(connect(address), own)) as connection:
            assert [one["source"] for one in json.load(connection.getresponse())["results"]] == own


def interfaces(model: Path, address: str, scratch: Path) -> dict[str, Callable[..., object]]:
    def command(*arguments: object, lines: Sequence[str] = ()) -> None:
        given = "".join(f"{line}\n" for line in lines)
        subprocess.run([*TGLS, *arguments], input=given, text=True, capture_output=True, check=True)

    def verify(texts: Sequence[str]) -> None:
        rows = [[text, " ".join(reversed(text.split()))] for text in texts]
        write_rows(scratch / "pairs.csv", ["source", "rewrite"], rows)
        command("verify", scratch / "pairs.csv", "--model", model)

    def augment(texts: Sequence[str]) -> None:
        write_rows(scratch / "rows.csv", ["text", "intent"], zip(texts, cycle("ab")))
        command("augment", model, scratch / "rows.csv", "-o", scratch / f"{len(texts)}.csv")

    write_pyfunc(scratch / "pyfunc", 0)
    shutil.copytree(model, scratch / "pyfunc/artifacts/model", dirs_exist_ok=True)
    return {
        "python": tgls.load(model).rewrite,
        "rewrite": lambda texts: command("rewrite", model, lines=texts),
        "verify": verify,
        "augment": augment,
        "pyfunc": mlflow.pyfunc.load_model(str(scratch / "pyfunc")).predict,
        "http": partial(post, address),
    }


def under_load(model: Path, address: str, texts: Sequence[str], clients: int) -> str:
    sent = list(islice(cycle(texts), max(40, 4 * clients)))
    with patch.dict(os.environ, OMP_NUM_THREADS="1"):
        on_one_core = seconds(tgls.load(model).rewrite, sent)
    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        waits = list(pool.map(partial(seconds, post, address), ([text] for text in sent)))
    spent, marks = time.perf_counter() - start, statistics.quantiles(waits, n=20)
    rate = f"{len(sent) / spent:.1f} a second {on_one_core / spent:.2f} times"
    return f"{clients} clients: {rate}, median {marks[9]:.2f} s, 95% {marks[18]:.2f} s"


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("texts", type=Path)
    parser.add_argument("--counts", type=int, nargs="*", default=[10, 5000])
    parser.add_argument("--clients", type=int, nargs="*", default=[1, 10, 50])
    args = parser.parse_args(argv)
    texts = args.texts.read_text(encoding="utf-8").splitlines()
    if max(args.counts, default=1) > len(texts):
        parser.error(f"{args.texts} has only {len(texts)} lines. Lower --counts.")
    with serving(args.model) as address, TemporaryDirectory() as scratch:
        named = interfaces(args.model, address, Path(scratch)) if args.counts else {}
        for count in args.counts:
            rates = {}
            for name, interface in named.items():
                rates[name] = count / seconds(interface, texts[:count])
                figures = f"{rates[name]:7.1f} a second {rates[name] / rates['python']:5.2f} times"
                print(f"{name:8}{count:6} texts {figures}", flush=True)
        for clients in args.clients:
            print(under_load(args.model, address, texts, clients), flush=True)


if __name__ == "__main__":
    main()
