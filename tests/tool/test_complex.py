"""Complex numbers against NumPy: each function over special values, and each way in and out of a file.

The GPU is the simulated one, or the real one with IKRA_TEST_DEVICE=cuda.
"""

import json
import math
import unittest

import numpy as np

from harness import DEVICES, ToolTest

WIDTHS = {"c64": np.complex64, "c128": np.complex128}
# Where C's Annex G leaves the sign of a zero or an infinity open, a part of the argument is not finite.
FUNCTIONS = {
    "-z": np.negative,
    "z.conj": np.conj,
    "z.real": np.real,
    "z.imag": np.imag,
    "z.abs": lambda z: np.hypot(z.real, z.imag),
    "z.arg": np.angle,
    "sqrt(z)": np.sqrt,
    "exp(z)": np.exp,
    "log(z)": np.log,
    "sin(z)": np.sin,
    "cos(z)": np.cos,
    "z.nan?": np.isnan,
    "z.finite?": np.isfinite,
    "z.infinite?": np.isinf,
    "z.zero?": lambda z: z == 0,
}


def grid(parts, dtype):
    """Each of the parts with each, without the arithmetic that would lose signs and infinities."""
    numbers = np.empty((len(parts), len(parts)), dtype)
    numbers.real = np.array(parts)[:, None]
    numbers.imag = parts
    return numbers.ravel()


def signed(*sizes):
    return [sign * float(size) for size in sizes for sign in (1, -1)]


def special_values(dtype):
    limits = np.finfo(dtype)
    edge = math.log(limits.max)
    sizes = [0, limits.smallest_subnormal, limits.tiny, limits.tiny**0.5, 1e-9, 0.5, 1, 3, 20, edge + 0.2, edge + 9]
    return grid([*signed(*sizes, 2 * limits.max**0.5, limits.max, math.inf), math.nan], dtype)


def drawn(dtype, shape, decades=0, seed=1):
    generator = np.random.default_rng(seed)
    real, imaginary = generator.normal(size=(2, *np.atleast_1d(shape)))
    real, imaginary = (part * 10 ** generator.uniform(-decades, decades, shape) for part in (real, imaginary))
    return (real + 1j * imaginary).astype(dtype)


def wide(array):
    return array.astype(np.clongdouble)


class ComplexTest(ToolTest):
    def setUp(self):
        super().setUp()
        quiet = np.errstate(all="ignore")
        quiet.__enter__()
        self.addCleanup(quiet.__exit__, None, None, None)

    def outputs(self, spec, *options, **arrays):
        """The outputs on each device in turn."""
        spec = {"inputs": {name: {} for name in arrays}} | spec
        words = ["run", self.spec(json.dumps(spec)), *self.given(**arrays), *options]
        words += [word for name in spec["outputs"] for word in ("--out", f"{name}=out_{name}.npy")]
        for device, env in DEVICES.items():
            self.call(*words, "--device", device, env=env)
            yield {name: np.load(self.folder / f"out_{name}.npy") for name in spec["outputs"]}

    def mapped(self, blocks, **arrays):
        """Each block with its result, on each device."""
        names = [f"y{i}" for i in range(len(blocks))]
        spec = {"steps": [{"map": list(blocks), "into": names}], "outputs": names}
        for outputs in self.outputs(spec, **arrays):
            yield from zip(blocks, outputs.values(), strict=True)

    def assert_all(self, holds, label, *arrays):
        rows = [" ".join(repr(array[i]) for array in arrays) for i in np.flatnonzero(~holds)[:6]]
        if rows:
            self.fail(f"{label} is wrong {np.count_nonzero(~holds)} times:\n" + "\n".join(rows))

    def assert_parts_agree(self, got, expected, ulps, label, *operands, signs_matter=True):
        """Each part on its own is close, and has the right sign even if it is zero."""
        self.assertEqual(got.dtype, expected.dtype, label)
        if got.dtype == bool:
            self.assert_all(got == expected, label, *operands, got, expected)
            return
        limits = np.finfo(got.dtype)
        for part in (np.real, np.imag):
            a, b = part(got), part(expected)
            error = np.abs(np.abs(a) - np.abs(b))
            is_close = error <= ulps * np.maximum(limits.eps * np.abs(b), limits.smallest_subnormal)
            same_size = np.where(np.isfinite(b), is_close, np.abs(a) == np.abs(b))
            same_sign = (np.signbit(a) == np.signbit(b)) | ~np.asarray(signs_matter)
            self.assert_all(same_size & same_sign | np.isnan(a) & np.isnan(b), label, *operands, got, expected)

    def assert_near(self, got, expected, ulps, label, *operands):
        """The distance in the plane is small beside the result."""
        limits = np.finfo(got.dtype)
        bound = ulps * np.maximum(limits.eps * np.abs(wide(expected)), limits.smallest_subnormal)
        self.assert_all(np.abs(wide(got) - expected) <= bound, label, *operands, got, expected)


