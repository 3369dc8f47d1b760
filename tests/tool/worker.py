"""A process of `ikra-tests --results`, which runs one spec after another and keeps its devices open."""

import contextlib
import os
import subprocess
import tempfile
import threading

from harness import TOOL

COMMAND = [TOOL.with_name("ikra-tests"), "--results"]
PATIENCE_S = 120


class Worker:
    def __init__(self, folder, env):
        self.folder, self.env, self.process = folder, os.environ | env, None

    def start(self):
        self.err = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self.err}
        self.process = subprocess.Popen(COMMAND, cwd=self.folder, env=self.env, text=True, **pipes)
        self.hung = False

    def give_up(self):
        self.hung = True
        self.process.kill()

    @contextlib.contextmanager
    def patience(self):
        timer = threading.Timer(PATIENCE_S, self.give_up)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()

    def run(self, *request):
        """Gives the outputs as text, and an error or None. After an error, the next spec gets a new process."""
        if not self.process:
            self.start()
        lines = []
        with self.patience(), contextlib.suppress(BrokenPipeError):
            print(*request, file=self.process.stdin, flush=True)
            for line in self.process.stdout:
                if line == "end\n":
                    return "".join(lines), None
                lines.append(line)
        return "", self.stop() or "it ended without a result"

    def stop(self):
        """Gives an error or None. The sanitizers tell of leaks only now."""
        if not self.process:
            return None
        with self.patience():
            self.process.communicate()
        status, self.process = self.process.returncode, None
        with self.err:
            self.err.seek(0)
            if self.hung:
                return f"no end after {PATIENCE_S} s"
            return f"status {status}: {self.err.read()}" if status else None
