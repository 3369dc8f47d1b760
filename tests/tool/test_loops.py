"""What the command line does around loops: explaining them, showing progress, and Ctrl-C."""

import os
import pty
import signal
import time

from harness import ROOT, SIMULATED, ToolTest, needs_simulator

SPECS = ROOT / "tools/bench/specs"
ENDLESS_BLOCK = "params: {k: 0}\nsteps: [{map: 't = 1.0; t *= 0.5 while t >= k; t', into: y}]\noutputs: [y]"
ENDLESS_LOOP = """steps:
  - {map: i, shape: 5000, index: i, into: y}
  - {repeat: 2_000_000_000, steps: [{reduce: y, into: total}, {map: (y + total) % 1009, into: y}]}
outputs: [y]
"""
LARGE_PICTURE = "steps: [{map: 'rand(1, 9000 * i + j)', shape: [9000, 9000], index: [i, j], into: y}]\noutputs: [y]"


class Explaining(ToolTest):
    def plan(self, name, *flags):
        return self.json("explain", SPECS / f"{name}.yaml", "--arch", "sm_90", *flags)

    def loop(self, name, *flags):
        (loop,) = self.plan(name, *flags)["loops"]
        return loop

    def test_stencil_loops_run_in_trips(self):
        for name in ("heat2d", "heat3d", "life", "gray_scott", "wave"):
            self.assertEqual(self.loop(name)["runs_as"], "trips", name)
        self.assertGreater(self.loop("heat2d")["passes_per_trip"], self.loop("heat3d")["passes_per_trip"])
        self.assertEqual(self.loop("heat2d", "--passes-per-trip", 5)["passes_per_trip"], 5)
        self.assertRegex(
            self.call("explain", SPECS / "heat2d.yaml", "--arch", "sm_90"), "passes in each trip(?s:.*)model"
        )

    def test_the_others_say_why_not(self):
        words = ["explain", self.spec(ENDLESS_LOOP), "--arch", "sm_90"]
        [folding] = self.json(*words)["loops"]
        self.assertEqual(folding["runs_as"], "cooperative")
        self.assertIn("no stencil", folding["not_in_trips"])
        self.assertIn("asked for", self.json(*words, "--host-loops")["loops"][0]["not_cooperative"])
        self.assertIn("fusion is off", self.loop("heat2d", "--no-fuse")["not_in_trips"])

    def test_loops_of_maps_are_one_kernel(self):
        for name in ("iterative_map", "branching_map"):
            self.assertEqual((len(self.plan(name)["kernels"]), self.plan(name)["loops"]), (1, []))

    def test_a_loop_of_stencils_takes_one_more_array(self):
        self.assertEqual(self.plan("heat2d")["peak_bytes"], 3 * 4 * 8192**2)

    def test_a_long_chain_of_stencils_compiles_in_step_with_its_length(self):
        step = "  - {stencil: 'u[-1, 0] + u[1, 1] - u', over: u, border: mirror, into: u}\n"
        start = "inputs: {u: {type: f32, shape: [n, n]}}\noutputs: [u]\nsteps:\n"
        for text in (step, "  - repeat: 9\n    steps:\n" + "  " + step):
            chain = text + text.splitlines(keepends=True)[-1] * 59
            short, long = (len(self.call("dump", self.spec(start + steps), "--emit", "ir")) for steps in (text, chain))
            self.assertLess(long, 70 * short)


class Interrupting(ToolTest):
    def interrupt(self, process):
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=1)
        self.assertEqual(process.returncode, -signal.SIGINT)
        self.assertEqual(list(self.folder.glob("y.*")), [])

    def begin(self, text, output, **options):
        process = self.start("run", self.spec(text), "--out", f"y={output}", **options)
        self.addCleanup(process.kill)
        return process

    def watch(self, text, words, env=None):
        terminal, other_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        process = self.begin(text, "y.npy", env=env, stderr=other_end)
        os.close(other_end)
        shown = ""
        while words not in shown:
            shown += os.read(terminal, 999).decode()
        self.interrupt(process)
        return shown

    def test_an_endless_block(self):
        self.assertNotIn("pass", self.watch(ENDLESS_BLOCK, "running for"))

    def test_a_long_loop_shows_its_passes(self):
        self.assertRegex(self.watch(ENDLESS_LOOP, "of 2000000000"), r"pass [1-9]\d* of")

    @needs_simulator
    def test_a_cooperative_loop_shows_its_passes(self):
        self.assertRegex(self.watch(ENDLESS_LOOP, "of 2000000000", SIMULATED), r"pass \d+ of")

    def test_a_file_that_is_being_written(self):
        process = self.begin(LARGE_PICTURE, "y.png")
        while not list(self.folder.glob("y.png*")) and process.poll() is None:
            time.sleep(0.01)
        self.interrupt(process)
