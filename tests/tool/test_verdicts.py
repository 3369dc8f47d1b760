"""What `explain` and `--profile` say limits a kernel, and that following their advice changes the plan."""

import json

import numpy as np

from harness import DEVICES, SIMULATED, ToolTest, needs_simulator

H100 = ("--arch", "sm_90")
SLOW_AT_DOUBLES = ("--arch", "sm_89")
CPU = ("--arch", "cpu")
VECTOR = "inputs: {x: {type: f32, shape: [50000000]}}\n"
GRID = "inputs: {u: {type: f32, shape: [4096, 4096]}}\n"
SMOOTH = "{stencil: 'u[-1, 0] + u[1, 0] + u[0, -1] + u[0, 1]', over: u, border: clamp, into: u}"


def spec_of(head, *steps, outputs="y"):
    """The first step is on the second line after the head's last."""
    return head + "steps:\n" + "".join(f"  - {step}\n" for step in steps) + f"outputs: [{outputs}]\n"


def loop_of(*steps):
    """Its first step is two lines below it."""
    return "repeat: 100\n    steps:" + "".join(f"\n      - {step}" for step in steps)


class Explaining(ToolTest):
    def explain(self, text, *words):
        return self.json("explain", self.spec(text), *(words if "--arch" in words else H100 + words))


class Verdicts(Explaining):
    def limits(self, text, *words):
        return [kernel["limit"] for kernel in self.explain(text, *words)["kernels"]]

    def test_memory_and_arithmetic(self):
        for arch in (H100, CPU):
            self.assertEqual(self.limits(spec_of(VECTOR, "{map: 2 * x, into: y}"), *arch), ["memory"])
            costly = spec_of(VECTOR, "{map: 'tan(sin(x)) + atan(cos(x))', into: y}")
            self.assertEqual(self.limits(costly, *arch), ["arithmetic"])

    def test_a_product_of_matrices_computes_and_one_with_a_vector_moves(self):
        head = "inputs: {a: {type: f32, shape: [8192, 8192]}, x: {type: f32, shape: [8192]}}\n"
        square = "{reduce: 'a[i, k] * a[k, j]', shape: [8192, 8192, 8192], index: [i, j, k], axis: 2, into: y}"
        self.assertEqual(self.limits(spec_of(head, square)), ["arithmetic"])
        self.assertEqual(self.limits(spec_of(head, "{reduce: a * x, axis: 1, into: y}")), ["memory"])

    def test_small_steps_wait_for_launches_or_for_each_other(self):
        head = "inputs: {y: {type: f32, shape: [500]}}\n"
        text = spec_of(head, loop_of("{reduce: y, into: total}", "{map: y / total, into: y}"))
        self.assertEqual(set(self.limits(text)), {"latency"})
        self.assertEqual(set(self.limits(text, "--host-loops")), {"launches"})

    def test_a_sequential_scan_needs_many_lines(self):
        scan = "{scan: x, sequential: true, into: y}"
        (few,) = self.explain(spec_of("inputs: {x: {type: f32, shape: [3, 1000000]}}\n", scan))["kernels"]
        self.assertEqual(few["limit"], "parallelism")
        self.assertIn("only 3 lines", few["verdict"])
        self.assertEqual(self.limits(spec_of("inputs: {x: {type: f32, shape: [1000000, 64]}}\n", scan)), ["memory"])

    def test_a_size_that_the_device_finds_has_the_line_of_its_step(self):
        text = spec_of(VECTOR, "{reduce: x < 1, into: count}", "{map: 'x[count:count + 2]', into: y}")
        lines = [[line["line"] for line in kernel["lines"]] for kernel in self.explain(text)["kernels"]]
        self.assertEqual(lines, [[3], [4], [4]])

    def test_lines_of_fused_steps_and_included_procedures(self):
        self.spec("procedures:\n  twice:\n    takes: [v]\n    steps: [{map: 2 * v, into: w}]\n    gives: w\n", "p.yaml")
        steps = "{map: x + 1, into: a}", "{call: twice(a), into: b}", "{reduce: b, into: y}"
        text = spec_of("include: [p.yaml]\n" + VECTOR, *steps)
        (kernel,) = self.explain(text)["kernels"]
        lines = [(line["file"], line["line"]) for line in kernel["lines"]]
        self.assertEqual(lines, [("p.yaml", 4), ("spec.yaml", 4), ("spec.yaml", 6)])
        said = self.call("explain", "spec.yaml", *H100)
        self.assertIn("  lines      p.yaml:4; spec.yaml:4, 6\n  verdict    limited by memory: it moves 190.7 MiB", said)


