"""A thread that looks after long calls, whose own threads are in C: it shows their progress, and cancels on Ctrl-C.

A call only enters itself in a set, which costs a short one next to nothing. The thread sleeps while there are none.
"""

from __future__ import annotations

import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable

from . import _native

Progress = bool | Callable[[int, int | None], object] | None

_TICK_SECONDS = 0.1
_QUIET_SECONDS = 1.0


def _has_audience() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Execution:
    """The executions of one run, one at a time."""

    def __init__(self, program: _native.Program, resume: bool, progress: Progress) -> None:
        self._line = _StatusLine()
        self.run = _native.run_new(program, self._line.print, resume)
        self._progress = progress
        self._lock = threading.Lock()  # between a tick and the end of an execution
        self._started = 0.0

    def execute(self, stream: int) -> None:
        self._started = time.monotonic()
        try:
            _watcher.watch(self)
            _native.run_execute(self.run, stream, threading.get_ident() == _watcher.main_thread)
        finally:
            with self._lock:
                _watcher.executions.discard(self)
            self._line.end()

    def tick(self) -> None:
        with self._lock:
            if self not in _watcher.executions:
                return
            # Another handler may not mean to stop the call, and cannot be asked before it has ended.
            heeds_interrupts = signal.getsignal(signal.SIGINT) is signal.default_int_handler
            if self._line.failure or _native.run_should_stop(self.run, heeds_interrupts):
                _native.run_cancel(self.run)
            else:
                self._line.attempt(self._report)

    def _report(self) -> None:
        seconds = time.monotonic() - self._started
        passes, most = _native.run_progress(self.run) or (None, 0)
        if callable(self._progress):
            if passes is not None:
                self._progress(passes, most or None)
        elif seconds >= _QUIET_SECONDS and (_has_audience() if self._progress is None else self._progress):
            count = "" if passes is None else f": pass {passes}"
            share = f" of {most} ({passes / most:.0%})" if passes is not None and most else ""
            self._line.show(f"running for {seconds:.0f} s{count}{share}")


class _StatusLine:
    """What an execution shows. An exception on the watcher's thread is kept to be raised by the call."""

    def __init__(self) -> None:
        self._width = 0
        self.failure: BaseException | None = None

    def attempt(self, action: Callable[[], None]) -> None:
        try:
            action()
        except BaseException as error:
            self.failure = self.failure or error

    def show(self, text: str) -> None:
        self._width = max(self._width, len(text))
        print(f"\r{text:{self._width}}", end="", file=sys.stderr, flush=True)

    def _clear(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)
            self._width = 0

    def print(self, line: str) -> None:
        self._clear()
        print(line, flush=True)

    def end(self) -> None:
        if self._width:
            self.attempt(self._clear)
        failure, self.failure = self.failure, None
        if failure:
            raise failure from None


class _Watcher:
    def __init__(self) -> None:
        self.executions: set[Execution] = set()
        self.main_thread = threading.main_thread().ident
        self._is_awake = False
        self._has_thread = False
        self._alarm: queue.SimpleQueue[bool] = queue.SimpleQueue()

    def watch(self, execution: Execution) -> None:
        self.executions.add(execution)
        if self._is_awake:
            return
        # Ctrl-C may strike anywhere here, so each flag is set after what it tells of. A second thread does no harm.
        if not self._has_thread:
            threading.Thread(target=self._keep_watch, name="ikra watcher", daemon=True).start()
            self._has_thread = True
        self._alarm.put(True)
        self._is_awake = True

    def _keep_watch(self) -> None:
        while self._alarm.get():
            # It says that it sleeps before it looks, so a call that comes between the two sounds the alarm.
            while self._tick():
                self._is_awake = True

    def _tick(self) -> bool:
        time.sleep(_TICK_SECONDS)
        self._is_awake = False
        executions = list(self.executions)
        for execution in executions:
            execution.tick()
        return bool(executions)


def _start_afresh() -> None:
    global _watcher
    _watcher = _Watcher()


_watcher = _Watcher()
os.register_at_fork(after_in_child=_start_afresh)
