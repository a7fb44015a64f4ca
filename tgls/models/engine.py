"""Where, and in which precision, CTranslate2 runs a generator."""

import ctypes
import math
import os
import sys
from pathlib import Path
from typing import Any

from ctranslate2 import get_cuda_device_count, get_supported_compute_types

from tgls.errors import UserError
from tgls.runtime.environment import cores
from tgls.settings import Precision

BEAMS_AT_ONCE = 128
CUBLAS = "libcublas.so.12"
_COMPUTE_TYPES = {"fp32": "float32", "bf16": "bfloat16", "int8": "int8_float32"}


def engine_options(device: str | None, precision: Precision) -> dict[str, Any]:
    """For a `Translator` or a `Generator`. On a CPU each core takes a batch of its own."""
    kind, index = _find_device(device)
    if kind == "cuda":
        _load_cublas()
    compute_type = _COMPUTE_TYPES[precision]
    if compute_type not in get_supported_compute_types(kind, index):
        compute_type = "float32"  # No CPU has bfloat16 in CTranslate2.
    threads = {"inter_threads": cores() if kind == "cpu" else 1, "intra_threads": 1}
    return {"device": kind, "device_index": index, "compute_type": compute_type, **threads}


def batch_size(sources: int, beams: int, workers: int) -> int:
    """Small enough that each worker gets a share."""
    return max(1, min(math.ceil(sources / workers), BEAMS_AT_ONCE // beams))


def _load_cublas() -> None:
    """CTranslate2 opens it by name alone, which finds pip's copy only once that is loaded."""
    copies = (Path(folder, "nvidia/cublas/lib", CUBLAS) for folder in sys.path)
    try:
        ctypes.CDLL(str(next(filter(Path.exists, copies), CUBLAS)))
    except OSError:
        raise UserError(
            f"Rewriting on a GPU needs {CUBLAS}, of CUDA 12.\n"
            "In the source folder, run `pip install '.[cuda]'`. Or use --device cpu."
        ) from None


def _find_device(name: str | None) -> tuple[str, int]:
    gpus = [f"cuda:{index}" for index in range(get_cuda_device_count())]
    name = name or os.environ.get("TGLS_DEVICE") or "cpu"
    if ("cuda:0" if name == "cuda" else name) not in ["cpu", *gpus]:
        raise UserError(
            f'This machine has no device "{name}".\n'
            f"Set --device or TGLS_DEVICE to one of: {', '.join(['cpu', *gpus])}."
        )
    kind, _, index = name.partition(":")
    return kind, int(index or 0)
