"""Where models run, in which precision, and what happens when a batch does not fit."""

import logging
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch

from hateviz.core.advice import Advice
from hateviz.core.errors import BadInputError
from hateviz.core.settings import settings
from hateviz.ml.encoders.memory import is_out_of_memory, making_room

Item = TypeVar("Item")
Result = TypeVar("Result")

GPU_KINDS = ("cuda", "mps")
# One batch may take this share of a GPU's memory. A token takes about so many bytes for each of its numbers.
_SHARE_OF_MEMORY, _BYTES_A_NUMBER = 1 / 8, 64
_MOST_TOKENS = 65_536

# What went wrong on each GPU that was tried, or None.
_faults: dict[str, str | None] = {}


def pick_device(name: str = "auto") -> str:
    """`auto` takes the first that works of CUDA, MPS and the CPU. Any other name is checked and returned."""
    if name == "cpu":
        return name
    gpus = [kind for kind in GPU_KINDS if getattr(torch, kind).is_available()]
    if "cuda" in gpus:
        gpus[1:1] = (f"cuda:{index}" for index in range(torch.cuda.device_count()))
    if name == "auto":
        known = _why_no_gpu()
        device = next((gpu for gpu in gpus if not _fault(gpu)), "cpu")
        if device == "cpu" and _why_no_gpu() != known:
            logging.getLogger(__name__).warning(f"Running on the {device_name(device)}.")
        return device
    if name not in gpus:
        raise BadInputError(f"There is no device {name!r} here. Use {', '.join(['auto', *gpus, 'cpu'])}.")
    if fault := _fault(name):
        raise BadInputError(
            f"The device {name} cannot be used: {fault}. "
            f"Install a build of torch that suits it, or {Advice('use_cpu')}."
        )
    return name


def _fault(gpu: str) -> str | None:
    """torch calls a card available even where this build has no kernels for it, so compute something."""
    if gpu not in _faults:
        try:
            x = torch.ones(1, 1, 8, 8, device=gpu)
            torch.conv2d(x @ x, x).sum().item()
            _faults[gpu] = None
        except Exception as error:  # From the driver, a library of kernels or torch's own checks.
            _faults[gpu] = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    return _faults[gpu]


def _why_no_gpu() -> str | None:
    return next(filter(None, _faults.values()), None)


def device_name(device: str) -> str:
    kind = torch.device(device).type
    if kind == "cuda":
        return f"{torch.cuda.get_device_name(device)} (CUDA)"
    if kind == "cpu" and (fault := _why_no_gpu()):
        return f"CPU (the GPU cannot be used: {fault})"
    return "Apple GPU (MPS)" if kind == "mps" else kind.upper()


def describe_device(device: str) -> str:
    """For the screen, such as "NVIDIA L4 (CUDA), bfloat16 encoders"."""
    return f"{device_name(device)}, {str(precision(device)).removeprefix('torch.')} encoders"


def precision(device: str) -> torch.dtype:
    """A half precision that the hardware multiplies natively, unless `HATEVIZ_PRECISION` says otherwise."""
    if (setting := settings().precision) != "auto":
        dtype: torch.dtype = getattr(torch, setting)
        return dtype
    kind = torch.device(device).type
    if kind == "cuda":
        generation = torch.cuda.get_device_capability(device)[0]
        return torch.bfloat16 if generation >= 8 else torch.float16 if generation == 7 else torch.float32
    if kind == "cpu":
        return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
    return torch.float16


def tokens_a_batch(device: str, width: int, *, on_cpu: int) -> int:
    """How many tokens of this width one pass takes. A CPU gains nothing from more than `on_cpu`."""
    if device == "cpu":
        return on_cpu
    memory: int = (
        torch.mps.recommended_max_memory()
        if device == "mps"
        else torch.get_device_module(device).get_device_properties(device).total_memory
    )
    return min(int(memory * _SHARE_OF_MEMORY / (_BYTES_A_NUMBER * max(width, 1))) + 1, _MOST_TOKENS)


def send(tensor: torch.Tensor, device: str) -> torch.Tensor:
    """From pinned memory on CUDA, so that the copy overlaps the kernels before it."""
    if device.startswith("cuda"):
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


class ShrinkingBatches:
    """Runs a batch in parts, and halves the parts from then on whenever the device runs out of memory."""

    def __init__(self) -> None:
        self._limit: int | None = None

    def run(
        self, encode: Callable[[Sequence[Item]], Sequence[Result]], items: Sequence[Item], cost: int = 1
    ) -> list[Result]:
        """`cost` is the size of one item, in tokens for example."""

        def in_parts(size: int) -> list[Result]:
            return [each for at in range(0, len(items), size) for each in encode(items[at : at + size])]

        return self.fit(in_parts, len(items), cost)

    @making_room
    def fit(self, work: Callable[[int], Result], count: int, cost: int = 1) -> Result:
        """`work(size)` takes `size` items at a time, at most `count`. It starts over with each new size."""
        while True:
            size = max(1, count if self._limit is None else min(count, self._limit // cost))
            try:
                return work(size)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                if size == 1:
                    self._limit = None  # Once idle models have made room, larger parts may fit again.
                    raise
            self._limit = size // 2 * cost
            torch.cuda.empty_cache()
