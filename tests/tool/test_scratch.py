"""Scratch arrays in registers, in shared memory and in device memory, against Python's lists."""

import json
import os

from harness import GPU, NO_DRIVER, ToolTest, needs_gpu
from random_scratch import FUNCTIONS, Block, BlockInStep
from worker import Worker

FIRST_SEED = int(os.environ.get("IKRA_TEST_FIRST_SEED", 0))
ROUNDS = int(os.environ.get("IKRA_TEST_ROUNDS", 8))
POSITIONS = 37
# The length, whether the compiler knows it, and whether all subscripts are constants.
KINDS = [(40, True, False), (13, False, False), (8, True, True), (400, True, False)]


def spec_of(block, is_known, launch):
    step = {"map": "\n".join(block.ruby), "shape": POSITIONS, "index": "i", "into": "y"}
    params = {"n": {"value": block.length, "const": is_known}}
    steps = [step | ({"launch": launch} if launch else {})]
    return json.dumps({"params": params, "functions": FUNCTIONS, "steps": steps, "outputs": ["y"]})


class RandomBlocks(ToolTest):
    def compare(self, device, env, launches):
        worker = Worker(self.folder, env)
        for seed in range(FIRST_SEED, FIRST_SEED + ROUNDS):
            length, is_known, fixed = KINDS[seed % len(KINDS)]
            block = Block(seed, length, fixed)
            launch = launches[seed // len(KINDS) % len(launches)]
            text, error = worker.run(device, "fused", 1, 0, self.spec(spec_of(block, is_known, launch)))
            with self.subTest(seed=seed):
                self.assertIsNone(error, "\n".join(block.ruby))
                expected = [block.model(position) for position in range(POSITIONS)]
                self.assertEqual(json.loads(text.removeprefix("y:")), expected, "\n".join(block.ruby))
        self.assertIsNone(worker.stop())

    def test_on_the_cpu(self):
        self.compare("cpu", NO_DRIVER, [{}])

    def test_in_lockstep(self):
        in_lockstep = 0
        for seed in range(FIRST_SEED, FIRST_SEED + ROUNDS):
            block = BlockInStep(seed, 13)
            arguments = self.spec(spec_of(block, False, {})), "--device", "cpu", "--threads", "2"
            in_lockstep += "%lanes" in self.call("dump", *arguments, "--emit", "llvm")
            expected = [block.model(position) for position in range(POSITIONS)]
            self.assertEqual(self.json("run", *arguments)["y"], expected, "\n".join(block.ruby))
        self.assertGreater(in_lockstep, ROUNDS // 2)

    @needs_gpu
    def test_on_a_gpu(self):
        self.compare("cuda", GPU, [{}, {"block": 1024}])  # so large a block has no room on the chip


class Homes(ToolTest):
    def test_each_place_is_reached(self):
        def home(kind, **launch):
            length, is_known, fixed = kind
            spec = self.spec(spec_of(Block(1, length, fixed), is_known, launch))
            return self.json("explain", spec, "--arch", "sm_90")["kernels"][0]["scratch_in"]

        self.assertEqual([home(kind) for kind in KINDS], ["shared memory", "shared memory", None, "device memory"])
        self.assertEqual(home(KINDS[0], block=1024), "device memory")
