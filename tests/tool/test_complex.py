"""Complex numbers against NumPy: each function over special values, and each way in and out of a file.

The GPU is the simulated one, or the real one with IKRA_TEST_DEVICE=cuda.
"""

import json
import math
import unittest

import h5py
import numpy as np

from harness import DEVICES, ToolTest, needs_hdf5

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

    def outputs(self, spec, *options, arch=None, **arrays):
        """The outputs on each device in turn."""
        spec = {"inputs": {name: {} for name in arrays}} | spec
        words = ["run", self.spec(json.dumps(spec)), *self.given(**arrays), *options]
        words += [word for name in spec["outputs"] for word in ("--out", f"{name}=out_{name}.npy")]
        for device, env in DEVICES.items():
            older = ["--arch", arch] if arch and device == "cuda" else []
            self.call(*words, *older, "--device", device, env=env)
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


class Contractions(ComplexTest):
    """The parts are small whole numbers, so every order of summing is exact."""

    def whole(self, dtype, *shape):
        return np.rint(3 * drawn(dtype, shape, seed=sum(shape)))

    def check(self, steps, expected, arch=None, **arrays):
        inputs = {name: {"shape": array.shape} for name, array in arrays.items()}
        spec = {"inputs": inputs, "steps": steps, "outputs": ["c"]}
        for got in self.outputs(spec, arch=arch, **arrays):
            self.assertEqual(got["c"].dtype, arrays["b"].dtype)
            self.assert_all((got["c"] == expected).ravel(), steps, got["c"].ravel(), expected.ravel())
        self.assertIn("contraction_", self.call("explain", "spec.yaml", *self.given(**arrays), "--arch", "sm_90"))

    def test_products_of_matrices(self):
        for dtype in WIDTHS.values():
            a, b = self.whole(dtype, 67, 37), self.whole(dtype, 37, 70)
            self.check([{"reduce": "a[:, :, nil] * b", "axis": 1, "into": "c"}], a @ b, a=a, b=b)

    def test_conjugates_masks_and_parts_that_lie_apart(self):
        b = self.whole(np.complex128, 2, 50, 24)
        keys = {"shape": [2, 50, 50, 24], "index": ["p", "i", "j", "k"], "axis": 3, "where": "j <= i", "into": "c"}
        steps = [{"reduce": "-complex(x[p, i, k], y[p, i, k]) * b[p, j, k].conj", **keys}]
        expected = np.tril(-b @ b.conj().transpose(0, 2, 1))
        self.check(steps, expected, b=b, x=b.real, y=b.imag)

    def test_a_real_matrix_times_a_complex_one(self):
        a, b = self.whole(np.complex64, 40, 64).real.astype(np.int16), self.whole(np.complex64, 40, 33)
        self.check([{"reduce": "b[:, nil, :] * a[:, :, nil]", "axis": 0, "into": "c"}], a.T @ b, a=a, b=b)

    def test_a_split_depth_in_singles_without_matrix_units(self):
        a, b = self.whole(np.complex64, 7, 9000), self.whole(np.complex64, 9000, 6)
        steps = [{"reduce": "a[:, :, nil] * b", "axis": 1, "accumulate": "f32", "into": "c"}]
        self.check(steps, a @ b, a=a, b=b, arch="sm_86")


