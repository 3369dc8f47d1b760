"""A spec, from its text, a file or a dict, and the programs that it gives."""

from __future__ import annotations

import contextlib
import json
import os
import re
import threading
import weakref
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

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
    if isinstance(value, type | np.dtype):
        raise refusal(UsageError, f"a spec names a type by text such as 'f32', not by {value!r}")
    if hasattr(value, "tolist"):
        return value.tolist()
    raise refusal(UsageError, f"a spec holds text, numbers, lists and dicts, not a {type(value).__name__}")


def _with_complex_type(input: Any) -> Any:
    """Complex data is written as pairs, which would otherwise be read as one more axis."""
    if not isinstance(input, Mapping) or "type" in input:
        return input
    with contextlib.suppress(ValueError):  # the library tells what is wrong with ragged data
        dtype = np.asarray(input.get("data")).dtype
        if dtype.kind == "c":
            return {**input, "type": "c64" if dtype == np.complex64 else "c128"}
    return input


def _text_of(spec: Mapping[str, Any]) -> str:
    inputs = spec.get("inputs")
    if isinstance(inputs, Mapping):
        spec = {**spec, "inputs": {name: _with_complex_type(input) for name, input in inputs.items()}}
    return json.dumps(spec, indent=1, ensure_ascii=False, default=_as_json)


def _setting(value: complex) -> str:
    if isinstance(value, complex):
        return f"[{value.real!r}, {value.imag!r}]"
    return json.dumps(value)


class Spec:
    def __init__(self, path: str | None, text: str | None) -> None:
        """Of the two, one is given."""
        self._source = path, text
        self._builder = _native.builder_new(os.fsencode(path or "<spec>"), text)
        self.name = os.path.splitext(os.path.basename(path))[0] if path else "spec"
        inputs, params = _native.builder_declarations(self._builder)
        self.inputs = {declared[0]: Declaration(*declared) for declared in inputs}
        self.params = {declared[0]: Declaration(*declared) for declared in params}
        self.lock = threading.RLock()  # a builder is one thread's at a time
        self._warned: set[str] = set()
        _specs.add(self)

    @staticmethod
    def of(source: Source) -> Spec:
        if isinstance(source, Mapping):
            return Spec(None, _text_of(source))
        if isinstance(source, str) and _is_text(source):
            return Spec(None, source)
        if isinstance(source, str | os.PathLike):
            # Its files are read later, when the working directory may be another.
            return Spec(os.path.abspath(source), None)
        raise refusal(UsageError, f"a spec is YAML text, a path or a dict, not a {type(source).__name__}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Spec, self._source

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


_specs: weakref.WeakSet[Spec] = weakref.WeakSet()
_one_fork_at_a_time = threading.Lock()
_held_for_fork = contextlib.ExitStack()


def _hold_all() -> None:
    """A child would find a builder that another thread was using half changed, and locked for ever."""
    _held_for_fork.enter_context(_one_fork_at_a_time)
    for spec in list(_specs):
        _held_for_fork.enter_context(spec.lock)


def _release_all() -> None:
    _held_for_fork.pop_all().close()


os.register_at_fork(before=_hold_all, after_in_parent=_release_all, after_in_child=_release_all)
