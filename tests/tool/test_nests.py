"""Products whose left operand comes from another product, such as attention, against NumPy in f64."""

import os

import numpy as np

from harness import GPU, IS_REAL, ToolTest, needs_gpu

RANDOM = np.random.default_rng(20)
ROUNDS = int(os.environ.get("IKRA_TEST_ROUNDS", "3"))
FEWEST_ROWS = 4300 if IS_REAL else 65  # that fill the GPU
SPEC = """
inputs:
  q: {{type: {type}, shape: [heads, n, dims]}}
  k: {{type: {type}, shape: [heads, m, dims]}}
  v: {{type: {type}, shape: [heads, m, width]}}
  bias: {{type: {type}, shape: [n, m]}}
steps:
  - {{reduce: 'q[h, i, d] * k[h, j, d] / sqrt(dims)', shape: [heads, n, m, dims], index: [h, i, j, d], axis: 3,
      into: s}}
{steps}
outputs: [{outputs}]
"""
PEAK = ["{reduce: s, op: max, axis: 2, keepdims: true, into: top}", "{map: exp(s - top), into: e}"]
TOTAL = ["{reduce: e, axis: 2, keepdims: true, into: total}"]
NORMALISED = [*TOTAL, "{map: e / total, into: e}"]


def product(term="e[h, i, j] * v[h, j, d]"):
    return [f"{{reduce: '{term}', shape: [heads, n, m, width], index: [h, i, j, d], axis: 2, into: out}}"]


def softmax(s):
    with np.errstate(invalid="ignore"):
        e = np.exp(s - s.max(2, keepdims=True))
        return e / e.sum(2, keepdims=True)


def causal(s, _):
    return softmax(np.where(np.tri(*s.shape[1:], dtype=bool), s, -np.inf))


MASK = "{map: 'j <= i ? s : -Float::INFINITY', index: [h, i, j], into: s}"
NESTED = {
    "softmax": (PEAK + NORMALISED + product(), lambda s, _: softmax(s)),
    "divided after": (PEAK + TOTAL + product() + ["{map: out / total, into: out}"], lambda s, _: softmax(s)),
    "divided in the sum": (PEAK + TOTAL + product("e[h, i, j] * v[h, j, d] / total[h, i, 0]"), lambda s, _: softmax(s)),
    "causal": ([MASK, *PEAK, *NORMALISED, *product()], causal),
    "biased": (["{map: s + bias, into: s}", *PEAK, *NORMALISED, *product()], lambda s, bias: softmax(s + bias)),
    "no peak": (["{map: exp(s), into: e}", *NORMALISED, *product()], lambda s, _: softmax(s)),
    "no total": (PEAK + product(), lambda s, _: np.exp(s - s.max(2, keepdims=True))),
    "two layers": (["{map: 'max(s, 0)', into: e}", *product()], lambda s, _: np.maximum(s, 0)),
}
APART = {
    "a fold down the columns": (
        [PEAK[0].replace("axis: 2", "axis: 1"), PEAK[1], *product()],
        lambda s, _: np.exp(s - s.max(1, keepdims=True)),
    ),
    "another total": (
        [*PEAK, "{reduce: e * e, axis: 2, keepdims: true, into: total}", NORMALISED[1], *product()],
        lambda s, _: (e := np.exp(s - s.max(2, keepdims=True))) / (e * e).sum(2, keepdims=True),
    ),
    "a peak in another function": (
        [PEAK[0], "{map: s - top, into: e}", *product()],
        lambda s, _: s - s.max(2, keepdims=True),
    ),
}


def draw(kind="f32", heads=2, m=130, dims=8, width=8):
    n = FEWEST_ROWS // heads + 3
    shapes = {"q": (heads, n, dims), "k": (heads, m, dims), "v": (heads, m, width), "bias": (n, m)}
    return {name: RANDOM.normal(size=shape).astype(kind.replace("f", "float")) for name, shape in shapes.items()}


@needs_gpu
class Nests(ToolTest):
    def check(self, steps, weigh, arrays, outputs="out"):
        """Returns whether the products are nested."""
        kind = arrays["q"].dtype
        lines = "\n".join(f"  - {step}" for step in steps)
        spec = self.spec(SPEC.format(type=f"f{8 * kind.itemsize}", steps=lines, outputs=outputs))
        words = [spec, "--device", "cuda", *self.given(**arrays)]
        self.call("run", *words, "--out", "out=out.npy", env=GPU)
        q, k, v, bias = (array.astype(float) for array in arrays.values())
        expected = weigh(q @ k.transpose(0, 2, 1) / np.sqrt(q.shape[2]), bias) @ v
        error = 200 * np.finfo(kind).eps * np.nanmax(np.abs(expected))
        np.testing.assert_allclose(np.load(self.folder / "out.npy"), expected, rtol=0, atol=error)
        return "nested products" in self.call("explain", *words, env=GPU)

    def test_each_spelling(self):
        for name, case in NESTED.items():
            with self.subTest(name):
                self.assertTrue(self.check(*case, draw()))

    def test_what_only_looks_alike(self):
        for name, case in APART.items():
            with self.subTest(name):
                self.assertFalse(self.check(*case, draw()))

    def test_a_total_that_is_wanted_too(self):
        self.assertFalse(self.check(*NESTED["softmax"], draw(), "out, total"))

    def test_ragged_sizes(self):
        for _ in range(ROUNDS):
            dims, width = RANDOM.choice([7, 9, 16, 33, 64, 128], 2)
            arrays = draw(RANDOM.choice(["f32", "f64"]), RANDOM.integers(1, 4), RANDOM.integers(200, 260), dims, width)
            with self.subTest(kind=arrays["q"].dtype, k=arrays["k"].shape, width=width):
                self.assertTrue(self.check(*NESTED["causal"], arrays))

    def test_scores_that_are_not_finite(self):
        arrays = draw(m=150)
        bias = arrays["bias"]
        bias[0, :] = bias[1, :140] = bias[2, 5:] = -np.inf
        bias[3, 100], bias[4, 7] = np.inf, np.nan
        bias[5, :] = np.linspace(-300, 0, 150)
        self.assertTrue(self.check(*NESTED["biased"], arrays))

    def test_a_row_that_is_all_masked_is_nan_without_a_total_too(self):
        arrays = draw()
        arrays["bias"][1, :] = -np.inf
        steps = ["{map: s + bias, into: s}", *PEAK, *product()]
        with np.errstate(invalid="ignore"):
            self.assertTrue(self.check(steps, lambda s, bias: NESTED["no total"][1](s + bias, None), arrays))
