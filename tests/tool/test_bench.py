"""tools/bench/programs.py, at small sizes on the CPU, where it holds our results against NumPy."""

import os
import subprocess
import sys

from harness import ROOT, TOOL, ToolTest

NAMES = ["row_update", "wave2d_sources", "spmv", "vadv", "floyd_warshall"]  # the others of their group need SciPy


class Programs(ToolTest):
    def measure(self, tool, *names):
        command = [sys.executable, ROOT / "tools/bench/programs.py", tool, *names, "--small", "--device=cpu"]
        done = subprocess.run([*command, "--peers=none"], capture_output=True, text=True, check=False)
        return done.returncode, [row.split("|")[-2].strip() for row in done.stdout.splitlines()[2:]]

    def test_whole_programs_are_right(self):
        self.assertEqual(self.measure(TOOL, *NAMES), (0, ["right"] * len(NAMES)))

    def test_a_peer_that_runs_in_numpy_is_a_model(self):
        self.assertEqual(self.measure(TOOL, "crc16", "kmers"), (0, ["right"] * 2))

    def test_a_program_that_fails_does_not_stop_the_others(self):
        choosy = self.folder / "choosy"
        choosy.write_text(f'#!/bin/sh\ncase "$2" in *crc16*) exit 1;; esac\nexec "{TOOL}" "$@"\n')
        os.chmod(choosy, 0o755)
        self.assertEqual(self.measure(choosy, "crc16", "compute"), (1, ["WRONG; it does not run", "right"]))

    def test_a_wrong_result_is_reported(self):
        careless = self.folder / "careless"
        careless.write_text(f'#!/bin/sh\nexec "{TOOL}" "$@" --set dtr=0.2\n')
        os.chmod(careless, 0o755)
        status, (verdict,) = self.measure(careless, "vadv")
        self.assertEqual(status, 1)
        self.assertIn("WRONG; ours: out is off by", verdict)
