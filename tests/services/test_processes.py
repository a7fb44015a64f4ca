"""No signal leaves a child behind, not even one that ignores SIGTERM."""

import signal
import subprocess
import sys

import psutil
import pytest
from services import survivors

PARENT = """
import os, signal
from tgls.cli.run import signals_interrupt
from tgls.ops.running import processes

signal.signal(signal.SIGINT, signal.default_int_handler)  # The tests may run under nohup.
signal.signal(signal.SIGHUP, signal.SIG_DFL)
processes.GRACE_SECONDS = 0.1
stubborn = ["sh", "-c", "trap '' TERM; sleep 600 & echo started; wait"]
with signals_interrupt(), processes.tethered(stubborn) as child:
    os.write(1, b"tethered\\n")
    child.wait()
"""


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_signal_ends_every_descendant(name):
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        assert {parent.stdout.readline() for _ in range(2)} == {b"started\n", b"tethered\n"}
        family = [own := psutil.Process(parent.pid), *own.children(recursive=True)]
        parent.send_signal(getattr(signal, name))
        assert len(family) == 4  # with the watchdog
        assert survivors(family) == []
