"""One compiled signature of a function, and a call of it."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Callable
from functools import cache, partial
from typing import Any, cast

import numpy as np

from . import _host, _native
from ._devices import Device
from ._homes import Host
from ._watch import Execution, Progress


@cache
def _results_class(names: tuple[str, ...]) -> Any:
    results: Any = cast(Any, namedtuple)("Results", names, rename=True)
    results.__reduce__ = lambda self: (_results, (names, tuple(self)))
    return results


def _results(names: tuple[str, ...], values: Any) -> Any:
    """Pickle finds the class again by way of this."""
    return _results_class(names)._make(values)


def _bundler(names: tuple[str, ...]) -> Callable[[list[Any]], Any]:
    if len(names) > 1:
        return partial(_results, names)
    return lambda values: values[0] if values else None


class Variant:
    def __init__(self, device: Device, program: _native.Program, resume: bool, progress: Progress) -> None:
        self._device = device
        self._new_execution = partial(Execution, program, resume, progress)
        inputs, self._outputs = _native.program_variables(program)
        self._input_types = {name: scalar for name, scalar, _ in inputs}
        self._bundle = _bundler(tuple(name for name, _, _ in self._outputs))
        self._runs_straight = _native.program_runs_straight(program)
        self._idle: list[Execution] = []  # as many as threads have called at once

    def call(
        self, home: Host, given: dict[str, Any], arrays: dict[str, _native.Array], params: dict[str, complex]
    ) -> Any:
        """`arrays` are the `given` inputs, as they were taken."""
        try:
            execution = self._idle.pop()
        except IndexError:
            execution = self._new_execution()
        run = execution.run
        try:
            for name, array in arrays.items():
                if type(given[name]) is np.ndarray:
                    array = self._converted(name, given[name], array)
                _native.run_bind(run, name, array)
            for name, value in params.items():
                _native.run_set(run, name, value)
            results = []
            for name, scalar, rank in self._outputs:
                results.append(self._make_room(run, home, name, scalar, rank) if home.has_rooms else None)
            if self._runs_straight and home.gpu is not None:
                _native.run_execute(run, home.stream, False)  # all is queued at once, so there is nothing to watch
            else:
                execution.execute(home.stream)
            for i, result in enumerate(results):
                if result is None:
                    results[i] = home.give(self._device, _native.run_result(run, self._outputs[i][0]))
            return self._bundle(results)
        finally:
            _native.run_reset(run)
            self._idle.append(execution)

    def _converted(self, name: str, given: Any, array: _native.Array) -> _native.Array:
        converted = _host.as_type(given, self._input_types[name])
        return array if converted is given else _host.borrow(converted)

    def _make_room(self, run: _native.Run, home: Host, name: str, scalar: int, rank: int) -> Any:
        """The array that an output will be computed in, or None if it has to be fetched afterwards."""
        shape = _native.run_output_shape(run, name, rank)
        room = None if -1 in shape else home.room(self._device, scalar, shape)
        if room is None:
            return None
        _native.run_bind_output(run, name, room[1])
        return room[0]
