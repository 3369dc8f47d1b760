"""Generated programs keep their bits when their loops print now and then, make checkpoints, and resume from those.

IKRA_TEST_ROUNDS sets how many there are of each kind.
"""

import itertools
import os

import yaml

from generator import Program
from harness import DEVICES, ToolTest
from random_simulations import Simulation

ROUNDS = int(os.environ.get("IKRA_TEST_ROUNDS", "4"))


def add_effects(steps, period, is_outermost=True):
    """Gives the number of loops."""
    loops = 0
    for number, step in enumerate(steps):
        inner = sum(add_effects(step.get(key) or [], period, False) for key in ("steps", "else"))
        is_loop = "repeat" in step or "while" in step
        if is_loop and not inner:
            step["steps"].insert(number % 2, {"print": "at", "every": period})
        if is_loop and is_outermost:
            step["checkpoint"] = {"file": f"{number}.npz", "every": period + 1}
        loops += inner + is_loop
    return loops


class QuietPasses(ToolTest):
    def check(self, text, seed):
        """False if it has no loop."""
        spec = yaml.load(text, yaml.CSafeLoader)
        if not add_effects(spec.get("steps") or [], 2 + seed % 4):
            return False
        flags = ["--math", "strict"]
        way = list(DEVICES)[seed % len(DEVICES)] + (" --passes-per-trip 2" if seed % 3 else "")
        expected = self.run_in(way, self.spec(text), *flags, status=None)
        status = self.status
        for file in self.folder.glob("*.npz"):
            file.unlink()
        for _ in range(2):
            got = self.run_in(way, self.spec(yaml.dump(spec, sort_keys=False)), *flags, "--resume", status=status)
            self.assertEqual(got, expected)
        return True

    def check_some(self, kind):
        seeds = itertools.count()
        for number in range(ROUNDS):
            with self.subTest(number=number):
                while not self.check(kind(seed := next(seeds)).text, seed):
                    pass

    def test_simulations(self):
        self.check_some(Simulation)

    def test_programs(self):
        self.check_some(Program)
