"""Holds each spec in ir-specs against NumPy, and checks the specs in the manual and the benchmark."""

import re

import numpy as np

from harness import ROOT, ToolTest

RANDOM = np.random.default_rng(7)


class Examples(ToolTest):
    def example(self, name, *flags, **arrays):
        spec = ROOT / "ir-specs" / f"{name}.yaml"
        self.call("run", spec)
        return {key: np.array(value) for key, value in self.json("run", spec, *flags, *self.given(**arrays)).items()}

    def test_each_has_a_test(self):
        for spec in (ROOT / "ir-specs").glob("*.yaml"):
            self.assertTrue(hasattr(self, f"test_{spec.stem}"), spec)

    def test_mandelbrot(self):
        c = (3.2 * np.arange(80) / 80 - 2.2) + 1j * (2.4 * np.arange(60)[:, None] / 60 - 1.2)
        z, counts = 0 * c, np.zeros(c.shape)
        for _ in range(64):
            counts += abs(z) <= 2
            z = np.where(abs(z) <= 2, z * z + c, z)
        got = self.example("mandelbrot", "--set", "rows=60", "--set", "cols=80")["counts"]
        self.assertLess((got != counts).mean(), 0.002)

    def test_softmax(self):
        x = RANDOM.normal(size=(9, 333)).astype("f4")
        np.testing.assert_allclose(self.example("softmax", x=x)["y"], np.exp(x) / np.exp(x).sum(1)[:, None], 1e-5)

    def test_monte_carlo(self):
        got = self.example("monte_carlo")
        self.assertAlmostEqual(got["standard_error"], np.sqrt(np.pi * (4 - np.pi) / 4e6), delta=1e-5)
        self.assertAlmostEqual(got["estimate"], np.pi, delta=4 * got["standard_error"])

    def test_histogram(self):
        x = RANDOM.normal(5, 4, 9999).astype("f4")
        np.testing.assert_array_equal(self.example("histogram", x=x)["counts"], np.histogram(x, 5, (0, 10))[0])

    def test_top_k(self):
        x = RANDOM.integers(50, size=(4, 700)).astype("f4")
        got, order = self.example("top_k", "--set", "k=20", x=x), np.argsort(-x, kind="stable")[:, :20]
        np.testing.assert_array_equal(got["columns"], order)
        np.testing.assert_array_equal(got["values"], np.take_along_axis(x, order, 1))

    def test_recurrence(self):
        x = RANDOM.random(99999).astype("f4")
        expected = np.convolve(x, 0.25 * 0.75 ** np.arange(99))[: x.size]
        np.testing.assert_allclose(self.example("recurrence", x=x)["y"], expected, 1e-5)

    def test_the_benchmark_specs_check(self):
        for spec in (ROOT / "tools/bench/specs").iterdir():
            self.assertIn("output", self.call("check", spec))

    def test_the_specs_in_the_manual_run(self):
        pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
        specs = [spec for page in pages for spec in re.findall(r"(?s)```yaml\n(.*?)```", page.read_text())]
        self.assertTrue(specs)
        for spec in specs:
            self.assertTrue(self.json("run", self.spec(spec)))
