"""What a model costs in service, beside others, each on one thread in a process of its own.

    python benchmarks/service_speed.py SOURCES OUT MODEL [MODEL...] [--rival WORKSPACE]

A MODEL is a folder, or FOLDER=CODE to run it with the TGLS in the folder CODE. The ratios are to
the first. The rival is the teacher that the workspace names, as in prompted_teacher.py. Each one's
rewrites go to a numbered file in OUT. The last model is also served to 50 clients, a text to a
request.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

SINGLES, CLIENTS, ROUNDS = 25, 50, 3
ONE_THREAD = {"OMP_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}
Figures = dict[str, float]


def timed(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def probe(kind: str, model: Path, sources: Path, out: Path) -> None:
    """Runs in the child, with only what every release has. All its times are CPU time."""
    from tgls.cli.main import keep_freed_memory  # Its own module has moved.

    keep_freed_memory()  # as the commands do
    texts, rewrites = sources.read_text(encoding="utf-8").splitlines(), []
    if kind == "rival":
        from prompted_teacher import prompted

        rewrite = prompted(model)
    else:
        import tgls

        rewriter = tgls.load(model)

        def rewrite(own: Sequence[str]) -> list[str]:
            return [result.text for result in rewriter.rewrite(own)]

    rewrite(["How do I reset my password?"])
    figures = {"seconds to start": time.process_time()}
    figures["texts a second"] = len(texts) / timed(lambda: rewrites.extend(rewrite(texts)))
    if kind != "rival":
        singles = [timed(lambda text=text: rewrite([text])) for text in texts[:SINGLES]]
        figures["seconds for one"] = statistics.median(singles)
        figures["MB on disk"] = sum(path.stat().st_size for path in model.rglob("*")) / 1e6
    figures["MB of memory"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    out.write_text("\n".join(rewrites) + "\n", encoding="utf-8")
    print(json.dumps(figures))


def measure(kind: str, model: str, sources: Path, out: Path) -> Figures:
    folder, _, code = model.partition("=")
    environment = os.environ | ONE_THREAD | ({"PYTHONPATH": code} if code else {})
    command = [sys.executable, __file__, "--probe", kind, folder, sources, out]
    return json.loads(subprocess.check_output(command, env=environment))


def serve(model: str, texts: Sequence[str]) -> Figures:
    """By the clock, since waiting counts."""
    from serve_load import connect, send

    def ask(text: str) -> float:
        start = time.perf_counter()
        with closing(send(connect(address), [text])) as connection:
            assert json.load(connection.getresponse())["results"][0]["source"] == text
        return time.perf_counter() - start

    command = [sys.executable, "-m", "tgls", "serve", model, "--port", "0"]
    environment = {name: value for name, value in os.environ.items() if name != "TGLS_TOKEN"}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=environment | ONE_THREAD
    ) as server:
        try:
            address = server.stdout.readline().strip().partition("http://")[2]
            start = time.perf_counter()
            with ThreadPoolExecutor(CLIENTS) as pool:
                waits = list(pool.map(ask, [*texts] * ROUNDS))
            rate = len(waits) / (time.perf_counter() - start)
        finally:
            server.terminate()
    marks = statistics.quantiles(waits, n=20)
    return {"texts a second": rate, "median wait": marks[9], "95th-percentile wait": marks[18]}


def show(name: str, figures: Figures, base: Figures) -> None:
    print(name)
    for key, figure in figures.items():
        ratio = f"{figure / base[key]:8.2f} times" if key in base else ""
        print(f"  {key:22}{figure:10.3f}{ratio}", flush=True)


def main(argv: Sequence[str]) -> None:
    if argv[:1] == ["--probe"]:
        probe(argv[1], *map(Path, argv[2:]))
        return
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--rival")
    args = parser.parse_args(argv)
    args.out.mkdir(exist_ok=True)
    rows = []
    for number, model in enumerate(args.models):
        rows.append(measure("model", model, args.sources, args.out / f"{number}.txt"))
        show(model, rows[-1], rows[0])
    texts = args.sources.read_text(encoding="utf-8").splitlines()
    show("The last model, served, against its batches", serve(args.models[-1], texts), rows[-1])
    if args.rival:
        rival = measure("rival", args.rival, args.sources, args.out / "rival.txt")
        show("The rival, against the last model", rival, rows[-1])


if __name__ == "__main__":
    main(sys.argv[1:])
