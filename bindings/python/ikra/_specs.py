"""A spec, from its text, a file or a dict, and the programs that it gives."""

from __future__ import annotations

import json
import os
import re
import threading
from collections.abc import Mapping
from typing import Any, NamedTuple

from . import _native
from ._devices import Device
from ._errors import SpecWarning, UsageError, refusal, warn

Source = str | os.PathLike[str] | Mapping[str, Any]


class Declaration(NamedTuple):
    name: str
    has_type: bool
    has_shape: bool
    has_default: bool
    is_const: bool


class ProgramOptions(NamedTuple):
    """The last arguments of _native.program_new."""

    math: int
    fuse: bool
    trap_nan: bool
    line_info: bool


def _is_text(source: str) -> bool:
    """No spec can do without a key."""
    return bool(re.search(r"\n|:\s|^\s*\{", source))


def _as_json(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, complex):
        return [value.real, value.imag]
    if hasattr(value, "tolist"):
        return value.tolist()
    raise refusal(UsageError, f"a spec holds text, numbers, lists and dicts, not a {type(value).__name__}")


def _setting(value: complex) -> str:
    if isinstance(value, complex):
        return f"[{value.real!r}, {value.imag!r}]"
    return json.dumps(value)


class Spec:
    def __init__(self, source: Source) -> None:
        self.name = "spec"
        if isinstance(source, Mapping):
            text = json.dumps(source, indent=1, ensure_ascii=False, default=_as_json)
            self._builder = _native.builder_new(b"<spec>", text)
        elif isinstance(source, str) and _is_text(source):
            self._builder = _native.builder_new(b"<spec>", source)
        else:
            # Its files are read later, when the working directory may be another.
            path = os.path.abspath(source)
            self._builder = _native.builder_new(os.fsencode(path), None)
            self.name = os.path.splitext(os.path.basename(path))[0]
        inputs, params = _native.builder_declarations(self._builder)
        self.inputs = {declared[0]: Declaration(*declared) for declared in inputs}
        self.params = {declared[0]: Declaration(*declared) for declared in params}
        self.lock = threading.RLock()  # a builder is one thread's at a time
        self._warned: set[str] = set()

    def compile(
        self, device: Device, options: ProgramOptions, models: dict[str, _native.Array], settings: dict[str, complex]
    ) -> _native.Program:
        """For inputs like `models`, and with `settings` in place of the defaults."""
        with self.lock:
            changed = []
            try:
                for name in self.inputs:
                    _native.builder_input_like(self._builder, name, models.get(name))
                for name, value in settings.items():
                    _native.builder_set(self._builder, name, _setting(value))
                    changed.append(name)
                program = _native.program_new(device.context, self._builder, *options)
            finally:
                for name in changed:
                    _native.builder_set(self._builder, name, None)
            fresh = [report for report in _native.program_warnings(program) if report not in self._warned]
            warn(fresh, SpecWarning)
            self._warned.update(fresh)
        device.pass_on_warnings()
        return program
