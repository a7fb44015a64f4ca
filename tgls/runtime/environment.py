"""What the environment gives this process: its cores, and a folder for its cache."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cores() -> int:
    """How many it may use. OMP_NUM_THREADS limits them, as it does for torch."""
    if (limit := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(limit):
        return int(limit)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cache_root() -> Path:
    return Path(os.environ.get("TGLS_CACHE") or user_cache_path("tgls")).absolute()
