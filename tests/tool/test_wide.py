"""Steps of very many fields, which the planner cuts into strands, against NumPy."""

import json

import numpy as np

from harness import DEVICES, ToolTest

FIELDS = 70  # two whole strands, and a short one
RANDOM = np.random.default_rng(5)


def spec_of(steps, fields=FIELDS, **keys):
    outputs = list(dict.fromkeys(step["into"] for step in steps if "into" in step)) or ["x"]
    inputs = {"x": {"type": ["i32"] * fields, "shape": ["m", "n"]}, "k": {"type": "i32", "shape": ["m", "n"]}}
    return json.dumps({"inputs": inputs, "steps": steps, "outputs": outputs} | keys)


def tuple_of(template, fields=FIELDS):
    return "[" + ", ".join(template.format(f=f, next=(f + 1) % fields) for f in range(fields)) + "]"


class Results(ToolTest):
    def setUp(self):
        super().setUp()
        self.x = RANDOM.integers(-99, 99, (40, 4, FIELDS), dtype="i4")
        self.k = RANDOM.integers(0, 5, (40, 4), dtype="i4")
        self.k[:, 0] = 1
        self.inputs = self.given(x=self.x.view([(f"f{f}", "i4") for f in range(FIELDS)])[..., 0], k=self.k)

    def check(self, cases, ways, **keys):
        steps = [step | {"into": f"y{i}"} for i, (step, _) in enumerate(cases)]
        spec = self.spec(spec_of(steps, **keys))
        for way in ways:
            results = self.run_in(way, spec, *self.inputs)
            for (step, expected), got in zip(cases, results.values(), strict=True):
                np.testing.assert_allclose(got, expected, 1e-6, err_msg=f"{step} on {way}")

    def test_maps_and_folds(self):
        x, k = self.x, self.k
        cases = [
            ({"map": "x * 3 + k"}, x * 3 + k[..., None]),
            ({"reduce": "x", "axis": 1, "op": "mean", "where": "k > 0"}, np.mean(x, 1, where=(k > 0)[..., None])),
            ({"reduce": "x", "axis": 0, "op": "argmax"}, x.argmax(0)),
            ({"scan": "x", "axis": 1}, x.cumsum(1)),
            ({"scatter": "x", "at": "k", "bins": 5}, [x[k == i].sum(0) for i in range(5)]),
        ]
        self.check(cases, DEVICES)
        self.check([cases[0], cases[3]], ["cpu --memory-limit 100K"])

    def test_fields_that_are_combined_with_those_of_other_strands(self):
        functions = "def better(a, b) a[0] >= b[0] ? a : b end"
        best = self.x[range(40), self.x[..., 0].argmax(1)]
        self.check([({"reduce": "x", "axis": 1, "op": "better"}, best)], ["cpu"], functions=functions)

    def test_a_loop_whose_strands_read_each_other(self):
        turn = {"map": f"t = x[i, j]; {tuple_of('t[{next}] + 1')}", "shape": ["m", "n"], "index": ["i", "j"]}
        spec = self.spec(spec_of([{"repeat": 9, "steps": [turn | {"into": "x"}]}]))
        for device in DEVICES:
            np.testing.assert_array_equal(self.run_in(device, spec, *self.inputs)["x"], np.roll(self.x, -9, 2) + 9)

    def test_a_fault_in_the_last_strand_is_reported(self):
        step = {"map": f"{tuple_of('100 / (k + 1 - {f} / 69)')}", "into": "y"}
        self.run_in("cpu", self.spec(spec_of([step])), *self.inputs, status=None)
        self.assertIn("division by zero", self.err)


class Plans(ToolTest):
    def describe(self, verb, steps, fields, *flags):
        return self.call(verb, self.spec(spec_of(steps, fields)), "--set=m=1", "--set=n=4096", "--arch=sm_90", *flags)

    def kernels(self, steps, fields):
        return len(json.loads(self.describe("explain", steps, fields, "--json"))["kernels"])

    def test_strands_that_are_alike_are_compiled_once(self):
        for step in {"map": "x * 2"}, {"reduce": "x"}, {"scan": "x", "axis": 1}:
            steps = [step | {"into": "y"}]
            with self.subTest(step):
                self.assertEqual(self.kernels(steps, 64), 1)
                self.assertEqual(self.kernels(steps, 320), 10)
                self.assertEqual(self.describe("dump", steps, 320, "--emit=llvm").count("define ptx_kernel"), 1)

    def test_a_map_and_its_sums_share_each_strand(self):
        self.assertEqual(self.kernels([{"map": "x * 2", "into": "y"}, {"reduce": "y", "into": "z"}], 96), 3)

    def test_fields_that_share_much_work_stay_together(self):
        block = f"t = x[i, j]; total = t.sum; {tuple_of('t[{f}] * total', 320)}"
        steps = [{"map": block, "shape": ["m", "n"], "index": ["i", "j"], "into": "y"}]
        self.assertEqual(self.kernels(steps, 320), 1)
        self.assertNotIn("noalias", self.describe("dump", steps, 320, "--emit=llvm"))

    def test_a_long_loop_of_many_strands_is_no_cooperative_kernel(self):
        steps = [{"repeat": 1000, "steps": [{"map": "x * 2", "into": "x"}]}]
        self.assertNotIn("cooperative kernel, loop", self.describe("explain", steps, 1000))

    def test_a_cpu_takes_only_a_few_loops_in_lockstep(self):
        for loops, is_in_lockstep in (32, True), (33, False):
            block = "v = f32(k)\n" + "".join(f"while v < {i} do v += 0.5 end\n" for i in range(loops)) + "v"
            spec = self.spec(spec_of([{"map": block, "into": "y"}]))
            self.assertEqual("%lanes" in self.call("dump", spec, "--device=cpu", "--emit=llvm"), is_in_lockstep)

    def test_a_cpu_does_not_analyse_a_long_stack(self):
        steps = [{"map": tuple_of("k + {f}", 200), "stack": True, "into": "y"}]
        self.assertIn("fence", self.call("dump", self.spec(spec_of(steps)), "--device=cpu", "--emit=llvm"))
