"""The built-ins that are made of arithmetic, against Python's and NumPy's own functions."""

import math

import numpy as np

from harness import ToolTest

SPEC = "{{inputs: {{x: {{shape: [n]}}, y: {{shape: [n]}}}}, steps: [{{map: '{block}', into: z}}], outputs: [z]}}"
RANDOM = np.random.default_rng(23)


def error_of_erfinv(x, z):
    """By a step of Newton's method, in the form that does not cancel."""
    miss = math.erf(z) - x if x < 0.5 else (1 - x) - math.erfc(z)
    return abs(miss) * math.sqrt(math.pi) / 2 * math.exp(z * z) / z


class Special(ToolTest):
    def apply(self, block, x, y):
        return np.array(self.json("run", self.spec(SPEC.format(block=block)), *self.given(x=x, y=y))["z"])

    def test_erfinv_is_within_a_few_ulp(self):
        for kind in ("f4", "f8"):
            ulp = np.finfo(kind).eps
            x = np.r_[RANDOM.random(500), np.geomspace(1e-30, 0.5, 200), 1 - np.geomspace(ulp, 0.5, 300)].astype(kind)
            z = self.apply("erfinv(x)", x, x)
            self.assertLess(max(map(error_of_erfinv, x.tolist(), z)), 4 * ulp)
            np.testing.assert_array_equal(self.apply("erfinv(-x)", x, x), -z)

    def test_logaddexp(self):
        for kind in ("f4", "f8"):
            x, y = (RANDOM.normal(size=(2, 500)) * np.geomspace(1e-3, 1e4, 500)).astype(kind)
            ulp = np.finfo(kind).eps
            np.testing.assert_allclose(self.apply("logaddexp(x, y)", x, y), np.logaddexp(x, y), 4 * ulp, 4 * ulp)
