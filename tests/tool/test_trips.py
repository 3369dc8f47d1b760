"""Trips on a GPU, in the corners that random simulations seldom reach, against NumPy.

The GPU is the simulated one, or the real one with IKRA_TEST_DEVICE=cuda.
"""

import json

import numpy as np

from harness import GPU, ToolTest, needs_gpu

DIVIDING = """
inputs: {u: {type: f32, shape: [n, n]}, v: {type: f32, shape: [n, n]}}
steps:
  - {repeat: 2, counter: t, steps: [{stencil: 'u[0, 1] / (t == 0 ? v : 1.0)', over: u, border: wrap, into: u}]}
outputs: [u]
"""

FAR_REACHING = """
inputs: {u: {type: f32, shape: [k, m, n]}}
steps:
  - stencil: |
      total = z == 15 && y == 20 && x == 100 ? 1000.0 : 0.0
      for d in 1..4
        total += d * (u[d, 0, 0] - u[-d, 0, 0] + u[0, d, 0] - u[0, -d, 0] + u[0, 0, d] - u[0, 0, -d])
      end
      total
    over: u
    index: [z, y, x]
    border: {pad: 1}
    into: u
outputs: [u]
"""

STAGGERED = """
inputs: {u: {type: f64, shape: [m, n]}}
steps:
  - {map: [u, -u], into: [p, q]}
  - repeat: 12
    steps:
      - {stencil: '[p - u[1, 0] + u, q - u[0, 1] + u]', over: u, border: {pad: 0}, into: [p, q]}
      - {stencil: 'u - p + p[-1, 0] - q + q[0, -1]', over: [p, q], border: {pad: 0}, into: u}
outputs: [u]
"""


def shifted(array, axis, distance, pad):
    padded = np.pad(array, abs(distance), constant_values=pad)
    return np.roll(padded, -distance, axis)[(slice(abs(distance), -abs(distance)),) * array.ndim]


@needs_gpu
class Trips(ToolTest):
    def force(self, text, passes, arrays, **sizes):
        """Returns the words that run a spec as one trip, of the depth and the sizes given."""
        words = [self.spec(text), *self.given(**arrays), "--device", "cuda", "--passes-per-trip", passes]
        kernels = self.json("explain", *words, env=GPU)["kernels"]
        [name] = [kernel["name"] for kernel in kernels if kernel["name"].startswith("trip_")]
        entries = [{"kernel": name, **sizes}] if sizes else []
        return [*words, "--sizes", self.spec(json.dumps({"ikra_sizes": 1, "entries": entries}), "sizes.json")]

    def output(self, words):
        self.call("run", *words, "--out", "u=out.npy", env=GPU)
        return np.load(self.folder / "out.npy")

    def test_zeros_are_divided_as_any_float_is(self):
        limits = np.finfo(np.float32)
        denormals = [2.0**-149, 2.0**-128, limits.tiny - 2.0**-149]
        sizes = np.float32([0, *denormals, limits.tiny, 1, 3, limits.max, np.inf])
        values = np.float32([*sizes, *-sizes, np.nan])
        u, v = np.meshgrid(values, values)
        words = self.force(DIVIDING, 2, {"u": u, "v": v})
        self.assertIn("freeze float", self.call("dump", *words, "--emit", "llvm", env=GPU))
        found = self.output(words)
        with np.errstate(all="ignore"):
            expected = np.roll(u / v, -2, axis=1)
        np.testing.assert_array_equal(found, expected)
        are_numbers = ~np.isnan(expected)
        np.testing.assert_array_equal(np.signbit(found[are_numbers]), np.signbit(expected[are_numbers]))

    def test_tiles_that_load_their_rings_agree_in_the_interior_and_at_borders(self):
        u = np.random.default_rng(1).integers(-9, 9, (120, 44, 260)).astype(np.float32)
        words = self.force(FAR_REACHING, 2, {"u": u}, block=128, items=2)  # A tile that shared rows would be all halo.
        self.assertRegex(self.call("dump", *words, "--emit", "llvm", env=GPU), r"(?ms)^interior\d*:.*^midway\d*:")
        expected = sum(d * shifted(u, axis, d, 1) for axis in range(3) for d in range(-4, 5) if d)
        expected[15, 20, 100] += 1000
        np.testing.assert_array_equal(self.output(words), expected)

    def test_a_stream_that_is_short_of_registers(self):
        u = np.random.default_rng(2).integers(-9, 9, (90, 150)).astype(np.float64)
        words = self.force(STAGGERED, 12, {"u": u}, block=32, items=2)
        self.assertTrue(self.json("explain", *words, env=GPU)["loops"][0]["streams"])
        p, q = u, -u
        for _ in range(12):
            p, q = p - shifted(u, 0, 1, 0) + u, q - shifted(u, 1, 1, 0) + u
            u = u - p + shifted(p, 0, -1, 0) - q + shifted(q, 1, -1, 0)
        np.testing.assert_array_equal(self.output(words), u)
