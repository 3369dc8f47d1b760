"""Where the package's tests run: on the CPU, and on the simulated or a real GPU if IKRA_TEST_DEVICE is cuda."""

import os
import tempfile
import unittest
from pathlib import Path

import numpy as np

import ikra
from ikra import _devices, _host

DEVICE = os.environ.get("IKRA_TEST_DEVICE", "cpu")
IS_SIMULATED = "IKRA_CUDA_DRIVER" in os.environ
needs_gpu = unittest.skipUnless(DEVICE == "cuda", "IKRA_TEST_DEVICE is not cuda")
needs_real_gpu = unittest.skipUnless(DEVICE == "cuda" and not IS_SIMULATED, "there is no real GPU")

CACHE = tempfile.TemporaryDirectory()
os.environ["IKRA_CACHE_DIR"] = CACHE.name


def compiled(spec, **options):
    return ikra.compile(spec, **{"device": DEVICE} | options)


def one_step(step, declared="", **options):
    """A function from x to y."""
    return compiled(f"inputs: {{x: {{{declared}}}}}\nsteps:\n  - {{{step}, into: y}}\noutputs: [y]\n", **options)


def on_gpu(array):
    """As from a library that the package does not know: an object with nothing but DLPack, which uploads."""
    device = _devices.open_device(_devices.DeviceOptions(DEVICE, None, 0, 0, True))
    return ikra.DeviceArray(device, _host.borrow(np.asarray(array)))


class Case(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def expect(self, result, expected, dtype=None):
        expected = np.asarray(expected, dtype)
        self.assertIs(type(result), np.ndarray)
        self.assertEqual((result.dtype, result.shape), (expected.dtype, expected.shape))
        np.testing.assert_array_equal(result, expected)