class Advice(Explaining):
    def follow(self, text, line, remedy, old, new, *words):
        """Gives the plans before and after the change, which has to settle the only advice."""
        before = self.explain(text, *words)
        self.assertEqual([(advice["file"], advice["line"]) for advice in before["advice"]], [("spec.yaml", line)])
        self.assertIn(remedy, before["advice"][0]["remedy"])
        self.assertIn(old, text)
        after = self.explain(text.replace(old, new), *words)
        self.assertEqual(after["advice"], [])
        return before, after

    def assert_copy_goes(self, *change):
        copies = [
            [update["copied"] is not None for kernel in plan["kernels"] for update in kernel["updates"]]
            for plan in self.follow(*change)
        ]
        self.assertEqual(copies, [[True], [False]])

    def assert_trips_come(self, *change):
        ways = [plan["loops"][0]["runs_as"] == "trips" for plan in self.follow(*change)]
        self.assertEqual(ways, [False, True])

    def test_a_later_read_of_the_old_elements(self):
        alias, update = "{reshape: v, shape: [2048, 8192], into: old}", "{map: 0, into: 'v[0, :]'}"
        read = "{reduce: 'old[0, :]', into: y}"
        text = spec_of(
            GRID, "{map: 'sqrt(u)', into: v}", "{reduce: v, into: s}", alias, update, read, outputs="y, v, s"
        )
        self.assert_copy_goes(text, 7, "before the update", f"{update}\n  - {read}", f"{read}\n  - {update}")
        self.assertIn("copies all 64.0 MiB of 'v'", self.explain(text)["advice"][0]["problem"])
        self.assertRegex(
            self.call("explain", "spec.yaml", *H100), r"\nspec.yaml:7:\d+: advice: the update at spec.yaml:6"
        )

    def test_an_output_of_the_old_elements(self):
        text = spec_of(
            GRID,
            "{map: 2 * u, into: y}",
            "{reshape: y, shape: [2048, 8192], into: old}",
            "{map: 0, into: 'y[0, :]'}",
            outputs="y, old",
        )
        self.assert_copy_goes(text, 6, "'old'", "y, old", "y")

    def test_another_name_in_a_loop(self):
        passing = "{map: y, into: old}", "{map: 'y[1, :] + 1', into: 'y[0, :]'}"
        text = spec_of(GRID, "{map: 2 * u, into: y}", loop_of(*passing), "{map: 'old[0, 0]', into: z}", outputs="y, z")
        part = "map: y, into: old", "map: 'y[0:1, :]', into: old"
        self.assert_copy_goes(text, 7, "only the part", *part, "--passes-per-trip", "1")

    def test_a_read_across_the_rows(self):
        step = "shape: [4096, 4096]\n    index: [i, j]\n    into: y\n    map: |\n      k = 2\n      k * u[j, i]"
        text = spec_of(GRID, step)
        for arch in (H100, CPU):
            self.follow(text, 8, "last subscript", "u[j, i]", "u[i, j]", *arch)
        self.assertNotRegex(self.call("dump", self.spec(text), *H100), r"ld\.global\S*\.v4")
        self.assertRegex(self.call("dump", self.spec(text.replace("u[j, i]", "u[i, j]")), *H100), r"ld\.global\S*\.v4")

    def test_what_keeps_a_loop_from_trips(self):
        hinted = SMOOTH.replace("into", "launch: {block: 64}, into")
        self.assert_trips_come(spec_of(GRID, loop_of(hinted), outputs="u"), 5, "'launch'", hinted, SMOOTH)

        ghosts = "{map: 'u[4094, :]', into: 'u[0, :]'}"
        text = spec_of(GRID, loop_of(ghosts, SMOOTH), outputs="u")
        wrapping = SMOOTH.replace("clamp", "wrap")
        self.assert_trips_come(text, 5, "'border: wrap'", f"{ghosts}\n      - {SMOOTH}", wrapping)

        wide = "{stencil: 'u[-r, 0] + u[r, 0]', over: u, offsets: {distance: r}, border: clamp, into: u}"
        text = spec_of("params: {r: {value: 2}}\n" + GRID, loop_of(wide), outputs="u")
        self.assert_trips_come(text, 6, "'const: true'", "value: 2", "value: 2, const: true")

    def test_folds_in_a_loop_of_stencils(self):
        def with_fold(fold):
            loop = loop_of(SMOOTH, fold) + "\n    until: top > 9"
            return spec_of("functions: 'def larger(a, b) a > b ? a : b end'\n" + GRID, loop, outputs="u")

        text = with_fold("{reduce: u, op: larger, init: 0, into: top}")
        self.assert_trips_come(text, 7, "'commutative: true'", "init: 0", "init: 0, commutative: true")

        text = with_fold("{reduce: u, into: top}")
        (advice,) = self.explain(text, "--math", "strict")["advice"]
        self.assertIn("without '--math strict'", advice["remedy"])
        self.assertEqual(self.explain(text)["loops"][0]["runs_as"], "trips")

    def test_launch_hints(self):
        text = spec_of(VECTOR, "{map: 2 * x, into: y, launch: {grid: 4}}")
        before, after = self.follow(text, 3, "'launch'", ", launch: {grid: 4}", "")
        self.assertEqual([plan["kernels"][0]["limit"] for plan in (before, after)], ["parallelism", "memory"])

        head = "inputs: {y: {type: f32, shape: [500]}}\n"
        text = spec_of(head, loop_of("{reduce: y, into: total}", "{map: y / total, into: y, launch: {block: 64}}"))
        plans = self.follow(text, 6, "'launch'", ", launch: {block: 64}", "")
        self.assertEqual([plan["loops"][0]["runs_as"] for plan in plans], ["host", "cooperative"])

        steps = "{map: 2 * x, into: y, launch: {block: 64}}", "{map: 3 * x, into: z, launch: {block: 128}}"
        text = spec_of(VECTOR, *steps, outputs="y, z")
        before = self.explain(text)
        self.assertEqual([advice["line"] for advice in before["advice"]], [3, 4])
        after = self.explain(text.replace(", launch: {block: 64}", ""))
        self.assertEqual((len(before["kernels"]), len(after["kernels"]), after["advice"]), (2, 1, []))

    def test_sums_in_f32(self):
        product = "{reduce: 'a[i, k] * a[k, j]', shape: [4096, 4096, 4096], index: [i, j, k], axis: 2, into: y}"
        for element, arch in (("f16", H100), ("f32", SLOW_AT_DOUBLES)):
            text = spec_of(f"inputs: {{a: {{type: {element}, shape: [4096, 4096]}}}}\n", product)
            self.follow(text, 3, "'accumulate: f32'", "axis: 2", "axis: 2, accumulate: f32", *arch)
            self.assertIn("adds in f32", self.call("explain", "spec.yaml", *arch))
        self.assertEqual(self.explain(text)["advice"], [])

    def test_doubles_on_a_gpu_that_is_slow_at_them(self):
        text = spec_of(VECTOR.replace("f32", "f64"), "{map: 'sqrt(x) * x / (x + 1)', into: y}")
        before, after = self.follow(text, 3, "'type: f32'", "f64", "f32", *SLOW_AT_DOUBLES)
        self.assertEqual([plan["kernels"][0]["limit"] for plan in (before, after)], ["arithmetic", "memory"])

    def test_fast_math(self):
        text = spec_of(VECTOR, "{map: 'sin(x) * cos(2 * x) + log(x)', into: y}")
        self.assertIn("'--math fast'", self.explain(text)["advice"][0]["remedy"])
        self.assertEqual(self.explain(text, "--math", "fast")["advice"], [])
        self.assertIn("sin.approx", self.call("dump", "spec.yaml", *H100, "--math", "fast"))

    def test_there_is_none_where_it_would_not_help(self):
        square = "shape: [4096, 4096], index: [i, j]"
        for text in (
            spec_of(GRID.replace("4096", "64"), "{map: 'u[j, i]', shape: [64, 64], index: [i, j], into: y}"),
            spec_of(GRID, f"{{map: 'u[i, j] + u[i, 0] + u[0, j]', {square}, into: y}}"),
            spec_of(GRID, f"{{map: 'u[i, j] + u[j, i]', {square}, into: y}}"),
            spec_of(GRID, "{reduce: u, axis: 0, into: y}"),
            spec_of(GRID, f"{{reduce: 'u[j, i]', {square}, axis: 1, into: y}}"),
            spec_of(GRID, "{map: 0, into: 'u[0, :]'}", outputs="u"),
            spec_of("include: [std/linalg]\n" + GRID, "{call: 'solve(u, u)', into: y}"),
        ):
            with self.subTest(text):
                self.assertEqual(self.explain(text)["advice"], [])