class Functions(ComplexTest):
    def test_functions_of_special_and_drawn_values(self):
        for dtype in WIDTHS.values():
            circle = np.exp(1j * np.linspace(-4, 4, 200)) * (1 + np.linspace(-1, 1, 200) ** 7)
            z = np.concatenate([special_values(dtype), drawn(dtype, 500), drawn(dtype, 500, 15), circle.astype(dtype)])
            for block, got in self.mapped(FUNCTIONS, z=z):
                expected = FUNCTIONS[block](z)
                is_open = np.isnan(z) | ~np.isfinite(z.imag if block == "exp(z)" else z.real)
                is_open &= block in ("exp(z)", "sin(z)", "cos(z)", "sqrt(z)")
                self.assert_parts_agree(got, expected, 4, block, z, signs_matter=~is_open)

    def test_arithmetic_of_special_values(self):
        for dtype in WIDTHS.values():
            values = grid([*signed(0, 1, 4, math.inf), math.nan], dtype)
            z, w = np.repeat(values, len(values)), np.tile(values, len(values))
            x = w.real.copy()
            blocks = [f"{a} {sign} {b}" for sign in ("+", "-", "*", "/", "==", "!=") for a, b in ("zw", "zx", "xz")]
            for block, got in self.mapped(blocks, z=z, w=w, x=x):
                self.assert_parts_agree(got, eval(block, {"z": z, "w": w, "x": x}), 2, block, z, w)

    def test_quotients_neither_overflow_nor_underflow(self):
        for dtype in WIDTHS.values():
            limits = np.finfo(dtype)
            values = grid([limits.tiny, -3 * limits.tiny, 1e-20, -0.7, 3, 1e20, -limits.max / 3, limits.max], dtype)
            z = np.concatenate([np.repeat(values, len(values)), drawn(dtype, 500, 15)])
            w = np.concatenate([np.tile(values, len(values)), drawn(dtype, 500, 15, seed=2)])
            exact = wide(z) / wide(w)
            fits = np.abs(exact) < limits.max
            for block, got in self.mapped(["z / w"], z=z[fits], w=w[fits]):
                self.assert_near(got, exact[fits], 3, block, z[fits], w[fits])

    def test_whole_powers_are_exact(self):
        z = np.repeat(grid([-2, -1, 0, 1, 2], np.complex128), 10)
        k = np.tile(np.arange(10), len(z) // 10)
        exact = np.array([math.prod([base] * count, start=1 + 0j) for base, count in zip(z, k, strict=True)])
        for dtype in WIDTHS.values():
            blocks = ["z ** k", "z ** k.to_f", "pow(z, complex(k, 0))", "k == 7 ? z ** 7 : k == 2 ? z ** 2.0 : z ** k"]
            for block, got in self.mapped(blocks, z=z.astype(dtype), k=k):
                self.assert_all(got == exact, block, z, k, got)
        k = np.array([-(2**40) - 1, -1003, -2, 101, 1002, 2**40 + 3])
        for block, got in self.mapped(["1i ** k"], k=k):
            self.assert_all(got == np.array([1, 1j, -1, -1j])[k % 4], block, k, got)

    def test_other_powers(self):
        for dtype in WIDTHS.values():
            z, w = drawn(dtype, 300), drawn(dtype, 300, seed=2)
            powers = {"z ** w": wide(z) ** w, "2 ** w": 2 ** wide(w), "z ** 0.5": np.sqrt(wide(z))}
            powers |= {"z ** -3": wide(z) ** -3, "z ** 1.5": wide(z) ** 1.5}
            for block, got in self.mapped(powers, z=z, w=w):
                self.assert_near(got, powers[block], 20, block, z, w)
            z = np.array([0, 0, 0, 0, 0, math.nan, 10 + 10j, -8], dtype)
            w = np.array([0, 2.5, 3, -1, 1j, 0, -400, 1 / 3], dtype)
            for block, got in self.mapped(["z ** w"], z=z, w=w):
                self.assert_parts_agree(got, z**w, 8, block, z, w, signs_matter=False)


if __name__ == "__main__":
    unittest.main()
