"""Runs the ikra-jit that IKRA_TEST_TOOL names, in a folder of each test's own."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
TOOL = Path(os.environ["IKRA_TEST_TOOL"]).resolve()
NO_DRIVER = {"IKRA_CUDA_DRIVER": "/nonexistent"}
SIMULATED = {"IKRA_CUDA_DRIVER": os.environ.get("IKRA_TEST_SIMULATOR", "")}
needs_simulator = unittest.skipUnless(SIMULATED["IKRA_CUDA_DRIVER"], "the simulated GPU is not built")
IS_REAL = os.environ.get("IKRA_TEST_DEVICE") == "cuda"
GPU = {"IKRA_TEST_DEVICE": "cuda"} if IS_REAL else SIMULATED
needs_gpu = unittest.skipUnless(all(GPU.values()), "there is no simulated GPU, and IKRA_TEST_DEVICE is not cuda")
DEVICES = {"cpu": NO_DRIVER} | ({"cuda": GPU} if all(GPU.values()) else {})
needs_hdf5 = unittest.skipUnless((TOOL.parent.parent / "lib/libikra-hdf5.so").exists(), "the HDF5 module is not built")
HAS_MPI = shutil.which("mpirun") and (TOOL.parent.parent / "lib" / "libikra-mpi.so").exists()
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_btl": "^tcp",  # the ranks share one machine, of whose network Open MPI 5 may complain
    "ASAN_OPTIONS": "detect_leaks=0",  # Open MPI's own; the ranks suite looks for ours
}


class ToolTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def spec(self, text, name="spec.yaml"):
        (self.folder / name).write_text(text)
        return name

    def environment(self, settings):
        return os.environ | {"IKRA_CACHE_DIR": str(self.folder / "cache")} | settings

    def start(self, *words, env=None, **streams):
        env = self.environment(env or NO_DRIVER)
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        return subprocess.Popen([TOOL, *map(str, words)], cwd=self.folder, env=env, text=True, **streams)

    def call(self, *words, status=0, env=None):
        process = self.start(*words, env=env)
        self.out, self.err = process.communicate()
        self.assertEqual(process.returncode, status, self.err)
        return self.out

    def json(self, *words, env=None):
        return json.loads(self.call(*words, "--json", env=env))

    def ways(self, *flags):
        """For run_in: each device, with and without each of the flags; streamed; and on ranks."""
        on_devices = [f"{device} {flag}".strip() for device in DEVICES for flag in ("", *flags)]
        return [*on_devices, "cpu --memory-limit 40K", *(["ranks"] if HAS_MPI else [])]

    def run_in(self, way, *words, status=0):
        """Gives the outputs that have no file, or None after a failure. A status of None allows any."""
        device, *flags = way.split()
        command = [TOOL, "run", *words, *flags, "--json"]
        if device == "ranks":
            command = ["mpirun", "-n", "2", *command, "--device", "cpu", "--threads", "1", "--distributed"]
        env = self.environment(DEVICES.get(device, OPEN_MPI))
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True, check=False)
        self.status, self.err = done.returncode, done.stderr
        if status is not None:
            self.assertEqual(self.status, status, self.err)
        return None if self.status else json.loads(done.stdout)

    def lines(self, start):
        return [line for line in self.err.splitlines() if line.startswith(start)]

    def given(self, **arrays):
        for name, array in arrays.items():
            np.save(self.folder / f"{name}.npy", array)
        return [word for name in arrays for word in ("--in", f"{name}={name}.npy")]
