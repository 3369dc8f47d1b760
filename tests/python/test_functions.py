"""What ikra.compile takes, and how its function is called."""

import inspect
import os
import pickle
import signal
import threading
import time
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np

import ikra
from ikra import _native
from places import DEVICE, Case, compiled, one_step

AXPY = """
params: {a: 2.0}
inputs:
  x: {type: f64, shape: [n]}
  y: {type: f64, shape: [n], data: [10, 20, 30]}
steps:
  - {map: a * x + y, into: z}
outputs: [z]
"""
X = np.array([1.0, 2.0, 3.0])


def counting_compiles():
    return mock.patch.object(_native, "program_new", wraps=_native.program_new)


class Specs(Case):
    def test_text_a_path_and_a_dict_are_the_same(self):
        path = self.folder / "axpy.yaml"
        path.write_text(AXPY)
        inputs = {"x": {"type": "f64", "shape": ("n",)}, "y": {"type": "f64", "data": X * 10}}
        steps = [{"map": "# é 😀\na * x + y", "into": "z"}]
        as_dict = {"params": {"a": np.float64(2)}, "inputs": inputs, "steps": steps, "outputs": ["z"]}
        for source in (AXPY, path, str(path), as_dict):
            self.expect(compiled(source)(x=X), [12.0, 24.0, 36.0])

    def test_a_files_paths_start_beside_it_wherever_the_process_has_gone(self):
        np.save(self.folder / "x.npy", X)
        (self.folder / "s.yaml").write_text("{inputs: {x: {file: x.npy}}, outputs: [x]}")
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        function = compiled("s.yaml")
        os.chdir("/")
        self.expect(function(), X)
        self.expect(pickle.loads(pickle.dumps(function))(), X)

    def test_complex_data_in_a_dict_stays_complex(self):
        spec = {"inputs": {"z": {"data": np.array([1j, 2])}}, "outputs": ["z"]}
        function = compiled(spec)
        spec.clear()
        self.expect(pickle.loads(pickle.dumps(function))(), [1j, 2])

    def test_a_default_file_is_not_needed_where_the_input_is_passed(self):
        function = compiled("{inputs: {x: {file: absent.npy}}, outputs: [x]}")
        self.expect(function(x=X), X)
        self.assertRaisesRegex(ikra.SpecError, "absent.npy", function)

    def test_it_shows_its_keywords_and_can_be_pickled(self):
        function = compiled(AXPY)
        self.assertEqual(list(inspect.signature(function).parameters), ["x", "y", "a"])
        self.expect(pickle.loads(pickle.dumps(function))(x=X), [12.0, 24.0, 36.0])


class Calls(Case):
    def test_a_default_is_back_at_the_next_call(self):
        function = compiled(AXPY)
        for _ in range(2):
            self.expect(function(x=X, a=-1, y=X * 2), X)
            self.expect(function(x=X), [12.0, 24.0, 36.0])

    def test_a_default_is_back_after_a_failure(self):
        function = compiled(AXPY)
        self.assertRaisesRegex(ikra.SpecError, "must agree", function, a=5, x=np.zeros(4))
        self.expect(function(x=X), [12.0, 24.0, 36.0])

    def test_several_outputs_are_a_named_tuple_and_none_is_none(self):
        function = compiled("{inputs: {x: }, steps: [{reduce: x, into: total}], outputs: [total, x]}")
        results = pickle.loads(pickle.dumps(function(x=X)))
        self.assertEqual(results._fields, ("total", "x"))
        self.expect(results.total, 6.0)
        self.assertIsNone(compiled("{inputs: {x: }, steps: [{assert: x > 0}]}")(x=X))

    def test_each_signature_compiles_once(self):
        function = one_step("map: x + 1")
        arrays = [X, np.ones(9), np.ones(5, np.int32), np.ones((2, 3)), np.ones((4, 2)), np.ones((1, 2)), X]
        with counting_compiles() as compiles:
            for x in arrays * 2:
                self.expect(function(x=x), x + 1)
        self.assertEqual(compiles.call_count, 4)

    def test_a_const_param_is_compiled_in_and_has_its_default_again(self):
        function = compiled(
            "{params: {n: {value: 2, const: true}}, steps: [{map: i, shape: n, index: i, into: y}], outputs: [y]}"
        )
        with counting_compiles() as compiles:
            lengths = [len(function(**given)) for given in ({"n": 5}, {}, {"n": 5}, {})]
        self.assertEqual((lengths, compiles.call_count), ([5, 2, 5, 2], 2))

    def test_an_integer_is_not_rounded_into_a_float_param(self):
        function = compiled("{params: {a: {type: f32}}, outputs: [a]}")
        self.assertRaisesRegex(ikra.SpecError, "'a' is f32, which would round 16777217", function, a=2**24 + 1)
        self.assertEqual([function(a=a).item() for a in (2**24, float(2**24 + 1))], [2**24, 2**24])

    def test_params_of_every_kind(self):
        declared = "{b: {type: bool}, u: {type: u64}, z: {type: c128}, f: {type: f64}, i: 1}"
        function = compiled(f"{{params: {declared}, outputs: [b, u, z, f]}}")
        results = function(b=np.True_, u=2**64 - 1, z=1 - 2j, f=np.array(10**3))
        self.assertEqual([result.item() for result in results], [True, 2**64 - 1, 1 - 2j, 1000.0])
        good = {"b": False, "u": 1, "z": 0, "f": 10**30}
        self.assertEqual(function(**good).f, 1e30)
        for bad in (
            {"u": -1},
            {"u": 2**64},
            {"i": 2.5},
            {"f": 1j},
            {"f": np.ma.masked},
            {"i": np.timedelta64(3, "ns")},
        ):
            self.assertRaises(ikra.Error, function, **good | bad)

    def test_results_share_memory_with_nothing(self):
        function = compiled(
            "{inputs: {x: , d: {data: [1, 2]}}, steps: [{map: d * 2, keep: true, into: k},"
            " {select: k, where: k > 0, keep: true, into: s}], outputs: [x, d, k, s]}"
        )
        for _ in range(2):
            results = function(x=X)
            self.assertEqual([result.tolist() for result in results], [[1, 2, 3], [1, 2], [2, 4], [2, 4]])
            for result in results:
                result[:] = -1

    def test_threads_share_a_function(self):
        function = one_step("reduce: x")
        with ThreadPoolExecutor(4) as threads:
            sums = list(threads.map(lambda n: int(function(x=np.arange(2, n))), range(4, 104)))
        self.assertEqual(sums, [n * (n - 1) // 2 - 1 for n in range(4, 104)])

    @unittest.skipUnless(DEVICE == "cpu", "a GPU is refused to a child")
    def test_a_child_of_fork_can_call_it_though_another_thread_was_compiling(self):
        function = compiled(AXPY)
        function(x=X)
        is_compiling = threading.Event()

        def compile_slowly():
            with function._spec.lock:
                is_compiling.set()
                time.sleep(0.05)

        threading.Thread(target=compile_slowly).start()
        is_compiling.wait()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of threads
            child = os.fork()
        if not child:
            signal.alarm(30)
            os._exit(int(function(x=X)[0]))
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), 12)


