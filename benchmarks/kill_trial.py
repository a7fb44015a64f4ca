"""`kill -9` for `tgls run`, at random moments in each stage. Exits 1 if a promise is broken.

    python benchmarks/kill_trial.py WORKSPACE FOLDER [--kills 20]

WORKSPACE is made by `tgls init`, and has work to do. Two copies go to FOLDER: one runs unbroken,
which shows how long each phase takes, and the other is killed in each phase in turn. The phases
are the start, the stages, and the delivery (commit, publish, gate). It also gets one Ctrl-C and
one SIGTERM. If the machine's load changes, a blow can land in a later phase or miss the run.
"""

import argparse
import os
import pty
import random
import re
import shutil
import signal
import subprocess
import sys
import termios
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from tgls.runtime.files import file_digest
from tgls.store.layout import MODEL, REFERENCES
from tgls.store.manifest import model_id

STAGE = re.compile(r"\[(\d+)/(\d+)\] (\S+)")
DONE = re.compile(r"(done in \d+ s|up to date)$")  # DVC's cursor codes may come before it.
BAR = re.compile(r"(search_[\w-]+|[\w -]+(?=: \d+/\d+ steps)): (\d+)/")
CHECKPOINT_SECONDS = 10  # Short, so that a trial of minutes has checkpoints to resume from.
SLACK_SECONDS = 1  # for a bar to be drawn and read
STOP_SECONDS = 30
MIN_PHASE_SECONDS = 2

Sightings = list[tuple[float, int]]  # when a bar showed which count


@dataclass
class Run:
    status: int = 0
    seconds: Counter[str] = field(default_factory=Counter)  # in each phase
    bars: dict[str, Sightings] = field(default_factory=lambda: defaultdict(list))
    stopped_in: str | None = None
    seconds_to_end: float = 0  # from the signal until the last descendant had gone


def run(root: Path, delays: Mapping[str, float], number: int = signal.SIGKILL) -> Run:
    """The signal is sent that many seconds into the phase that `delays` names."""
    command = [sys.executable, "-m", "tgls", "run", "--workspace", str(root)]
    variables = os.environ | {"TGLS_CHECKPOINT_SECONDS": str(CHECKPOINT_SECONDS)}
    reader, terminal = pty.openpty()  # On a terminal, the bars show every step.
    termios.tcsetwinsize(terminal, (24, 120))
    process = subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL, stderr=terminal)
    os.close(terminal)
    result, timers, lines, phase, is_last = Run(), [], [], "", False

    def stop() -> None:
        with suppress(psutil.NoSuchProcess):
            family = [own := psutil.Process(process.pid), *own.children(recursive=True)]
            result.stopped_in, start = phase, time.monotonic()
            process.send_signal(number)
            while any(map(is_alive, family)) and time.monotonic() < start + 2 * STOP_SECONDS:
                time.sleep(0.05)
            result.seconds_to_end = time.monotonic() - start

    def enter(name: str) -> None:
        nonlocal phase
        result.seconds[phase] += time.monotonic()
        result.seconds[name] -= time.monotonic()
        phase = name
        if name in delays:
            timers.append(threading.Timer(delays[name], stop))
            timers[-1].start()

    enter("start")
    for line in _lines(reader):
        if found := BAR.match(line):
            result.bars[found[1]].append((time.monotonic(), int(found[2])))
            continue
        lines.append(line)
        if found := STAGE.match(line):
            is_last = found[1] == found[2]
            enter(found[3])
        elif is_last and DONE.search(line):
            enter("delivery")
    result.status = process.wait()
    enter("")
    del result.seconds[""]
    for timer in timers:
        timer.cancel()
        timer.join()
    if not result.stopped_in and result.status not in (0, 3):
        sys.exit("\n".join(lines))
    return result


def redone(before: Sightings, resumed_at: int) -> tuple[int, float]:
    """The finished steps or sentences that are done again, and the seconds that they had taken."""
    lost = [(moment, count) for moment, count in before if count >= resumed_at]
    if not lost or lost[-1][1] == resumed_at:
        return 0, 0.0
    reached = next(moment for moment, count in lost if count == lost[-1][1])
    return lost[-1][1] - resumed_at, reached - lost[0][0]


def plan(seconds: Mapping[str, float], kills: int) -> list[tuple[str, float, signal.Signals]]:
    """Each phase with work to do gets a kill, and the longer ones get the rest."""
    seconds = {phase: length for phase, length in seconds.items() if length >= MIN_PHASE_SECONDS}
    rng, order = random.Random(0), list(seconds)
    extra = rng.choices(order, list(seconds.values()), k=max(0, kills - len(order)))
    blows = [(phase, signal.SIGKILL) for phase in [*order, *extra][:kills]]
    gentler = {"search_sa": signal.SIGINT, "train_ce": signal.SIGTERM}
    blows += [blow for blow in gentler.items() if blow[0] in seconds]
    counts = Counter(phase for phase, _ in blows)
    return [
        # A phase that resumes is shorter each time, and must last until its last blow.
        (phase, rng.uniform(0.3, 0.9) * seconds[phase] / counts[phase] ** 0.5, number)
        for phase, number in sorted(blows, key=lambda blow: order.index(blow[0]))
    ]


def _lines(reader: int) -> Iterator[str]:
    with open(reader, "rb", buffering=0) as stream, suppress(OSError):  # Linux's end of a terminal
        rest = ""
        while chunk := stream.read(4096).decode(errors="replace"):
            *lines, rest = re.split(r"[\r\n]", rest + chunk)
            if BAR.match(rest):  # It has no ending until it is drawn again.
                lines, rest = [*lines, rest], ""
            yield from filter(None, lines)


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--kills", type=int, default=20)
    args = parser.parse_args()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits "ignore".
    whole, broken = (shutil.copytree(args.workspace, args.folder / n) for n in ("whole", "broken"))
    unbroken = run(whole, {})
    print("Unbroken:", *(f"{name} {s:.0f} s;" for name, s in unbroken.seconds.items()), flush=True)
    faults, bars, kills = [], {}, 0
    for phase, delay, number in [*plan(unbroken.seconds, args.kills), (None, 0, signal.SIGKILL)]:
        last = run(broken, {phase: delay} if phase else {}, number)
        for label in filter(bars.__contains__, last.bars):
            count, seconds = redone(bars[label], start := last.bars[label][0][1])
            print(f"  {label} resumed at {start}, and redid {count} ({seconds:.1f} s)")
            allowed = 0 if label.startswith("search_") else CHECKPOINT_SECONDS + SLACK_SECONDS
            faults += [f"{label} redid too much"] * (count > 0 and seconds >= allowed)
        bars |= last.bars
        if last.stopped_in:
            kills += number == signal.SIGKILL
            print(f"{number.name} in {last.stopped_in}: gone in {last.seconds_to_end:.1f} s")
            faults += [f"a process outlived {number.name}"] * (last.seconds_to_end > STOP_SECONDS)
        sys.stdout.flush()
    same = {
        "pseudo-references": file_digest(whole / REFERENCES) == file_digest(broken / REFERENCES),
        "model": model_id(whole / MODEL) == model_id(broken / MODEL),
        "verdict": unbroken.status == last.status,
    }
    print(f"After {kills} kills:", *(f"{k} {'same' if v else 'DIFFER'};" for k, v in same.items()))
    if faults := faults + [f"another {name}" for name, is_same in same.items() if not is_same]:
        sys.exit(f"Broken: {'; '.join(faults)}.")


if __name__ == "__main__":
    main()
