"""While a call runs: other threads, progress, printed lines and Ctrl-C."""

import contextlib
import io
import os
import signal
import sys
import threading
import time
from unittest import mock

from ikra import _watch
from places import Case, compiled

LOOP = """
params: {passes: 1000000000000}
steps:
  - {map: i, shape: 5000, index: i, into: u}
  - repeat: passes
    steps:
      - {sort: (u * 7 + 1) % 5003, into: u}
outputs: [u]
"""
TALKING = "{params: {n: 3}, steps: [{repeat: n, counter: t, steps: [{print: 'pass {t}'}]}], outputs: [n]}"


class Enough(Exception):
    pass


def interrupt():
    os.kill(os.getpid(), signal.SIGINT)


class LongCalls(Case):
    def test_ctrl_c_cancels_and_the_function_goes_on(self):
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        sent = []
        function = compiled(LOOP, progress=lambda done, most: sent or sent.append(interrupt()))
        self.assertRaises(KeyboardInterrupt, function)
        self.assertEqual(function(passes=0)[7], 7)
        with self.assertRaises(KeyboardInterrupt):  # Python's own handler is back
            interrupt()
            time.sleep(5)

    def test_a_callback_sees_passes_rise_and_cancels_by_raising(self):
        seen = []

        def watch(done, most):
            seen.append((done, most, threading.current_thread() is threading.main_thread()))
            if done > seen[0][0]:
                raise Enough

        self.assertRaises(Enough, compiled(LOOP, progress=watch))
        self.assertEqual(seen[-1][1:], (10**12, False))

    def test_progress_is_shown_in_a_notebook_and_cleared(self):
        class Screen(io.StringIO):
            def flush(self):
                if ": pass" in self.getvalue() and not self.getvalue().endswith("\r"):
                    raise Enough

        screen = Screen()
        with (
            mock.patch.dict(sys.modules, ipykernel=sys),
            mock.patch.object(_watch, "_QUIET_SECONDS", 0),
            contextlib.redirect_stderr(screen),
        ):
            self.assertRaises(Enough, compiled(LOOP))
        self.assertRegex(screen.getvalue(), r"\rrunning for \d+ s: pass \d+ of 1000000000000 \(0%\)\r +\r\Z")

    def test_printed_lines_go_to_pythons_stdout(self):
        with contextlib.redirect_stdout(io.StringIO()) as lines:
            compiled(TALKING)()
        self.assertEqual(lines.getvalue(), "pass 0\npass 1\npass 2\n")

    def test_ctrl_c_between_two_lines_is_still_a_keyboard_interrupt(self):
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        function = compiled(TALKING)
        with contextlib.redirect_stdout(io.StringIO()):
            function()
            threading.Timer(0.05, interrupt).start()
            self.assertRaises(KeyboardInterrupt, function, n=10**12)
            self.assertEqual(function(), 3)

    def test_a_line_that_cannot_be_printed_ends_the_call(self):
        closed = io.StringIO()
        closed.close()
        with contextlib.redirect_stdout(closed):
            self.assertRaisesRegex(ValueError, "closed", compiled(TALKING), n=10**12)
