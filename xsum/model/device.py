"""The hardware, and the fastest number format on it. All of it comes from the environment."""

import ctypes
import os
import platform
from functools import cache

import torch

from xsum.errors import UserError


def default_device(name: str | None = None) -> torch.device:
    found = f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if torch.cuda.is_available() else "cpu"
    name = name or os.environ.get("XSUM_DEVICE") or found
    try:
        return torch.empty(0, device=name).device
    except RuntimeError, AssertionError:
        raise UserError(f"There is no device {name!r} here; set XSUM_DEVICE to {found}.") from None


def precision(device: torch.device) -> torch.dtype:
    """bf16 where the hardware has instructions for it; emulated, it is slower than fp32."""
    names = {"bf16": torch.bfloat16, "fp32": torch.float32, "int8": torch.float32}
    name = os.environ.get("XSUM_PRECISION") or ("bf16" if _has_bf16(device.type) else "fp32")
    if name not in names:
        raise UserError(f"XSUM_PRECISION is {name!r}; set it to bf16, fp32 or int8, or unset it.")
    return names[name]


def product_type(device: torch.device, large: bool) -> torch.dtype:
    """For frozen linear layers. In small products, rounding takes the time that int8 saves."""
    asked, floating = os.environ.get("XSUM_PRECISION"), precision(device)
    able = device.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    pays = floating == torch.float32 and large
    return torch.int8 if able and (asked == "int8" if asked else pays) else floating


@cache
def _has_bf16(kind: str) -> bool:
    if kind == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return kind == "cpu" and torch.cpu._is_avx512_bf16_supported()


def autocast(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=precision(device) == torch.bfloat16)


def keep_freed_memory() -> None:
    """Stop glibc from handing each step's tensors back to the system, to fault them in again.

    This holds for the whole process, so programs call it and the library does not.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 2**31 - 1)
        mallopt(mmap_max, 0)
