import json
import os
import pty
import resource

from harness import SIMULATED, ToolTest, needs_simulator

NORMALISE = """params: {n: 5000}
inputs: {x: {type: f32, shape: [n]}}
steps:
  - {reduce: x, into: total}
  - {map: sin(x) / total, into: y}
outputs: [y]
"""
RAMP = "params: {n: 3}\nsteps: [{map: 0.5 * i, shape: n, index: i, into: y}]\noutputs: [y]"


class Commands(ToolTest):
    def test_help_and_version(self):
        for command in ("run", "check", "explain", "dump", "bench", "tune", "devices"):
            self.assertIn(f"  {command} ", self.call("--help"))
            self.assertIn(f"Usage: ikra-jit {command}", self.call(command, "--help"))
        self.assertRegex(self.call("--version"), r"^ikra-jit \d+\.\d+\.\d+")

    def test_wrong_usage_exits_with_2(self):
        spec = self.spec(RAMP)
        for flags in ("--nope", "--dot", "--set m=1", "--set n", "--in x=x.npy", "--out z=z.npy", "--device gpu",
                      "--math quick", "--arch sm_1", "--set", "--no", "other.yaml", "--threads 0"):  # fmt: skip
            self.call("run", spec, *flags.split(), status=2)
        for words in ((), ("walk",), ("run",), ("dump", spec, "--emit", "sass")):
            self.call(*words, status=2)

    def test_auto_says_why_it_takes_the_cpu_and_cuda_exits_with_3(self):
        self.assertEqual(self.call("run", self.spec(RAMP)), "y: f32 [3] = [0.0, 0.5, 1.0]\n")
        self.assertIn("no CUDA driver", self.err)
        self.call("run", "spec.yaml", "--device", "cuda", status=3)
        self.call("run", "spec.yaml", "--set", f"n={2**48}", "--memory-limit", "1M", status=3)
        self.assertIn("needs 1.0 PiB", self.err)
        self.assertEqual([device["device"] for device in self.json("devices")["devices"]], ["cpu"])

    def test_an_error_shows_its_line_and_a_caret(self):
        self.call("check", self.spec("# é\nsteps:\n  - map: 'é' # x\n    into: y\noutputs: [y]"), status=1)
        self.assertEqual(self.err.splitlines()[1:], ["  - map: 'é' # x", "          ^"])
        self.assertTrue(self.err.startswith("spec.yaml:3:11: error: "), self.err)

    def test_check_explain_and_dump_need_no_data(self):
        spec = self.spec(NORMALISE)
        self.assertEqual(self.call("check", spec), "input  x: f32 [n = 5000]\noutput y: f32 [n = 5000]\n")
        first, second = self.json("explain", spec, "--arch", "sm_75")["kernels"]
        self.assertEqual((first["steps"], second["reads"], second["bytes"]), (["total"], ["x", "total"], 40004))
        self.assertTrue(second["estimated"] and "reduce" in second["not_fused"] and 0 < second["occupancy"] <= 1)
        self.assertIn("(an estimate)", self.call("explain", spec, "--arch", "sm_120"))
        self.assertIn("kernel0 -> field1;", self.call("explain", spec, "--dot"))
        self.assertIn("sin.f32", self.call("dump", spec, "--emit", "ir"))
        self.assertRegex(self.call("dump", spec, "--emit", "llvm"), "@__(nv_sinf|ikra_sincosf)")
        self.assertIn("@sinf", self.call("dump", spec, "--emit", "llvm-opt", "--device", "cpu"))
        self.call("dump", self.spec(RAMP), "--arch", "sm_80", "-o", "out.ptx")
        self.assertRegex((self.folder / "out.ptx").read_text(), r"(?s)\.target sm_80.*\.maxntid")

    def test_neither_a_cube_nor_what_is_sorted_is_stored(self):
        pairs = self.spec(
            "inputs: {x: {type: f32, shape: [n, 1]}, y: {type: f32, shape: [n]}}\nparams: {n: 100000}\nsteps:\n"
            "  - {map: sin(x - y) * cos(x + y), into: force}\n  - {reduce: force, axis: 0, into: a}\n"
            "  - {reduce: force, axis: 1, into: b}\noutputs: [a, b]"
        )
        self.assertEqual(self.json("explain", pairs, "--arch", "sm_90")["peak_bytes"], 4 * 4 * 100000)
        ordered = self.spec("steps: [{sort: 'randn(1, i)', shape: 99999, index: i, into: y}]\noutputs: [y]")
        kernels = self.json("explain", ordered, "--arch", "sm_90")["kernels"]
        self.assertEqual(
            [kernel["writes"] for kernel in kernels[::2]], [["y (digit counts)"], ["y (pass 1)"], ["y (pass 3)"]]
        )

    def test_the_cpu_has_nothing_to_tune(self):
        self.assertIn("nothing to tune", self.call("tune", self.spec(RAMP), "--sizes", "sizes.json"))
        self.assertEqual(self.json("run", "spec.yaml", "--sizes", "sizes.json"), {"y": [0, 0.5, 1]})

    def test_only_programs_with_math_read_the_libdevice_that_is_named(self):
        without = {"IKRA_LIBDEVICE": "/nonexistent"}
        self.assertIn(".entry", self.call("dump", self.spec(RAMP), "--arch", "sm_90", env=without))
        self.call("dump", self.spec(NORMALISE), "--arch", "sm_90", env=without, status=3)
        self.assertRegex(self.err, "/nonexistent.*IKRA_LIBDEVICE.*none")
        self.call("dump", "spec.yaml", "--arch", "sm_90", env={"IKRA_LIBDEVICE": "spec.yaml"}, status=3)

    def test_bench_draws_its_inputs_from_their_ranges(self):
        spec = self.spec(
            "inputs: {x: {type: f32, shape: [9999], sample: [2, 3]}, k: {type: u8, shape: [9999], sample: [0, 2]}}\n"
            "steps:\n  - {reduce: [x, k], op: mean, into: [a, b]}\n"
            "  - assert: x >= 2 && x < 3 && k < 2 && abs(a - 2.5) < 0.02 && abs(b - 0.5) < 0.02\n"
        )
        result = self.json("bench", spec)
        self.assertTrue(0 < result["ms"] < result["compile_ms"])

    def test_processes_share_a_cache(self):
        spec = self.spec(RAMP)
        for process in [self.start("run", spec, "--json") for _ in range(4)]:
            self.assertEqual(json.loads(process.communicate()[0]), {"y": [0, 0.5, 1]})
        self.call("run", spec, "--profile")
        self.assertRegex(self.err, r"(?s)set-up.*0 generated, 1 from the cache.*allocation.*transfers.*map_y_0")
        self.call("run", spec, "--profile", "--no-cache")
        self.assertIn("1 generated", self.err)

    @needs_simulator
    def test_tune_remembers_and_writes_its_winners(self):
        spec = self.spec(RAMP.replace("3", "3000"))
        terminal, other_end = pty.openpty()
        process = self.start("tune", spec, "--json", "--sizes", "sizes.json", env=SIMULATED, stderr=other_end)
        (tuned,) = json.loads(process.communicate()[0])["kernels"]
        self.assertIn(b"tuning [#", os.read(terminal, 999))
        os.close(terminal)
        os.close(other_end)
        self.assertGreater(len(tuned["candidates"]), 20)
        (kernel,) = self.json("explain", spec, env=SIMULATED)["kernels"]
        self.assertEqual((kernel["block"], kernel["sized_by"]), (tuned["chosen"]["block"], "an earlier tune"))

        sizes = json.loads((self.folder / "sizes.json").read_text())
        self.assertEqual((sizes["ikra_sizes"], sizes["entries"][0]["items"]), (1, tuned["chosen"]["items"]))
        sizes["entries"][0] |= {"block": 96, "items": 3}
        (self.folder / "sizes.json").write_text(json.dumps(sizes))
        self.assertEqual(self.json("explain", spec, "--sizes", "sizes.json", env=SIMULATED)["kernels"][0]["block"], 96)
        self.assertEqual(self.json("run", spec, "--sizes", "sizes.json", env=SIMULATED)["y"][-1], 1499.5)

    @needs_simulator
    def test_tunes_at_the_same_time_keep_all_their_winners(self):
        spec, counts = self.spec(RAMP), range(100, 900, 100)
        self.call("tune", spec, "--set", "n=900", env=SIMULATED)  # which leaves the code in the cache
        words = ["tune", spec, "--sizes", "sizes.json", "--set"]
        for process in [self.start(*words, f"n={n}", env=SIMULATED) for n in counts]:
            self.assertEqual((process.communicate()[1], process.returncode), ("", 0))
        for name, expected in (("sizes.json", [*counts]), ("cache/tuned.json", [*counts, 900])):
            entries = json.loads((self.folder / name).read_text())["entries"]
            self.assertEqual(sorted(entry["elements"] for entry in entries), expected)
        self.assertEqual(list(self.folder.rglob("*.part")), [])

    @needs_simulator
    def test_tune_finds_a_bad_file_of_sizes_before_the_work(self):
        spec = self.spec(RAMP.replace("0.5 * i", "1 / i"))
        self.call("tune", spec, "--sizes", "nowhere/sizes.json", env=SIMULATED, status=3)
        self.assertIn("cannot write nowhere/sizes.json", self.err)

    @needs_simulator
    def test_of_ranges_of_load_that_overlap_atlas_takes_the_last_and_we_the_first(self):
        def block(load):
            words = ["explain", self.spec(RAMP), "--sizes", "sizes.json", "--gpu-load", load]
            return self.json(*words, env=SIMULATED)["kernels"][0]["block"]

        ranges = [{"usage_start": 0, "usage_end": 100, "block_x": 64}, {"usage_start": 50, "block_x": 96}]
        later = [{"usage_start": 90, "block_x": 128}]
        sets = [{"name": "map_y_0", "kernels": [ranges]}, {"name": " map_y_0 ", "kernels": [later]}]
        (self.folder / "sizes.json").write_text(json.dumps(sets))
        for _ in ("in ATLAS's form", "and rewritten in ours"):
            self.assertEqual([block(load) for load in (10, 60, 95)], [64, 96, 128])
            self.call("tune", "spec.yaml", "--sizes", "sizes.json", "--device", "cpu")
        self.assertEqual(json.loads((self.folder / "sizes.json").read_text())["entries"][0]["block"], 128)

    @needs_simulator
    def test_a_cache_that_others_can_write_is_not_used_and_one_line_says_so(self):
        (self.folder / "cache").mkdir()
        (self.folder / "cache").chmod(0o775)
        for command in ("run", "tune"):
            self.call(command, self.spec(RAMP), env=SIMULATED)
            self.assertRegex(self.err, r"\Aikra-jit: .*/cache is not used: it can be written by other users\n\Z")
        self.assertEqual(list((self.folder / "cache").iterdir()), [])

    def test_a_run_that_cannot_fit_is_refused_before_any_work(self):
        """Each of its arrays would fit alone."""
        with open("/proc/meminfo") as lines:
            sizes = {line.split(":")[0]: 1024 * int(line.split()[1]) for line in lines}
        if sizes["SwapTotal"] > sizes["MemTotal"]:
            self.skipTest("this machine has more swap than memory")
        steps = "{assert: n < 0, message: the work began}, {sort: '[x, x, x]', by: x, into: y}"
        made = f"params: {{n: 1}}\nsteps: [{{map: 'rand(1, i)', shape: n, index: i, into: x}}, {steps}]\noutputs: [y]"
        drawn = f"inputs: {{x: {{type: f32, shape: [n]}}}}\nsteps: [{steps}]\noutputs: [y]"
        for command, spec in (("run", made), ("bench", drawn)):
            self.call(command, self.spec(spec), "--set", f"n={sizes['MemTotal'] // 5}", status=3)
            self.assertRegex(self.err, "out of memory: the result of step '[xy]' needs .* at once")

    def test_names_are_found_in_constant_time(self):
        def seconds(count):
            names = [f"value_{k}" for k in range(count)]
            spec = {"inputs": {name: {"data": [1]} for name in names}, "outputs": names}
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            self.assertEqual(len(self.json("run", self.spec(json.dumps(spec)))), count)
            return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

        self.assertLess(seconds(5000), 20 * max(seconds(500), 0.05))
