"""`kill -9` for `tgls run`, at random moments in each stage. Exits 1 if the result differs.

    python benchmarks/kill_trial.py WORKSPACE FOLDER [--kills 20]

WORKSPACE is made by `tgls init`, and not yet trained. Two copies go to FOLDER: one runs unbroken,
which shows how long each stage takes, and the other is killed in each stage in turn.
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from tgls.files import file_digest
from tgls.manifest import model_id
from tgls.stages.layout import MODEL, REFERENCES

STAGE = re.compile(r"\[\d+/\d+\] (\S+)")
DONE = re.compile(r" +done in (\d+) s")
BAR = re.compile(r"([\w -]+): ([1-9]\d*/\d+ \w+), 00:00 spent, \? left")  # as a bar opens
CHECKPOINT_SECONDS = 3  # Short, so that a trial of minutes has checkpoints to resume from.


def run(root: Path, victim: Callable[[str], float | None]) -> tuple[int, dict[str, float]]:
    """The exit status, and each finished stage's seconds. `victim` gives a stage's time to live."""
    command = [sys.executable, "-m", "tgls", "run", "--workspace", str(root)]
    variables = os.environ | {"TGLS_CHECKPOINT_SECONDS": str(CHECKPOINT_SECONDS)}
    seconds, stage, timers, lines = {}, "", [], []
    with subprocess.Popen(
        command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        for line in process.stderr or ():
            lines.append(line)
            if found := STAGE.match(line):
                stage = found[1]
                if not timers and (delay := victim(stage)) is not None:
                    timers.append(threading.Timer(delay, process.kill))
                    timers[0].start()
            elif found := DONE.match(line):
                seconds[stage] = float(found[1])
            elif found := BAR.match(line):
                print(f"  {found[1]} resumed at {found[2]}", flush=True)
    for timer in timers:
        timer.cancel()
    if process.returncode < 0:
        print(f"killed in {stage}", flush=True)
    elif process.returncode not in (0, 3):
        sys.exit("".join(lines))
    return process.returncode, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--kills", type=int, default=20)
    args = parser.parse_args()
    whole, broken = (shutil.copytree(args.workspace, args.folder / n) for n in ("whole", "broken"))
    _, seconds = run(whole, lambda _: None)
    # Each stage gets a kill, and the longer ones get the rest.
    rng, order = random.Random(0), list(seconds)
    extra = rng.choices(order, list(seconds.values()), k=max(0, args.kills - len(order)))
    kills = 0
    for target in sorted([*order, *extra][: args.kills], key=order.index):
        delay = rng.uniform(0.1, 0.9) * max(1.0, seconds[target])
        status, _ = run(broken, {target: delay}.get)
        kills += status < 0
        time.sleep(1)  # The kernel's turn to end the children.
    run(broken, lambda _: None)
    same = {
        "pseudo-references": file_digest(whole / REFERENCES) == file_digest(broken / REFERENCES),
        "model": model_id(whole / MODEL) == model_id(broken / MODEL),
    }
    print(f"After {kills} kills:", *(f"{k} {'same' if v else 'DIFFER'};" for k, v in same.items()))
    sys.exit(not all(same.values()))


if __name__ == "__main__":
    main()
