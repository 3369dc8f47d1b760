"""The `ikra-jit` command of a wheel. It lies outside the package, so as to start without NumPy."""

import os
import signal
import sys


def main() -> None:
    tool = os.path.join(os.path.dirname(__file__), "ikra", "bin", "ikra-jit")
    # Python ignores these, and the tool would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(tool, [tool, *sys.argv[1:]])
