"""Sequences packed end to end, so that no linear layer works on padding.

Only attention needs a rectangle, and gets one by a gather. Sizes are rounded to a few values,
because each new shape builds a new kernel on the CPU.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from xsum.tokens.vocab import Ids

# Finite, so that a row with nothing to attend to gives no NaN.
MASKED = -1e9


def round_up(size: int, least_step: int, steps_per_doubling: int = 8) -> int:
    step = max(least_step, 2 ** (size.bit_length() - 1) // steps_per_doubling)
    return -(-size // step) * step


def padded_width(longest: int) -> int:
    return round_up(longest + 1, 2)


class _Shuffle(torch.autograd.Function):
    """A gather whose gradient is the inverse gather, in place of a slow scatter."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, order: Tensor, inverse: Tensor) -> Tensor:
        ctx.inverse = inverse
        return rows.index_select(0, order)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return gradient.contiguous().index_select(0, ctx.inverse), None, None


class Layout:
    """Where each token stands, packed as [size] and padded as [count, width].

    Both forms end in filler, and filler maps to filler. No loss reads it, so its gradient is 0,
    which is just what the inverse gather must hand to every other filler place.
    """

    def __init__(self, lengths: Ids, device: torch.device) -> None:
        self.lengths, self.device = lengths, device
        self.count, self.tokens = len(lengths), int(lengths.sum())
        self.width = padded_width(int(lengths.max()))
        self.size = round_up(self.tokens + 1, 16, 16)
        self._real = np.arange(self.width) < lengths[:, None]
        self._slots = np.full(self.size, self._real.size - 1)
        self._slots[: self.tokens] = np.flatnonzero(self._real)
        self._places = np.full(self._real.size, self.size - 1)
        self._places[self._slots[: self.tokens]] = np.arange(self.tokens)
        self._orders: dict[int, tuple[Tensor, Tensor]] = {}

    @classmethod
    def of(cls, sequences: Sequence[Ids], device: torch.device) -> Layout:
        return cls(np.array([len(sequence) for sequence in sequences]), device)

    def tensor(self, array: np.ndarray) -> Tensor:
        tensor = torch.from_numpy(array)
        if self.device.type == "cuda":
            tensor = tensor.pin_memory()  # the copy then does not wait for the device
        return tensor.to(self.device, non_blocking=True)

    def ids(self, sequences: Sequence[Ids]) -> Tensor:
        return self.tensor(
            np.concatenate([*sequences, np.zeros(self.size - self.tokens, np.int64)])
        )

    @cached_property
    def positions(self) -> Tensor:
        return self.tensor(self._slots % self.width)

    @cached_property
    def real(self) -> Tensor:
        return self.tensor(self._real)

    @cached_property
    def bias(self) -> Tensor:
        """[count, 1, width], to add to attention scores."""
        return torch.where(self.real, 0.0, MASKED)[:, None]

    def _order(self, heads: int) -> tuple[Tensor, Tensor]:
        if heads not in self._orders:
            head = np.arange(heads)
            padded = self._places * heads + head[:, None]
            packed = self._slots[:, None] + head * self._real.size
            self._orders[heads] = self.tensor(padded.ravel()), self.tensor(packed.ravel())
        return self._orders[heads]

    def pad(self, packed: Tensor, heads: int = 1) -> Tensor:
        """[size, heads * n] to [heads, count, width, n]."""
        rows = _Shuffle.apply(packed.reshape(self.size * heads, -1), *self._order(heads))
        return rows.view(heads, self.count, self.width, -1)

    def pack(self, padded: Tensor) -> Tensor:
        """The reverse of `pad`."""
        order, inverse = self._order(len(padded))
        return _Shuffle.apply(padded.reshape(len(order), -1), inverse, order).view(self.size, -1)

    def select(self, rows: Ids) -> tuple[Layout, Tensor]:
        """The layout of these sequences, and their tokens' places in this one."""
        layout = Layout(self.lengths[rows], self.device)
        places = self._places.reshape(self._real.shape)[rows][self._real[rows]]
        return layout, layout.ids([places])
