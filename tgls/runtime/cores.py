"""How many cores this process may use."""

import os


def cores() -> int:
    """OMP_NUM_THREADS limits them, as it does for torch."""
    if (limit := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(limit):
        return int(limit)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
