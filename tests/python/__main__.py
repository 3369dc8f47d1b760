"""Runs the tests of the `ikra` that Python finds, on the device that IKRA_TEST_DEVICE names."""

import sys
import unittest
from pathlib import Path

import ikra
from places import compiled

EXIT_SKIPPED = 77

try:
    print(compiled("{inputs: {x: }, outputs: [x]}").device)
except ikra.DeviceError as error:
    print(f"skipped: {error}")
    sys.exit(EXIT_SKIPPED)
unittest.main(None, argv=[sys.argv[0], "discover", "-s", str(Path(__file__).parent), *sys.argv[1:]])
