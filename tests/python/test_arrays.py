"""What goes in and comes out, with NumPy and with bare DLPack."""

import gc
import importlib.util
import sys
import tracemalloc
import unittest

import numpy as np

import ikra
from places import Case, compiled, needs_gpu, on_gpu, one_step

pandas = importlib.util.find_spec("pandas") and importlib.import_module("pandas")

SAME = "{inputs: {x: }, outputs: [x]}"
BODIES = """
types: {Body: {mass: f32, count: i32}}
inputs: {x: {type: Body, shape: [n]}}
steps: [{map: 'Body.new(x.mass * 2, x.count + 1)', into: y}]
outputs: [y]
"""
HEAVIER = np.array([(2, 4), (5, 5)], [("mass", "f4"), ("count", "i4")])
MAYBE = "{inputs: {x: {type: i32, shape: [n]}}, steps: [{map: 'x > 0 ? x : nil', into: y}], outputs: [y]}"


def converting(name):
    return compiled(f"{{inputs: {{x: {{type: {name}}}}}, outputs: [x]}}")


class Numbers(Case):
    def test_every_dtype_in_either_byte_order(self):
        function = compiled(SAME)
        for code in ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]:
            for order in "<>":
                self.expect(function(x=np.array([0, 1, 100], order + code)), [0, 1, 100], code)

    def test_any_strides(self):
        cube = np.arange(60.0).reshape(3, 4, 5)
        unaligned = np.frombuffer(b"." + cube.tobytes(), offset=1).reshape(3, 4, 5)
        views = [cube.T, cube[::-1, 1:, ::2], np.broadcast_to(cube[0], (2, 4, 5)), cube[:, :0], unaligned]
        for declared, dtype in (("", "f8"), ("type: f32", "f4")):
            function = one_step("map: x + 1", declared)
            for view in views:
                self.expect(function(x=view), view + 1, dtype)

    def test_lists_scalars_and_subclasses(self):
        function = compiled(SAME)
        for value in ([[1, 2]], (1.5, 2), range(3), 7, np.float32(2), np.ma.array([1, 2]), np.ones(2, np.longdouble)):
            self.assertEqual(function(x=value).tolist(), np.asarray(value).tolist())

    def test_conversions_that_keep_the_values(self):
        self.expect(converting("u8")(x=np.array([0, 255])), [0, 255], "u1")
        self.expect(converting("i32")(x=np.array([-3.0, 4.0])), [-3, 4], "i4")
        self.expect(converting("f32")(x=np.array([0.1, np.inf, np.nan])), [0.1, np.inf, np.nan], "f4")
        self.expect(converting("f32")(x=np.array([2**40, 1])), [2**40, 1], "f4")
        self.expect(converting("bf16")(x=np.array([1.5, 256])), [1.5, 256], "f4")

    def test_those_that_would_lose_any_are_errors(self):
        for name, value in [
            ("u8", 256),
            ("u32", -1),
            ("i64", np.uint64(2**63)),
            ("i32", 1.5),
            ("i32", np.nan),
            ("bool", 2),
            ("f32", 1e39),
            ("f16", 70000),
            ("f32", 2**24 + 1),
            ("f64", 2**53 + 1),
            ("f64", 1j),
            ("f64", np.longdouble(1) / 3),
        ]:
            with self.subTest(name=name, value=value):
                self.assertRaisesRegex(ikra.SpecError, "'x'", converting(name), x=np.array([value, value]))
        self.assertRaisesRegex(ikra.SpecError, "masked", compiled(SAME), x=np.ma.array([1, 2], mask=[0, 1]))

    def test_so_are_those_that_numpy_would_make_of_a_list(self):
        function = compiled(SAME)
        self.assertRaisesRegex(ikra.SpecError, "round 9007199254740993", function, x=[[2**53 + 1, 0.5]])
        self.assertRaisesRegex(ikra.SpecError, "masked", function, x=[np.ones(2), np.ma.array([1, 2], mask=[0, 1])])
        self.expect(function(x=[2**60, np.inf, 1e300]), [2.0**60, np.inf, 1e300])

    @unittest.skipUnless(pandas, "pandas is not installed")
    def test_data_frames(self):
        frame = pandas.DataFrame({"name": ["a", "b"], "count": [3, 4], "mass": [1, 2.5]})
        self.expect(compiled(BODIES)(x=frame.to_records()), HEAVIER)
        self.expect(converting("f32")(x=frame[["count", "mass"]]), [[3, 1], [4, 2.5]], "f4")
        self.assertRaisesRegex(
            ikra.SpecError, "round", compiled(SAME), x=pandas.DataFrame({"a": [2**53 + 1], "b": 0.5})
        )

    @unittest.skipUnless(np.lib.NumpyVersion(np.__version__) >= "2.1.0", "this NumPy has no DLPack 1")
    def test_read_only_memory_of_another_library(self):
        ones = np.broadcast_to(1.0, 2)

        class Foreign:
            __dlpack__, __dlpack_device__ = ones.__dlpack__, ones.__dlpack_device__

        self.expect(compiled(SAME)(x=Foreign()), [1.0, 1.0])

    def test_what_is_no_array_of_numbers_is_refused(self):
        for value in (["a"], [2**70], [[1], [2, 3]], np.array(["2020"], "M8[Y]"), np.ones((1,) * 9), {}, {1: [1]}):
            self.assertRaises(ikra.Error, compiled(SAME), x=value)

    def test_a_call_holds_nothing_afterwards(self):
        function = one_step("reduce: x")
        x = np.ones(10)
        before = sys.getrefcount(x)
        function(x=x)
        self.assertEqual(sys.getrefcount(x), before)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        for _ in range(300):
            function(x=x)
        gc.collect()
        self.assertLess(tracemalloc.get_traced_memory()[0], 300 * 16)
        ikra.release_memory()
        self.expect(function(x=x), 10.0)


