"""A stand-in for a GPU. It computes on the CPU, and refuses to mix devices as CUDA does."""

import os
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from unittest.mock import patch

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from tgls.models.device import leave_device

ANSWERS = {"device": torch.device("cuda", 0), "is_cpu": False, "is_cuda": True}


def is_there(tensor):
    """The mark is on the memory, so that views and parameters share it."""
    return hasattr(tensor.untyped_storage(), "is_there")


def names_gpu(value):
    return isinstance(value, str | torch.device) and str(value).startswith("cuda")


def tensors(values):
    return [value for value in tree_leaves(values) if isinstance(value, Tensor)]


def placed(result):
    for tensor in tensors(result):
        tensor.untyped_storage().is_there = True
    return result


class StandIn(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, function.__name__
        if name == "__get__" and (asked := function.__self__.__name__) in ANSWERS:
            return ANSWERS[asked] if is_there(args[0]) else function(*args)
        if name in ("to", "cpu"):
            return self._move(function, args, kwargs)
        if names_gpu(kwargs.get("device")):
            return placed(function(*args, **kwargs | {"device": "cpu"}))
        given = tensors((args, kwargs))
        if name == "copy_" or kwargs.get("device") or not any(map(is_there, given)):
            return function(*args, **kwargs)
        if name in ("numpy", "__array__"):
            raise TypeError("NumPy cannot read a tensor on the GPU.")
        if name in ("__getitem__", "__setitem__") and is_there(args[0]):
            given = tensors(args[2:])  # An index may be on the CPU.
        is_swap = name in ("__set__", "_has_compatible_shallow_copy_type")  # of a parameter's data
        if not is_swap and any(tensor.dim() and not is_there(tensor) for tensor in given):
            raise RuntimeError(f"{name} got tensors on both the CPU and the GPU.")
        return placed(function(*args, **kwargs))

    def _move(self, function, args, kwargs):
        tensor, *rest = args
        named = [*rest, *kwargs.values(), *["cpu"] * (function is Tensor.cpu)]
        places = [
            is_there(value) if isinstance(value, Tensor) else names_gpu(value)
            for value in named
            if isinstance(value, Tensor | str | torch.device)
        ]
        goes = places[0] if places else is_there(tensor)
        rest = ["cpu" if names_gpu(value) else value for value in rest]
        kwargs = {key: "cpu" if names_gpu(value) else value for key, value in kwargs.items()}
        moved = function(tensor if goes == is_there(tensor) else tensor.clone(), *rest, **kwargs)
        return placed(moved) if goes else moved


@contextmanager
def stand_in_gpus(count=1, major=9):
    def properties(device):
        return SimpleNamespace(name="a stand-in", major=major, uuid=f"{os.getpid()}-{device}")

    answers = {
        "device_count": lambda: count,
        "get_device_properties": properties,
        "set_device": lambda device: None,
    }
    with ExitStack() as stack:
        stack.enter_context(patch.multiple(torch.cuda, **answers))
        stack.enter_context(patch.dict("os.environ", TGLS_DEVICE="cuda"))
        stack.enter_context(StandIn())
        stack.callback(leave_device)
        leave_device()
        yield