class Files(ComplexTest):
    TYPES = {"Mode": {"number": "i32", "wave": "c64"}, "Pair": {"r": "f64", "i": "f64"}}

    def copy(self, source, target, *options, status=0, **declared):
        spec = self.spec(json.dumps({"types": self.TYPES, "inputs": {"z": declared}, "outputs": ["z"]}))
        self.call("run", spec, "--in", f"z={source}", "--out", f"z={target}", *options, status=status)
        return self.folder / target

    def assert_read(self, source, expected, **declared):
        got = np.load(self.copy(source, "read.npy", **declared))
        self.assertEqual((got.dtype, got.shape, got.tobytes()), (expected.dtype, expected.shape, expected.tobytes()))

    def refusal(self, source, target="read.npy", **declared):
        self.copy(source, target, status=1, **declared)
        return self.err

    def test_npy_npz_and_raw(self):
        for name, dtype in WIDTHS.items():
            z = drawn(dtype, (3, 5))
            np.save(self.folder / "swapped.npy", np.asfortranarray(z).astype(z.dtype.newbyteorder()))
            self.assert_read("swapped.npy", z)
            self.assertEqual(np.load(self.copy("swapped.npy", "z.npz"))["z"].tobytes(), z.tobytes())
            self.assert_read("z.npz", z)
            self.assertEqual(self.copy("z.npz", "z.bin").read_bytes(), z.tobytes())
            self.assert_read("z.bin", z, type=name, shape=["n", 5])

    def test_other_types_are_converted(self):
        z = drawn(np.complex128, 4)
        self.given(z=z, x=np.arange(4), swapped=np.rec.fromarrays([z.imag, z.real], names="im,re"))
        self.assert_read("z.npy", z.astype(np.complex64), type="c64")
        self.assert_read("x.npy", np.arange(4).astype(complex), type="c128")
        self.assert_read("swapped.npy", z, type="c128")
        self.assertIn("take 'real'", self.refusal("z.npy", type="f64"))
        self.given(huge=np.array([1 + 1e300j]), image=drawn(np.complex64, (2, 2)))
        self.assertIn("does not fit c64", self.refusal("huge.npy", type="c64"))
        self.assertIn("'abs'", self.refusal("image.npy", "z.png"))

    def test_records_and_unions_come_back_from_each_format(self):
        modes = [{"class": "Mode", "number": 1, "wave": [0.5, -2]}, {"class": "Mode", "number": 2, "wave": [3, 4]}]
        kinds = {"Mode": modes, "c64 | nil": [[1, 2], None], "[c128, bool]": [[[1, -2], True], [[0, 4], False]]}
        for kind, data in kinds.items():
            spec = {
                "types": self.TYPES,
                "inputs": {"z": {"type": kind, "shape": ["n"], "data": data}},
                "outputs": ["z"],
            }
            for file in ("z.npy", "z.csv", "z.bin"):
                self.call("run", self.spec(json.dumps(spec)), "--out", f"z={file}")
                self.assertEqual(self.json("run", "spec.yaml", "--in", f"z={file}"), {"z": data}, file)
            if kind == "Mode":
                self.assertEqual(list(np.load(self.folder / "z.npy")["wave"]), [0.5 - 2j, 3 + 4j])
                self.assertEqual((self.folder / "z.csv").read_text().split()[0], "number,wave.real,wave.imag")

    def test_a_table_has_two_columns_for_each_number(self):
        for shape in [(), (5,), (1,), (4, 3)]:
            z = drawn(np.complex128, 12)[: math.prod(shape)].reshape(shape)
            self.given(z=z)
            columns = np.loadtxt(self.copy("z.npy", "z.csv"), delimiter=",", ndmin=2)
            self.assertEqual(columns.view(complex).tolist(), z.reshape(len(columns), -1).tolist())
            self.assert_read("z.csv", z, type="c128", **({"shape": []} if not shape else {}))
        z = np.array([1 + 2j, 3.5 - 4j], np.complex64)
        self.spec("time;Im(z);Re(z);note\n0;2;1;first\n1;-4;3,5;last\n", "named.csv")
        self.assert_read("named.csv", z, type="c64")
        self.spec("t,i,q\n0,1,2\n1,3.5,-4\n", "signal.csv")
        self.assert_read("signal.csv:i,q", z, type="c64", shape=["n"])
        self.assertIn("3 columns, but c64 needs two for each", self.refusal("signal.csv", type="c64"))
        np.savetxt(self.folder / "sums.txt", np.stack([z, z], axis=1))
        self.assertIn("needs two columns", self.refusal("sums.txt", type="c64"))

    @needs_hdf5
    def test_hdf5_as_h5py_has_it(self):
        for dtype in WIDTHS.values():
            z = drawn(dtype, (4, 3))
            modes = np.rec.fromarrays([np.arange(4, dtype=np.int32), z[:, 0].astype(np.complex64)], names="number,wave")
            with h5py.File(self.folder / "given.h5", "w") as file:
                file["plain"], file["modes"] = z, modes
                file.create_dataset("packed", data=z.astype(z.dtype.newbyteorder()), compression="gzip")
            for name, expected in {"plain": z, "packed": z, "modes": modes}.items():
                with h5py.File(self.copy(f"given.h5:{name}", "z.h5")) as file:
                    self.assertEqual((file["z"].dtype, file["z"][...].tolist()), (expected.dtype, expected.tolist()))
        self.assert_read("given.h5:plain", z.view([("r", "f8"), ("i", "f8")]), type="Pair")

    def test_a_mapped_file_is_streamed(self):
        z = drawn(np.complex64, (300, 1000))
        spec = {"steps": [{"map": "z.conj * 2i", "into": "y"}, {"reduce": "z", "axis": 0, "into": "sums"}]}
        for got in self.outputs(spec | {"outputs": ["y", "sums"]}, "--memory-limit", "2M", z=z):
            self.assertEqual(got["y"].tobytes(), (z.conj() * 2j).tobytes())
            self.assert_near(got["sums"], wide(z).sum(axis=0), 1, "sums")

    def test_slices_of_a_streamed_input_need_no_copy_of_it(self):
        spec = """
inputs: {a: {type: c128, shape: [4096, 4096]}}
steps: [{map: 'a[1:, :] - a[:-1, :]', into: y}]
outputs: [y]
"""
        plan = self.call("explain", self.spec(spec), "--arch", "sm_90", "--memory-limit", "64M")
        self.assertEqual(plan.count("\nphase_"), 1, plan)

    def test_summaries_and_samples(self):
        spec = """
params: {p: {type: c64, value: [0, 1]}}
inputs: {z: {type: c64, shape: [n], sample: [2, 3]}}
steps:
  - {assert: z.real >= 2 && z.imag >= 2 && z.imag < 3}
  - {map: 'complex(i, -i) * p', shape: 100, index: i, into: y}
outputs: [y]
"""
        self.call("bench", self.spec(spec), "--set", "n=100001")
        summary = self.call("run", "spec.yaml", "--set", "p=1.5", *self.given(z=np.array([2 + 2j])))
        self.assertIn("c64 [100] = 0.0+0.0i, 1.5-1.5i, 3.0-3.0i, ..., 148.5-148.5i", summary)


if __name__ == "__main__":
    unittest.main()