class Records(Case):
    def test_a_structured_array_goes_by_its_names(self):
        table = np.array([("a", 3, 1.0), ("b", 4, 2.5)], [("name", "U3"), ("count", ">i8"), ("mass", "f8")])
        function = compiled(BODIES)
        self.expect(function(x=table), HEAVIER)
        self.expect(function(x=table[["mass", "count"]][::-1]), HEAVIER[::-1])
        self.expect(function(x={"count": [3, 4], "mass": table["mass"]}), HEAVIER)
        self.assertRaisesRegex(ikra.SpecError, "lack the field 'mass'", function, x=table[["count"]])
        self.assertRaisesRegex(ikra.SpecError, "rounded", function, x={"count": [1], "mass": [2**24 + 1]})

    def test_tuples(self):
        pairs = one_step("map: 'a, b = x; [b, a]'")(x=(np.arange(2), np.array([0.5, 1.5])))
        self.expect(pairs, [(0.5, 0), (1.5, 1)], [("f0", "f8"), ("f1", "i8")])

    def test_unions_are_as_in_files(self):
        maybe = compiled(MAYBE)(x=[3, -1])
        self.assertEqual(maybe.tolist(), [(b"i32", 3), (b"nil", 0)])
        function = one_step("map: 'x.nil? ? -5 : x'")
        self.assertEqual(function(x=maybe[:1].repeat(2)).tolist(), [3, 3])
        self.assertEqual(function(x=maybe).tolist(), [3, -5])


class Files(Case):
    def test_saving_and_loading(self):
        ramp = np.arange(6).reshape(2, 3).T
        ikra.save(self.folder / "a.png", ramp, colormap="gray", range=(0, 255))
        self.expect(ikra.load(self.folder / "a.png"), ramp, "u1")
        ikra.save(self.folder / "a.npy", HEAVIER)
        self.expect(np.load(self.folder / "a.npy"), HEAVIER)
        self.assertRaises(OSError, ikra.save, self.folder / "absent/a.npy", ramp)


@needs_gpu
class OnTheDevice(Case):
    def test_results_stay_there_and_go_in_again(self):
        function = compiled("{inputs: {x: , y: }, steps: [{map: x + y, into: z}], outputs: [z, y]}")
        z, y = function(x=on_gpu([1, 2]), y=[10, 20])
        self.assertEqual((z.__dlpack_device__(), y.shape, y.dtype), ((2, 0), (2,), "int64"))
        self.expect(np.asarray(function(x=z, y=y).z), [21, 42])
        ikra.save(self.folder / "z.npy", z)
        self.expect(np.load(self.folder / "z.npy"), [11, 22])

    def test_records_and_unions_are_an_array_for_each_field(self):
        bodies = compiled(BODIES)(x={"mass": on_gpu(np.float32([1, 2.5])), "count": np.int32([3, 4])})
        self.assertEqual(
            {name: np.asarray(a).tolist() for name, a in bodies.items()}, {"mass": [2, 5], "count": [4, 5]}
        )
        tags, (numbers, nil) = compiled(MAYBE)(x=on_gpu(np.int32([3, -1])))
        self.assertEqual((np.asarray(tags).tolist(), np.asarray(numbers)[0], nil), ([0, 1], 3, None))

    def test_they_are_neither_converted_nor_moved(self):
        self.assertRaisesRegex(ikra.SpecError, "not converted", converting("f32"), x=on_gpu([1.0, 2.0]))
        self.assertRaisesRegex(ikra.UsageError, "cuda:0", compiled(SAME, device="cpu"), x=on_gpu([1.0, 2.0]))
