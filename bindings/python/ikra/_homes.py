"""Where a call's arrays lie, which decides where it runs and what its results are."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _host, _native
from ._devices import Device
from ._errors import UsageError, refusal
from ._frameworks import FRAMEWORKS, Framework, Union
from ._types import NIL, RECORD, TUPLE, UNION


class Host:
    """The home of a call with no array on a GPU. Its results are NumPy's."""

    framework: Framework | None = None
    gpu: int | None = None
    stream = 0  # the run's own
    has_rooms = True

    def take_all(self, device: Device, given: dict[str, Any]) -> dict[str, _native.Array]:
        """Whatever NumPy has made an array of is replaced by that array in `given`."""
        arrays = {}
        for name, value in given.items():
            framework = FRAMEWORKS[type(value)]
            if framework:
                is_own = framework is self.framework
                capsule = framework.export_own(value) if is_own else self._export(framework, value)
                arrays[name] = _native.from_dlpack(device.context, capsule)
            elif isinstance(value, dict):
                arrays[name] = self._take_fields(device, name, value.values(), list(value))
            elif is_tuple_of_arrays(value):
                arrays[name] = self._take_fields(device, name, value, None)
            else:
                given[name] = array = _host.as_numpy(name, value)
                arrays[name] = _host.borrow(array)
        return arrays

    def take(self, device: Device, name: str, value: Any) -> _native.Array:
        return self.take_all(device, {name: value})[name]

    def _take_fields(self, device: Device, name: str, fields: Iterable[Any], names: list[str] | None) -> _native.Array:
        arrays = [self.take(device, name, field) for field in fields]
        if not arrays:
            raise refusal(UsageError, f"the data of '{name}' has no fields")
        if names and not all(isinstance(key, str) for key in names):
            raise refusal(UsageError, f"the data of '{name}' is a dict, so its keys name fields, but they are {names}")
        return _native.from_fields(arrays, names)

    def _export(self, framework: Framework, array: Any) -> object:
        return framework.export(array, None)

    def room(self, device: Device, scalar: int, shape: tuple[int, ...]) -> tuple[Any, _native.Array] | None:
        """A new array for a result to be computed in, as the caller will have it and as the library does."""
        if scalar not in _host.DTYPES:
            return None
        array: NDArray[Any] = np.empty(shape, _host.DTYPES[scalar])
        return array, _host.borrow(array)

    def give(self, device: Device, result: _native.Array) -> Any:
        """A result that had no such room."""
        return _host.to_numpy(result)


class Gpu(Host):
    """That of the first array on a GPU. The call is queued on its library's stream, and results are that library's."""

    framework: Framework
    gpu: int

    def __init__(self, framework: Framework, gpu: int) -> None:
        self.framework = framework
        self.gpu = gpu
        self.has_rooms = framework.has_empty
        self.stream = framework.stream(gpu)

    def _export(self, framework: Framework, array: Any) -> object:
        """The library refuses one of another GPU."""
        return framework.export(array, self.stream if framework.gpu_of(array) == self.gpu else None)

    def room(self, device: Device, scalar: int, shape: tuple[int, ...]) -> tuple[Any, _native.Array] | None:
        array = self.framework.empty(scalar, shape, self.gpu) if scalar > TUPLE else None
        if array is None:
            return None
        return array, _native.from_dlpack(device.context, self.framework.export_own(array))

    def give(self, device: Device, result: _native.Array) -> Any:
        kind = _native.outline(result)[0]
        if kind > TUPLE:
            return self.framework.adopt(device, result)
        fields = [(name, self.give(device, field)) for name, field in _native.fields_of(result)]
        arrays = tuple(array for _, array in fields)
        if kind == UNION:
            return Union(arrays[0], arrays[1:])
        return None if kind == NIL else dict(fields) if kind == RECORD else arrays


HOST = Host()


def is_tuple_of_arrays(value: object) -> bool:
    """Any other tuple is data, as a list is."""
    return isinstance(value, tuple) and all(hasattr(field, "__dlpack__") for field in value) and len(value) > 0


def home_of(values: Iterable[Any]) -> Host:
    for value in values:
        framework = FRAMEWORKS[type(value)]
        if framework:
            gpu = framework.gpu_of(value)
            if gpu is not None:
                return Gpu(framework, gpu)
        elif isinstance(value, dict) or is_tuple_of_arrays(value):
            home = home_of(value.values() if isinstance(value, dict) else value)
            if home is not HOST:
                return home
    return HOST
