"""A second device, "sim", that computes on the CPU and refuses what CUDA and MPS refuse.

It finds tensors on the wrong device, float64, and work that cannot cope with a full memory. It says nothing
of real kernels or speed. torch cannot forget a device, so call `install` only in a process of its own.
"""

import math
import weakref
from functools import partial
from types import SimpleNamespace

import torch
from torch.utils import _pytree as pytree
from torch.utils import backend_registration
from torch.utils._python_dispatch import return_and_correct_aliasing

from hateviz.ml.encoders import devices

aten = torch.ops.aten
_CROSSING = {aten.copy_, aten._to_copy, aten._copy_from}
# A GPU's tensor can be indexed with the CPU's, but not the other way round.
_INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
_counted = weakref.WeakSet()


class Memory:
    """In bytes. `refusals` counts the times that `limit` was met."""

    used = peak = refusals = 0
    limit = math.inf

    @classmethod
    def take(cls, storage):
        if storage in _counted:
            return
        if cls.used + storage.nbytes() > cls.limit:
            cls.refusals += 1
            raise torch.OutOfMemoryError("sim out of memory")
        _counted.add(storage)
        cls.used += storage.nbytes()
        cls.peak = max(cls.peak, cls.used)
        weakref.finalize(storage, cls._give_back, storage.nbytes())

    @classmethod
    def _give_back(cls, size):
        cls.used -= size


class SimTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, real):
        if real.dtype is torch.float64:
            raise TypeError("sim does not support float64")
        Memory.take(real.untyped_storage())
        # A view of an ordinary tensor is an ordinary tensor, even in inference mode.
        with torch.inference_mode(real.is_inference()):
            layout = {"strides": real.stride(), "storage_offset": real.storage_offset(), "dtype": real.dtype}
            self = cls._make_wrapper_subclass(cls, real.shape, device="sim:0", **layout)
        self.real_tensor = real
        return self

    def __repr__(self):
        return f"sim({self.real_tensor!r})"

    def __deepcopy__(self, memo):
        copy = self.detach().clone().requires_grad_(self.requires_grad)
        return torch.nn.Parameter(copy, self.requires_grad) if isinstance(self, torch.nn.Parameter) else copy

    def tolist(self):
        return self.real_tensor.tolist()

    def numpy(self):
        raise TypeError("can't convert sim:0 device type tensor to numpy. Use Tensor.cpu() first.")

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return _compute(operation, *args, **kwargs or {})


def _compute(operation, *args, **kwargs):
    kind = operation.overloadpacket
    checked = (args[0], args[2:]) if kind in _INDEXING else (args, kwargs)
    if kind not in _CROSSING and any(_on_cpu(each) and each.dim() for each in pytree.tree_leaves(checked)):
        raise RuntimeError(f"Expected all tensors to be on the same device, but {operation} met sim and cpu")
    leaves = kwargs.get("device") is not None and kwargs["device"].type == "cpu"
    real_args, real_kwargs = pytree.tree_map(_real, (args, kwargs))
    with torch._C._DisableAutocast():
        result = operation(*real_args, **real_kwargs)
    if leaves:
        return result
    if (
        operation._schema.is_mutable
        and result is real_args[0]
        and torch.Tag.inplace_view not in operation.tags
    ):
        return args[0]
    result = pytree.tree_map_only(torch.Tensor, SimTensor, result)
    return return_and_correct_aliasing(operation, args, kwargs, result) if result is not None else None


def _on_cpu(value):
    return isinstance(value, torch.Tensor) and not isinstance(value, SimTensor)


def _real(value):
    if isinstance(value, torch.device):
        return torch.device("cpu")
    return value.real_tensor if isinstance(value, SimTensor) else value


class _Backend(backend_registration._DummyBackendModule):
    def get_amp_supported_dtype(self):
        return [torch.bfloat16, torch.float16]

    def get_device_properties(self, device):
        return SimpleNamespace(total_memory=16 * 2**30)


def _autocast(operation, *args, **kwargs):
    dtype = torch.get_autocast_dtype("sim")
    with torch.autocast("sim", enabled=False):
        args = pytree.tree_map_only(torch.Tensor, lambda x: x.to(dtype) if x.is_floating_point() else x, args)
        return operation(*args, **kwargs)


_libraries = []


def install():
    backend_registration._setup_privateuseone_for_python_backend("sim", _Backend())
    devices.GPU_KINDS = ("sim",)
    library = torch.library.Library("aten", "IMPL")
    every_operation = torch.library.Library("_", "IMPL")
    _libraries.extend([library, every_operation])
    every_operation.fallback(torch.library.fallthrough_kernel, "AutocastPrivateUse1")
    for operation in (aten.linear.default, aten.scaled_dot_product_attention.default):
        library.impl(operation, partial(_autocast, operation), "AutocastPrivateUse1")
    for operation in (
        aten.empty.memory_format,
        aten.empty_strided.default,
        aten.arange.start_step,
        aten.arange.start,
        aten.arange.default,
    ):
        library.impl(operation, lambda *a, _run=operation, **k: _compute(_run, *a, **k), "PrivateUse1")
    library.impl(
        "_copy_from", lambda source, target, *_: _compute(aten.copy_.default, target, source), "PrivateUse1"
    )