class Profiles(ToolTest):
    SPEC = spec_of(
        "inputs: {u: {type: f32, shape: [rows, 512]}}\n",
        "{map: 2 * u, into: v}",
        "{reshape: v, shape: [512, rows], into: old}",
        "{map: 0, into: 'v[0, 0]'}",
        "{reduce: v, into: y}",
        outputs="y, old",
    )

    def profile(self, *words, env=None):
        files = [*self.given(u=np.ones((512, 512), np.float32)), "--out", "old=old.npy"]
        self.assertEqual(self.json("run", self.spec(self.SPEC), *files, "--profile", *words, env=env), {"y": 524286})
        return json.loads(self.err.splitlines()[-1])

    def assert_adds_up(self, profile):
        parts = {part["name"]: part for part in profile["parts"]}
        for rows, whole in ((profile["parts"], profile["total_ms"]), (profile["kernels"], parts["kernels"]["ms"])):
            self.assertAlmostEqual(sum(row["ms"] for row in rows), whole, delta=1e-3)
            for row in rows:
                self.assertAlmostEqual(row["share"], row["ms"] / whole, delta=1e-3)
        return parts

    def test_totals_shares_lines_and_advice(self):
        for device, env in DEVICES.items():
            with self.subTest(device):
                profile = self.profile(env=env)
                self.assertEqual(self.assert_adds_up(profile)["copies for updates"]["bytes"], 1 << 20)
                kernels = profile["kernels"]
                self.assertEqual([[line["line"] for line in kernel["lines"]] for kernel in kernels], [[3], [5], [6]])
                self.assertEqual([kernel["launches"] for kernel in kernels], [1, 1, 1])
                self.assertEqual(kernels[0]["bytes"], 2 << 20)
                self.assertTrue(all(kernel["limit"] and kernel["verdict"] for kernel in kernels))
                self.assertEqual([advice["line"] for advice in profile["advice"]], [7])

    def test_as_text(self):
        self.call("run", self.spec(self.SPEC), *self.given(u=np.ones((512, 512), np.float32)), "--profile")
        self.assertRegex(self.err, r"\n  reduce_y_2 +[\d.]+ ms +\d+%.*\n    lines spec.yaml:6\n    limited by ")
        self.assertRegex(self.err, r"\ntotal +[\d.]+ ms\n\nspec.yaml:7:\d+: advice: ")

    def test_a_streamed_run_has_phases(self):
        profile = self.profile("--memory-limit", "600K")
        self.assert_adds_up(profile)
        self.assertGreater(profile["kernels"][0]["slabs"], 1)
        self.assertIn({"file": "spec.yaml", "line": 3}, profile["kernels"][0]["lines"])

    @needs_simulator
    def test_a_cooperative_kernel_has_the_lines_of_its_members(self):
        text = spec_of("inputs: {y: {data: [1.0, 3.0]}}\n", loop_of("{reduce: y, into: s}", "{map: y / s, into: y}"))
        self.assertEqual(self.json("run", self.spec(text), "--profile", env=SIMULATED), {"y": [0.25, 0.75]})
        (kernel,) = json.loads(self.err)["kernels"]
        self.assertEqual(([line["line"] for line in kernel["lines"]], kernel["limit"]), ([5, 6], "latency"))