class Messages(Case):
    def test_an_error_in_a_spec_has_its_line_and_comes_at_once(self):
        with self.assertRaises(ikra.SpecError) as raised:
            compiled(AXPY.replace("a * x", "a * q"))
        error = pickle.loads(pickle.dumps(raised.exception))
        self.assertEqual((error.line, error.column), (7, 15))
        self.assertRegex(str(error), r"<spec>:7:15: error: .*'q'.*\n.*a \* q \+ y.*\n.*\^")
        self.assertNotIn("\n", error.message)

    def test_a_fault_has_its_line_and_the_function_goes_on(self):
        function = one_step("map: 'x[x]'")
        with self.assertRaisesRegex(ikra.Fault, "7") as raised:
            function(x=[0, 7])
        self.assertEqual(raised.exception.line, 3)
        self.expect(function(x=[1, 0]), [0, 1])

    def test_wrong_arguments_are_type_errors(self):
        function = compiled(AXPY)
        self.assertRaisesRegex(TypeError, "needs 'x', and was given 'X'", function, X=X)
        self.assertRaisesRegex(TypeError, "'aa'", function, x=X, aa=1)
        self.assertRaisesRegex(TypeError, "'a' .* a number, not a str", function, x=X, a="3")
        self.assertRaisesRegex(TypeError, "'x' takes numbers", function, x=None)
        self.assertRaisesRegex(TypeError, r"by their names, as in spec\(x=", function, X)
        self.assertRaisesRegex(TypeError, "'f32'", compiled, {"inputs": {"x": {"type": np.float32}}})
        self.assertRaisesRegex(TypeError, "math", compiled, AXPY, math="quick")
        self.assertRaisesRegex(ikra.SpecError, "absent.yaml", compiled, "absent.yaml")

    def test_a_warning_is_pythons_and_comes_once(self):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            function = compiled("{inputs: {x: }, steps: [{map: 1 / 2 * x, into: y}], outputs: [y]}")
            function(x=np.arange(3))
            function(x=np.ones((2, 2), int))
        self.assertEqual([(warning.category, warning.filename) for warning in caught], [(ikra.SpecWarning, __file__)])

    def test_options_reach_the_library(self):
        self.assertRaisesRegex(ikra.Fault, "NaN", one_step("map: sqrt(x)", trap_nan=True), x=-X)
        self.assertIn("fma.rn", one_step("map: x * x + 1", device="cpu").ptx(x=X))
        self.assertNotIn("fma.rn", one_step("map: x * x + 1", device="cpu", math="strict").ptx(x=X))

    def test_explain_is_for_the_arguments_and_leaves_no_trace(self):
        function = compiled("{params: {n: 12}, steps: [{map: i < 3, shape: n, index: i, into: y}], outputs: [y]}")
        self.assertIn("4321", function.explain(n=4321))
        self.assertEqual(len(function()), 12)
        self.assertRegex(one_step("map: x").explain(x=np.ones((37, 41))), "37.*41")

    def test_reports_read_well_and_stay_text(self):
        ptx = one_step("map: x + 1", arch="sm_80").ptx(x=X)
        self.assertIn(".target sm_80", ptx)
        self.assertEqual(repr(ptx), ptx.rstrip("\n"))
        self.assertIn("a &lt;b&gt;</pre>", ikra.Report("a <b>")._repr_html_())
