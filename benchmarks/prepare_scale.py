"""The time and peak memory of `prepare` on a generated ticket export, at several sizes.

    python benchmarks/prepare_scale.py [--rows 200000 2000000] [--pinned]

Each size runs in a process of its own. Of every 100 rows, 5 are long messages, 5 duplicates,
3 hold an e-mail address or a phone number, 1 is German and 1 is too short.
"""

import argparse
import csv
import json
import random
import resource
import shutil
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from tgls.profiles import load_profile
from tgls.stages.prepare import prepare

QUESTIONS = Path(__file__).parents[1] / "examples" / "support.txt"
OUTPUTS = ("train", "snapshot", "formal", "validation", "pairs", "rules")


def messages(count: int) -> Iterator[str]:
    questions, draw = QUESTIONS.read_text(encoding="utf-8").splitlines(), random.Random(0)
    text = ""
    for row in range(count):
        previous, kind = text, row % 100
        text = f"About order A{row:x}, {draw.choice(questions)}"
        if kind < 5:
            more = (f"For item B{row:x}-{part}: {draw.choice(questions)}" for part in range(4))
            text = "Hello,\n\n" + " ".join(more)
        elif kind in range(11, 21, 2):
            text = previous.upper()
        elif kind in (30, 31, 32):
            text += f" Write to user{row}@example.com." if row % 2 else " Call (415) 555-0134."
        elif kind == 40:
            text = f"Wo ist meine Bestellung {row}, und wann kommt sie?"
        elif kind == 50:
            text = "Thanks!"
        yield text


def write_export(path: Path, rows: int) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "created", "status", "text"])
        writer.writerows([i, "2025-01-31 09:30", "open", t] for i, t in enumerate(messages(rows)))


def measure(corpus: Path, pinned: bool) -> dict[str, float]:
    """With `pinned`, the snapshot is another file as large as the corpus: the dearest case."""
    files = {"corpus": str(corpus)}
    if pinned:
        files["snapshot"] = str(shutil.copy(corpus, corpus.with_name("snapshot.csv")))
        with corpus.open("a", encoding="utf-8") as file:
            file.write("0,2025-02-01 10:00,open,Is this row a new one?\n")
    profile = load_profile("cpu")
    params = profile.model_copy(update={"data": profile.data.model_copy(update=files)})
    start, cpu_start = time.perf_counter(), time.process_time()
    counts = prepare(**{name: corpus.with_name(f"{name}.jsonl") for name in OUTPUTS}, params=params)
    return {name: counts[name] for name in ("rows", "read", "kept")} | {
        "file_mb": round(corpus.stat().st_size / 1e6),
        "seconds": round(time.perf_counter() - start, 1),
        "cpu_seconds": round(time.process_time() - cpu_start, 1),
        "peak_mb": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6),  # Linux
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, nargs="+", default=[200_000, 2_000_000])
    parser.add_argument("--pinned", action="store_true", help="clean a differing snapshot too")
    args = parser.parse_args()
    for rows in args.rows:
        with tempfile.TemporaryDirectory() as folder:
            write_export(corpus := Path(folder, "tickets.csv"), rows)
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                print(json.dumps(process.submit(measure, corpus, args.pinned).result()), flush=True)


if __name__ == "__main__":
    main()
