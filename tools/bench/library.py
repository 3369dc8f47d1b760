"""Calls libikra.so."""

import ctypes
from pathlib import Path
from typing import Any


class ContextOptions(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("device", ctypes.c_char_p),
        ("arch", ctypes.c_char_p),
        ("sizes_file", ctypes.c_char_p),
        ("memory_limit", ctypes.c_size_t),
        ("cache_limit", ctypes.c_size_t),
        ("gpu_load", ctypes.c_int),
        ("threads", ctypes.c_int),
        ("no_cache", ctypes.c_bool),
        ("transport", ctypes.c_void_p),
    )


class ProgramOptions(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("math", ctypes.c_int),
        ("no_fuse", ctypes.c_bool),
        ("passes_per_trip", ctypes.c_int64),
        ("host_loops", ctypes.c_bool),
    )


def options(kind: type[ctypes.Structure], **members: Any) -> Any:
    return ctypes.byref(kind(size=ctypes.sizeof(kind), **members))


class Library:
    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path))
        self.library.ikra_error_report.restype = ctypes.c_char_p
        self.library.ikra_array_count.restype = ctypes.c_int64
        self.context = self.make("context_new", None)

    def call(self, name: str, *arguments: Any) -> None:
        error = ctypes.c_void_p()
        if getattr(self.library, f"ikra_{name}")(*arguments, ctypes.byref(error)):
            raise RuntimeError(self.library.ikra_error_report(error).decode())

    def make(self, name: str, *arguments: Any) -> ctypes.c_void_p:
        handle = ctypes.c_void_p()
        self.call(name, *arguments, ctypes.byref(handle))
        return handle
