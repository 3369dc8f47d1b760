"""A program with much code is compiled as several modules, side by side."""

import json

import numpy as np

from harness import ToolTest

KERNELS, TERMS = 6, 40


def series(k):
    """Each has code of its own, and a domain of its own, so that none is fused or shared."""
    terms = " + ".join(f"((i ^ {k * TERMS + t}) * {t + 3} >> 2)" for t in range(TERMS))
    return {"map": terms, "shape": 20 + k, "index": "i", "into": f"y{k}"}


class Modules(ToolTest):
    def test_each_is_generated_once_and_runs_its_own_kernels(self):
        names = [f"y{k}" for k in range(KERNELS)]
        spec = self.spec(json.dumps({"steps": [series(k) for k in range(KERNELS)], "outputs": names}))
        files = [f"--out={name}={name}.npy" for name in names]
        for tally in ("[2-6] generated, 0 from the cache", "0 generated, [2-6] from the cache"):
            self.call("run", spec, "--device", "cpu", "--profile", *files)
            self.assertRegex(self.out + self.err, f"modules: {tally}")
            for k, name in enumerate(names):
                expected = sum((np.arange(20 + k) ^ k * TERMS + t) * (t + 3) >> 2 for t in range(TERMS))
                np.testing.assert_array_equal(np.load(self.folder / f"{name}.npy"), expected)
