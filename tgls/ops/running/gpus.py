"""Counts GPUs without torch, whose import would cost the flow seconds and memory."""

import os
import subprocess


def count_gpus() -> int:
    """Those of the machine, or 0 if the stages are told to use none."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if hidden or os.environ.get("TGLS_DEVICE") == "cpu":
        return 0
    try:
        listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return 0
    return sum(line.startswith("GPU ") for line in listing.stdout.splitlines())
