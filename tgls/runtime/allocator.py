"""Settings of the C allocator and the garbage collector that make a whole process faster."""

import ctypes
import gc
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
MIB = 1 << 20


def keep_freed_memory() -> None:
    """Lets glibc reuse freed tensors, which it would hand back and then fault in page by page.

    The setting holds for the whole process, so the command line makes it and the library does not.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 32 * MIB)  # the most that glibc allows
        libc.mallopt(M_TRIM_THRESHOLD, 1024 * MIB)


def return_freed_memory() -> None:
    """Hands back the gaps between tensors, which would add up over a long life."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def collect_seldom() -> None:
    """At Python's default rate, the collector takes much of the time of importing torch."""
    gc.set_threshold(50_000)
