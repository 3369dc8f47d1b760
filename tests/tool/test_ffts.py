"""Transforms that take several passes through memory, against NumPy. tests/properties has the short ones."""

import numpy as np

from harness import GPU, NO_DRIVER, ToolTest, needs_gpu

RANDOM = np.random.default_rng(22)
SPEC = "{{inputs: {{x: {{type: {type}, shape: [a, b]}}}}, steps: [{{fft: x, {keys}, into: y}}], outputs: [y]}}"
TYPES = {"f32": "f4", "f64": "f8", "c64": "c8", "c128": "c16"}

TWO_PASSES = [
    ("c64", (3, 1 << 14), "axis: 1", np.fft.fft),
    ("c128", (2 * 31 * 37, 3), "axis: 0, inverse: true", lambda x: np.fft.ifft(x, axis=0)),
    ("f32", (2, 4099), "real: true", np.fft.rfft),
    ("c128", (3, 4501), "axis: [0, 1], real: true, inverse: true", np.fft.irfft2),
]


class LongTransforms(ToolTest):
    def compare(self, kind, shape, keys, model, env=NO_DRIVER):
        x = RANDOM.normal(size=shape) + 1j * RANDOM.normal(size=shape)
        x = (x if kind[0] == "c" else x.real).astype(TYPES[kind])
        device = "cuda" if env is GPU else "cpu"
        spec = self.spec(SPEC.format(type=kind, keys=keys))
        self.call("run", spec, "--device", device, *self.given(x=x), "--out", "y=y.npy", env=env)
        got, expected = np.load(self.folder / "y.npy"), model(x)
        self.assertEqual(got.shape, expected.shape)
        self.assertEqual(np.finfo(got.dtype), np.finfo(x.dtype))
        self.assertLess(np.linalg.norm(got - expected), 4 * np.finfo(x.dtype).eps * np.linalg.norm(expected), keys)

    def test_two_passes(self):
        for case in TWO_PASSES:
            self.compare(*case)

    @needs_gpu
    def test_two_passes_on_a_gpu(self):
        for case in TWO_PASSES:
            self.compare(*case, env=GPU)

    def test_three_passes(self):
        self.compare("c64", (1, 5 << 20), "axis: 1", np.fft.fft)
