"""The process's contexts. Functions share them, and so share each device's pool of memory."""

import os
import threading
from typing import NamedTuple

from . import _native
from ._errors import warn


class DeviceOptions(NamedTuple):
    """The arguments of _native.context_new."""

    device: str | None  # None for a context that only checks and describes
    arch: str | None
    memory_limit: int
    threads: int
    cache: bool


class Device:
    def __init__(self, options: DeviceOptions) -> None:
        self.context = _native.context_new(*options)
        number, self.name = _native.context_device(self.context)
        self.gpu = number if number >= 0 else None
        self._warned = 0

    def pass_on_warnings(self) -> None:
        reports = _native.context_warnings(self.context)
        fresh, self._warned = reports[self._warned :], len(reports)
        warn(fresh, RuntimeWarning)


_devices: dict[tuple[DeviceOptions, int | None], Device] = {}
_lock = threading.RLock()


def open_device(options: DeviceOptions, gpu: int | None = None) -> Device:
    """Where the options leave a choice, it is the `gpu` that the arguments lie on."""
    return _devices.get((options, gpu)) or _open_anew(options, gpu)


def _open_anew(options: DeviceOptions, gpu: int | None) -> Device:
    wanted = options
    if gpu is not None and options.device in ("auto", "cuda"):
        wanted = options._replace(device=f"cuda:{gpu}")
    with _lock:
        device = _devices.get((wanted, None)) or Device(wanted)
        if device.gpu is not None:
            device = _devices.setdefault((options._replace(device=f"cuda:{device.gpu}"), None), device)
        _devices[wanted, None] = _devices[options, gpu] = device
    return device


def release_memory() -> None:
    """Gives back the memory that is held for later calls, so that other libraries can have it."""
    for device in list(_devices.values()):
        _native.context_release_memory(device.context)


def _start_afresh() -> None:
    global _lock
    _lock = threading.RLock()
    _devices.clear()


# A child cannot use its parent's contexts.
os.register_at_fork(after_in_child=_start_afresh)
