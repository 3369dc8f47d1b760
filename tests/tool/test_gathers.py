"""Gathers with computed subscripts, large enough for tables and optimistic bodies, against NumPy."""

import numpy as np

from harness import DEVICES, ToolTest

RANDOM = np.random.default_rng(23)
LOOKUP = """
inputs: {{table: {{type: f32, shape: [m]}}, x: {{type: {type}, shape: [n]}}}}
steps: [{{{step}, into: y}}]
outputs: [y]
"""
PROJECTION = """
params: {n: 64}
inputs: {sino: {type: f64, shape: [angles, cells]}, theta: {type: f64, shape: [angles]}}
functions: |
  def sample(&sino, a, t)
    k = t.floor.to_i
    (1 - (t - k)) * sino[a, k] + (t - k) * sino[a, k + 1]
  end
steps:
  - %s
outputs: [image]
"""
SAMPLE = "sample(sino, a, (x - 32) * cos(theta[a]) + (y - 32) * sin(theta[a]) + 50)"
AS_REDUCE = f"{{reduce: '{SAMPLE}', shape: [n, n, angles], index: [y, x, a], axis: 2, into: image}}"
AS_LOOP = f"{{map: 's = 0.0; for a in 0...angles do s += {SAMPLE} end; s', shape: [n, n], index: [y, x], into: image}}"
COUNT = 70_001
TABLE = RANDOM.random(100).astype("f4")


class Gathers(ToolTest):
    def on_each_device(self, spec, status=0, output="y", **arrays):
        for device, env in DEVICES.items():
            words = [self.spec(spec), "--device", device, *self.given(**arrays), "--out", f"{output}=out.npy"]
            self.call("run", *words, env=env, status=status)
            yield self.err if status else np.load(self.folder / "out.npy")

    def look_up(self, step, x, status=0):
        spec = LOOKUP.format(type=f"f{8 * x.itemsize}", step=step)
        return self.on_each_device(spec, status, table=TABLE, x=x)

    def test_subscripts_too_large_for_32_bits(self):
        for kind in ("f4", "f8"):
            x = RANDOM.uniform(-20, 120, COUNT).astype(kind)
            x[[5, 1024, 1025, 40_000, COUNT - 1]] = 2.0**32 + 512, -(2.0**32), 2.0**31, np.nan, 2.0**40
            k = np.nan_to_num(np.floor(x)).astype(np.int64)
            expected = np.where((k >= 0) & (k < 100), TABLE[np.clip(k, 0, 99)], k)
            block = "'k = x.floor.to_i; k >= 0 && k < m ? f64(table[k]) : f64(k)'"
            for got in self.look_up(f"map: {block}", x):
                np.testing.assert_array_equal(got, expected)
            for got in self.look_up(f"reduce: {block}", x):
                self.assertAlmostEqual(got, expected.sum(), delta=1)

    def test_a_fault_names_its_subscript_and_its_position(self):
        for position, value in ((0, 99.5), (33_333, 2.0**33), (COUNT - 1, -1.0)):
            x = RANDOM.uniform(0, 99, COUNT).astype("f4")
            x[position] = value
            for verb in ("map", "reduce"):
                for message in self.look_up(f"{verb}: 'table[x.to_i] + table[x.to_i + 1]'", x, status=1):
                    self.assertIn(f" {100 if value == 99.5 else int(value)} ", message)
                    self.assertIn(f"at position [{position}]", message)

    def test_back_projection(self):
        theta, sino = RANDOM.uniform(0, 3, 1030), RANDOM.random((1030, 100))
        y, x, a = np.ogrid[:64, :64, :1030]
        t = (x - 32) * np.cos(theta) + (y - 32) * np.sin(theta) + 50
        k = np.floor(t).astype(int)
        expected = ((1 - (t - k)) * sino[a, k] + (t - k) * sino[a, k + 1]).sum(2)
        for step in (AS_REDUCE, AS_LOOP):
            for got in self.on_each_device(PROJECTION % step, output="image", sino=sino, theta=theta):
                np.testing.assert_allclose(got, expected, rtol=1e-12)

    def test_a_table_reads_nothing_that_a_branch_guards(self):
        spec = """
inputs: {w: {type: f32, shape: [m]}, at: {type: i32, shape: [n]}}
steps: [{reduce: '(j < m ? exp(w[j]) : 0) + (at[j] < m ? sin(w[at[j]]) : 0) + cos(j) * i',
         shape: [2100, n], index: [i, j], axis: 1, into: y}]
outputs: [y]
"""
        at = RANDOM.integers(0, 1 << 30, 2000).astype("i4")
        at[::3] %= 100
        of_row = np.exp(TABLE).sum() + np.sin(TABLE[at[at < 100]]).sum()
        expected = of_row + np.cos(np.arange(2000)).sum() * np.arange(2100)
        for got in self.on_each_device(spec, w=TABLE, at=at):
            np.testing.assert_allclose(got, expected, atol=0.02)
