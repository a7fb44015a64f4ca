"""int8 layers for the paper's search, which lose less of GPT-2 than the libraries' own."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from tgls.models.networks import LINEAR

# Ordinary text, which shows int8 layers the usual range of each input feature.
SAMPLE_TEXTS = (
    "How do I change the address on my account?",
    "What are the best ways to learn a new language quickly?",
    "Why was order 4471 charged twice, and when will I get $35.20 back?",
    "Is Lisbon cheaper to live in than Berlin?",
    "my phone won't charge after the update, can anyone help",
    "The committee published its findings in March, but few people read them.",
    "Which programming language should a beginner start with: Python or Java?",
    "If it rains tomorrow, we will not go to the beach.",
    "Who wrote the first history of the Roman Empire?",
    "Please tell me where I can buy good running shoes online.",
    "What is the difference between a virus and a bacterium?",
    "Can she lose weight without giving up bread?",
)


@torch.inference_mode()
def quantise(modules: Sequence[nn.Module], read_sample: Callable[[], object]) -> None:
    """Exchanges each linear layer in the `modules` for an int8 one. `read_sample` must use all."""
    samples: dict[nn.Module, Tensor] = {}
    layers = [
        (own, name)
        for own in modules
        for name, layer in own.named_modules()
        if isinstance(layer, LINEAR)
    ]
    for own, name in layers:
        own.get_submodule(name).register_forward_pre_hook(
            lambda layer, inputs: samples.update({layer: inputs[0].flatten(0, -2)})
        )
    read_sample()
    for own, name in layers:  # One at a time, so that each old one is freed before the next.
        layer = own.get_submodule(name)
        own.set_submodule(name, Int8Linear(layer, samples.pop(layer).float()))


class Int8Linear(nn.Module):
    """Each row of inputs has its own scale, so that a result does not depend on its batch mates.

    A few input features of these models are far larger than the rest and would use up the
    eight bits. So each feature is centred, and half of its range is moved into the weights
    (as in SmoothQuant). That is what `gain` and `shift` do to the inputs.
    """

    def __init__(self, layer: Any, sample: Tensor) -> None:
        """`sample` [rows, inputs] shows each feature's usual range."""
        super().__init__()
        weight = (layer.weight if isinstance(layer, nn.Linear) else layer.weight.T).float()
        centre = sample.mean(0)
        spread = (sample - centre).abs().amax(0)
        spread = spread.clamp(min=max(spread.median().item(), 1e-6))
        self._gain = (weight.abs().amax(0).clamp(min=1e-6) / spread).sqrt()
        self._shift = -centre * self._gain
        self._bias = weight @ centre + (0 if layer.bias is None else layer.bias)
        weight = (weight / self._gain).contiguous()
        # Without VNNI, oneDNN's sums of two products must fit in 16 bits, which leaves seven.
        scales = _scale_rows(weight, 127 if torch.cpu.get_capabilities()["avx512_vnni"] else 63)
        weight, scales = weight.round_().to(torch.int8), scales[:, 0]
        zero_points = torch.zeros_like(scales).long()
        self._packed = torch.ops.onednn.qlinear_prepack(weight, None), scales, zero_points
        # Given 128 as the inputs' zero point, oneDNN would add up all the weights at every call.
        self._offset = weight.sum(1, dtype=torch.int32) * scales * -128

    def forward(self, inputs: Tensor) -> Tensor:
        rows = torch.addcmul(self._shift, inputs.flatten(0, -2), self._gain)
        scales = _scale_rows(rows, 127)
        unsigned = (rows.add_(128.5).to(torch.uint8), 1.0, 0)  # values, scale, zero point
        outputs = torch.ops.onednn.qlinear_pointwise(
            *unsigned, *self._packed, self._offset, 1.0, 0, torch.float32, "none", [], ""
        )
        torch.addcmul(self._bias, outputs, scales, out=outputs)
        return outputs.unflatten(0, inputs.shape[:-1])


def _scale_rows(rows: Tensor, limit: int) -> Tensor:
    """Scales each row, in place, to just fill -limit..limit. Returns the divisors [rows, 1]."""
    largest = torch.maximum(rows.amax(1, keepdim=True), rows.amin(1, keepdim=True).neg_())
    scales = largest.clamp_(min=1e-12).div_(limit)
    rows.mul_(scales.reciprocal())
    return scales
