"""The arrays of PyTorch, CuPy, JAX and any other library with DLPack. This imports none of them."""

from __future__ import annotations

import contextlib
import importlib
import sys
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _host, _native
from ._devices import Device
from ._errors import UsageError, refusal
from ._types import BF16, DTYPE_NAMES

DEFAULT_STREAM = 1  # CUDA's stream 0, as DLPack and ikra_run_start both number it
_CUDA, _CUDA_MANAGED = 2, 13


class DeviceArray:
    """A result on a GPU, where the inputs' library is none that we know. It has DLPack, and NumPy can copy it."""

    __module__ = "ikra"

    def __init__(self, device: Device, array: _native.Array) -> None:
        self._device = device
        self._array = array

    @property
    def shape(self) -> tuple[int, ...]:
        return _native.outline(self._array)[1]

    @property
    def dtype(self) -> str:
        return DTYPE_NAMES[_native.outline(self._array)[0]]

    def __dlpack_device__(self) -> tuple[int, int | None]:
        return _CUDA, self._device.gpu

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """A call has waited for its results, so no stream needs to."""
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a DeviceArray is shared where it lies; numpy.asarray copies it")
        return _native.to_dlpack(self._device.context, self._array)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(_host.to_numpy(self._array), dtype)

    def __repr__(self) -> str:
        return f"<ikra.DeviceArray {self.dtype} {list(self.shape)} on cuda:{self._device.gpu}>"


class Union(NamedTuple):
    """A result of unions on a GPU. Each tag picks among the members, where None stands for nil."""

    tags: Any
    members: tuple[Any, ...]


class Framework:
    """What DLPack itself can do. Each subclass adds its library's streams and memory."""

    has_empty = False

    def gpu_of(self, array: Any) -> int | None:
        kind, number = array.__dlpack_device__()
        return int(number) if kind in (_CUDA, _CUDA_MANAGED) else None

    def stream(self, gpu: int) -> int:
        """That on which the caller's work is queued."""
        return DEFAULT_STREAM

    def export(self, array: Any, stream: int | None) -> object:
        """A capsule, whose data is ready on `stream`; that is None for an array on the host."""
        try:
            return array.__dlpack__(stream=stream)
        except BufferError:
            # Only DLPack 1 can say that memory is read-only, and older libraries do not know the keyword.
            with contextlib.suppress(TypeError):
                return array.__dlpack__(stream=stream, max_version=(1, 0))
            raise

    def export_own(self, array: Any) -> object:
        """The same where the call is on this library's own `stream`."""
        return self.export(array, None)  # which on a GPU stands for stream 0

    def empty(self, scalar: int, shape: tuple[int, ...], gpu: int) -> Any:
        """Memory for a result, or None. Ours could not be used again once it had been given away."""
        return None

    def adopt(self, device: Device, result: _native.Array) -> Any:
        return DeviceArray(device, result)


class Torch(Framework):
    has_empty = True

    def __init__(self) -> None:
        self._torch = sys.modules["torch"]
        self._dtypes = [getattr(self._torch, name, name) for name in DTYPE_NAMES]  # a name is refused
        self._to_dlpack = self._torch.utils.dlpack.to_dlpack

    def gpu_of(self, array: Any) -> int | None:
        return array.get_device() if array.is_cuda else None

    def stream(self, gpu: int) -> int:
        # The public way, through a Stream, takes longer than a launch. torch.compile's own code calls this.
        return self._torch._C._cuda_getCurrentRawStream(gpu) or DEFAULT_STREAM

    def _plain(self, tensor: Any) -> Any:
        """DLPack has no word for a gradient, nor for a sign or a conjugation that is still to be applied."""
        if tensor.requires_grad:
            if self._torch.is_grad_enabled():
                raise refusal(UsageError, "a tensor requires a gradient, which would be lost; pass its .detach()")
            tensor = tensor.detach()
        return tensor.resolve_conj().resolve_neg() if tensor.is_conj() or tensor.is_neg() else tensor

    def export(self, array: Any, stream: int | None) -> object:
        return super().export(self._plain(array), stream)

    def export_own(self, array: Any) -> object:
        return self._to_dlpack(self._plain(array))

    def empty(self, scalar: int, shape: tuple[int, ...], gpu: int) -> Any:
        return self._torch.empty(shape, dtype=self._dtypes[scalar], device=gpu)

    def adopt(self, device: Device, result: _native.Array) -> Any:
        return self._torch.from_dlpack(_native.to_dlpack(device.context, result))


class CuPy(Framework):
    has_empty = True

    def __init__(self) -> None:
        self._cupy = sys.modules["cupy"]

    def gpu_of(self, array: Any) -> int | None:
        return int(array.device.id)

    def stream(self, gpu: int) -> int:
        return self._cupy.cuda.get_current_stream(gpu).ptr or DEFAULT_STREAM

    def export_own(self, array: Any) -> object:
        return array.__dlpack__(stream=-1)  # which asks for no ordering

    def empty(self, scalar: int, shape: tuple[int, ...], gpu: int) -> Any:
        if scalar == BF16 or gpu != self._cupy.cuda.runtime.getDevice():
            return None
        return self._cupy.empty(shape, _host.DTYPES[scalar])

    def adopt(self, device: Device, result: _native.Array) -> Any:
        return self._cupy.from_dlpack(DeviceArray(device, result))


class Jax(Framework):
    """Its public functions for DLPack take ten times as long as a small call, so this uses those that they end in."""

    def __init__(self) -> None:
        self._jaxlib = importlib.import_module("jaxlib._jax")
        self._gpus: dict[object, int | None] = {}  # by sharding
        self._devices: dict[int | None, object] = {}  # by GPU

    def gpu_of(self, array: Any) -> int | None:
        try:
            return self._gpus[array.sharding]
        except KeyError:
            gpu = super().gpu_of(array)
        except AttributeError:
            raise refusal(UsageError, "JAX cannot trace a call; make it outside jit, grad and vmap") from None
        self._devices[gpu] = next(iter(array.sharding.device_set))
        self._gpus[array.sharding] = gpu
        return gpu

    def export_own(self, array: Any) -> object:
        return self._jaxlib.buffer_to_dlpack_managed_tensor(array)  # which waits until it is ready

    def adopt(self, device: Device, result: _native.Array) -> Any:
        capsule = _native.to_dlpack(device.context, result)
        return self._jaxlib.dlpack_managed_tensor_to_buffer(capsule, self._devices[device.gpu], None)


_KNOWN: dict[str, type[Framework]] = {"torch": Torch, "cupy": CuPy, "jax": Jax, "jaxlib": Jax}


@cache
def _framework_of_package(package: str) -> Framework:
    return _KNOWN.get(package, Framework)()


class _Frameworks(dict[type, Framework | None]):
    def __missing__(self, kind: type) -> Framework | None:
        packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
        package = next((package for package in packages if package in _KNOWN), "")
        has_dlpack = hasattr(kind, "__dlpack__") and not issubclass(kind, np.ndarray)
        self[kind] = _framework_of_package(package) if has_dlpack else None
        return self[kind]


FRAMEWORKS = _Frameworks()
"""By the class of an array. None stands for NumPy."""
