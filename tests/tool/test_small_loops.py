"""Loops and stretches that run in one block or one cluster, and batches with a few problems in each block.

IKRA_TEST_ROUNDS sets how many random programs run, and IKRA_TEST_FIRST_SEED where they start. The GPU is the simulated
one, or the real one with IKRA_TEST_DEVICE=cuda.
"""

import os
from collections import Counter

import numpy as np

from harness import GPU, IS_REAL, ROOT, ToolTest, needs_gpu
from small_programs import NAMES, BatchProgram, SmallProgram

DEFAULT_ROUNDS = 28
FIRST_SEED = int(os.environ.get("IKRA_TEST_FIRST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("IKRA_TEST_ROUNDS", DEFAULT_ROUNDS)))

# For one block, for a cluster, and too large for either's shared memory. A real cluster is eight times as large.
SHAPES = [(2, 3), (37, 41), (3, 601), (13, 7), (211, 5), (43, 53), (83, 97)]
SHAPES += [(101, 103), (7, 1500), (300, 400), (150, 170)] * IS_REAL


@needs_gpu
class OnGpu(ToolTest):
    def run_spec(self, spec, inputs, outputs, seed=0, status=0):
        """Returns the plan, and leaves the outputs in files."""
        env = GPU | {"IKRA_SIMULATOR_SEED": str(seed)}
        words = [self.spec(spec), "--device", "cuda", *self.given(**inputs)]
        files = [f"--out={name}=out-{name}.npy" for name in outputs]
        plan = self.json("explain", *words, env=env)
        self.call("run", *words, *files, env=env, status=status)
        return plan

    def result(self, name):
        return np.load(self.folder / f"out-{name}.npy")

    def test_random_programs_agree_with_numpy(self):
        ways = Counter()
        for seed in SEEDS:
            program = SmallProgram(seed, SHAPES[seed % len(SHAPES)], tiled=seed % 4 == 2, straight=seed % 4 == 1)
            inputs = program.inputs()
            with self.subTest(seed=seed):
                plan = self.run_spec(program.spec(), inputs, NAMES, seed)
                for name, expected in program.results(inputs).items():
                    np.testing.assert_array_equal(self.result(name), expected, name)
                ways.update(("loop", loop.get("runs_on"), bool(loop.get("arrays_on_chip"))) for loop in plan["loops"])
                ways.update(("stretch", stretch["runs_on"], True) for stretch in plan["stretches"])
        wanted = {(kind, crew, True) for kind in ("loop", "stretch") for crew in ("block", "cluster")}
        if len(SEEDS) >= DEFAULT_ROUNDS and not IS_REAL:  # whose larger cluster has room for all
            self.assertEqual((wanted | {("loop", "cluster", False)}) - ways.keys(), set())

    def test_random_batches_agree_with_numpy(self):
        shapes = [(37, 9), (64, 32), (1001, 5), (33, 67)] + [(70001, 7)] * IS_REAL
        batches = 0
        for seed in SEEDS[::2]:
            program = BatchProgram(seed, shapes[seed // 2 % len(shapes)], spoilt=seed % 6 == 4)
            inputs = program.inputs()
            with self.subTest(seed=seed):
                plan = self.run_spec(program.spec(), inputs, NAMES, seed)
                for name, expected in program.results(inputs).items():
                    np.testing.assert_array_equal(self.result(name), expected, name)
                batches += any(loop.get("runs_on") == "batch" for loop in plan["loops"])
        self.assertGreaterEqual(batches, len(SEEDS) // 5)

    def test_a_batch_collects_and_stops_at_a_fault(self):
        spec = """
inputs: {x: {type: i32, shape: [n, 2]}, table: {type: i32, shape: [m]}}
steps: [{repeat: 300, collect: {frames: x}, steps: [{map: 'table[%s]', shape: [n, 2], index: [i, j], into: x}]}]
outputs: [frames]
"""
        for read, crews in (("x[i, 1 - j]", ["batch"]), ("x", [])):  # the second is one map
            x = np.repeat(np.arange(777, dtype=np.int32)[:, None] % 5, 2, axis=1)
            inputs = {"x": x, "table": np.arange(1, 401, dtype=np.int32)}
            loops = self.run_spec(spec % read, inputs, ["frames"])["loops"]
            self.assertEqual([loop["runs_on"] for loop in loops], crews)
            np.testing.assert_array_equal(self.result("frames"), np.arange(1, 301)[:, None, None] + x)
            x[700] = 250
            self.run_spec(spec % read, inputs, ["frames"], status=1)
            self.assertRegex(self.err, r"subscript 400 .*\[700, .\].*pass 150")

    def test_the_fault_is_that_of_the_first_pass_to_have_one(self):
        """The arrays need no barrier here. Each pass has one faulty position, earlier than that of the last."""
        spec = """
inputs: {x: {type: i32, shape: [1, n]}, table: {type: i32, shape: [m]}}
steps:
  - repeat: 100
    counter: r
    collect: {frames: x}
    until: r > 100
    steps: [{map: 'x + table[r >= 3 && i == n - 1 - 97 * (r - 3) ? 1000 + r : 0]', index: [_, i], into: x}]
outputs: [x, frames]
"""
        for n in (500, 6000):
            for seed in range(3):
                inputs = {"x": np.zeros((1, n), np.int32), "table": np.ones(2, np.int32)}
                [loop] = self.run_spec(spec, inputs, ["x", "frames"], seed, status=1)["loops"]
                self.assertEqual(loop["runs_on"], "block" if n == 500 else "cluster")
                self.assertRegex(self.err, rf"(?s)1003.*\[0, {n - 1}\]")


class Explaining(ToolTest):
    def explain(self, workload, *flags, arch="sm_90"):
        folder, name = workload.split("/")
        return self.call("explain", ROOT / f"tools/bench/{folder}/specs/{name}.yaml", "--arch", arch, *flags)

    def test_it_says_which_blocks_run_a_loop_and_why(self):
        on_chip = r"\n  arrays     \d+ in shared memory"
        self.assertRegex(self.explain("npbench/durbin", "--set=n=300"), "one block, as more would wait.*" + on_chip)
        self.assertRegex(self.explain("npbench/durbin"), "a cluster of 16 blocks.*" + on_chip)
        self.assertIn(
            "the whole GPU, as fewer blocks would be slower", self.explain("npbench/durbin", "--set=n=900000")
        )

    def test_a_cluster_is_no_larger_than_the_chip_allows(self):
        self.assertIn("a cluster of 8 blocks", self.explain("npbench/durbin", "--set=n=2000", arch="sm_120"))
        self.assertNotIn("cluster", self.explain("npbench/durbin", arch="sm_80"))

    def test_it_counts_the_barriers_that_are_left(self):
        self.assertIn("barriers   0, for 3 kernels", self.explain("npbench/durbin"))
        self.assertIn("barriers   2, for 5 kernels", self.explain("npbench/nbody"))

    def test_the_coarse_end_of_a_cycle_is_one_launch(self):
        stretch = r"\nsmall steps in a row: one launch.*\n.*a cluster.*\n.*\n.*for \d\d kernels"
        self.assertRegex(self.explain("apps/multigrid", "--set=n=4095"), stretch)
        self.assertNotIn("small steps", self.explain("apps/multigrid", "--set=n=4095", "--host-loops"))
