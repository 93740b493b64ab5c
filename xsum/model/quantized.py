"""A linear layer in 8-bit integers, for frozen weights on a processor without bf16."""

from functools import partial

import torch
from torch import Tensor, nn

# AVX2 adds two products in 16 bits, so inputs up to 255 allow weights up to 64.
_WEIGHT, _INPUT, _MIDDLE = 64, 127, 128


def _step(x: Tensor, levels: int) -> Tensor:
    return x.abs().amax(1, keepdim=True).clamp_min_(1e-12).div_(levels)


class Quantized:
    """Each row of the weight and of the input has its own scale, so no text affects another."""

    def __init__(self, weight: Tensor) -> None:
        step = _step(weight, _WEIGHT)
        rounded, self.scales = (weight / step).round_(), step[:, 0]
        self.packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        # Inputs are shifted to be positive, and the bias takes the shift out again.
        self.bias = -_MIDDLE * rounded.sum(1) * self.scales
        self.shift = torch.tensor(_MIDDLE + 0.5)

    def __len__(self) -> int:
        return len(self.scales)

    def __call__(self, x: Tensor) -> Tensor:
        rounded = self.shift.addcdiv(x, step := _step(x, _INPUT)).to(torch.uint8)
        weight, result = (self.packed, self.scales, self.zeros, self.bias), (1.0, 0, torch.float32)
        product = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, 0, *weight, *result, "none", [], ""
        )
        return product.mul_(step)


def _forward(weight: Quantized, bias: Tensor | None, x: Tensor) -> Tensor:
    product = weight(x.flatten(0, -2)).unflatten(0, x.shape[:-1])
    return product if bias is None else product.add_(bias)


def quantize(model: nn.Module, wanted: bool) -> None:
    """Have torch's linear layers in this model work in int8, or in their own way again."""
    for layer in model.modules():
        if isinstance(layer, nn.Linear) and ("forward" in vars(layer)) != wanted:
            if wanted:
                vars(layer)["forward"] = partial(_forward, Quantized(layer.weight), layer.bias)
            else:
                del layer.forward
