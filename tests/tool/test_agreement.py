"""Generated programs give the same bits on the CPU and on a GPU, fused or not.

IKRA_TEST_ROUNDS sets how many, and IKRA_TEST_FIRST_SEED where they start. The GPU is the simulated one, or the real one
with IKRA_TEST_DEVICE=cuda.
"""

import functools
import os
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

from generator import BORDERS, SCALARS, VERBS, Program
from harness import NO_DRIVER, SIMULATED, ToolTest

DEFAULT_ROUNDS = 200
FIRST_SEED = int(os.environ.get("IKRA_TEST_FIRST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("IKRA_TEST_ROUNDS", DEFAULT_ROUNDS)))
IS_REAL = os.environ.get("IKRA_TEST_DEVICE") == "cuda"
# The harness hides the driver from a call that has no environment of its own.
GPU = {"IKRA_TEST_DEVICE": "cuda"} if IS_REAL else SIMULATED
PATIENCE_S = 120


class Agreement(ToolTest):
    references = {}  # Both comparisons need the fused CPU's results, which are computed once.

    def outcome(self, seed, device, *options):
        words = ["run", f"{seed}.yaml", "--json", "--math", "strict", "--no-cache", "--device", device, *options]
        with self.start(*words, env=GPU if device == "cuda" else NO_DRIVER) as process:
            try:
                out, err = process.communicate(timeout=PATIENCE_S)
            except subprocess.TimeoutExpired:
                process.kill()
                return "", f"no end after {PATIENCE_S} s"
        return out, f"status {process.returncode}: {err}" if process.returncode else None

    def complaint(self, way, seed):
        self.spec(Program(seed).text, f"{seed}.yaml")
        if seed not in self.references:
            self.references[seed] = self.outcome(seed, "cpu")
        expected, error = self.references[seed]
        if error:
            return f"cpu: {error}"
        found, error = self.outcome(seed, *way)
        if not error and found != expected:  # As text, which tells the two zeros apart and makes NaN equal itself.
            place = len(os.path.commonprefix([found, expected]))
            near = slice(max(place - 60, 0), place + 60)
            error = f"differs from the CPU at character {place}\n  {found[near]}\n  {expected[near]}"
        return error and f"{' '.join(way)}: {error}"

    def compare(self, *way):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for seed, complaint in zip(SEEDS, pool.map(functools.partial(self.complaint, way), SEEDS), strict=True):
                if complaint:
                    with self.subTest(seed=seed):
                        self.fail(f"seed {seed}, {complaint}\n{Program(seed).text}")

    def test_fusion_changes_nothing(self):
        self.compare("cpu", "--no-fuse")

    @unittest.skipUnless(all(GPU.values()), "there is no simulated GPU, and IKRA_TEST_DEVICE is not cuda")
    def test_the_gpu_agrees_with_the_cpu(self):
        self.compare("cuda")

    def test_the_default_seeds_cover_the_language(self):
        wanted = {*VERBS, *SCALARS, "tuple", "record", "union", "nil", "empty"}
        wanted |= {"repeat", "while", "if", "else", "counter", "until", "collect"}
        wanted |= {"where", "init", "restart", "by", "offsets"}
        wanted |= {f"border {border}" for border in BORDERS} | {f"rank {rank}" for rank in range(4)}
        ops = "sum product min max any all bit_and bit_or bit_xor mean argmin argmax add first last compose"
        wanted |= {f"op {op}" for op in ops.split()}
        self.assertEqual(wanted.difference(*(Program(seed).covered for seed in range(DEFAULT_ROUNDS))), set())
