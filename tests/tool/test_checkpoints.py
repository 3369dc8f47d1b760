"""Checkpoints and --resume: runs that are cut short, killed or left without room, and files that are wrong."""

import random
import resource
import shutil
import subprocess
import time

import numpy as np

from harness import NO_DRIVER, ROOT, TOOL, ToolTest

GRID = np.random.default_rng(6).random((120, 50), dtype=np.float32)
SPEC = """
params: {passes: 20, rate: 0.2, fails_at: -1, every: 4}
inputs: {u: {type: f32, shape: [n, m]}}
steps:
  - print: began
  - {map: '[complex(u, 1.0), bf16(u), u > 0.5]', into: [z, low, flags]}
  - {map: k, shape: 1000, index: k, into: queue}
  - repeat: passes
    counter: t
    collect: {sums: total}
    checkpoint: {file: state.npz, every: every}
    steps:
      - {print: 'at {t} of {passes}', every: 4}
      - {stencil: 'u + rate * (u[-1, 0] + u[1, 0] + u[0, -1] + u[0, 1] - 4 * u)', over: u, border: clamp, into: u}
      - {map: '[z * complex(0.6, 0.8) + u, bf16(low + u), flags != (u > 0.5)]', into: [z, low, flags]}
      - {reduce: u * u, into: total}
      - {select: queue, where: queue != 7 * t, into: queue}
outputs: [u, z, low, flags, queue, sums, total, t]
"""
LONG = """
params: {passes: 1500, side: 200}
steps:
  - {map: 'rand(1, i * side + j)', shape: [side, side], index: [i, j], into: u}
  - repeat: passes
    counter: t
    checkpoint: {file: state.npz, every: 10}
    steps:
      - {write: t, file: latest.npy, every: 5}
      - {stencil: '(u[-1, 0] + u[1, 0] + u[0, 1] + sin(t * 0.1)) / 3', over: u, border: wrap, into: u}
outputs: {u: {file: u.npy}}
"""


class CheckpointTest(ToolTest):
    def setUp(self):
        super().setUp()
        self.state = self.folder / "state.npz"

    def passes_saved(self):
        with np.load(self.state) as members:
            return int(dict(members)["ikra-passes"])


class Resuming(CheckpointTest):
    def go(self, *flags, way="cpu", spec=SPEC, u=GRID, status=0):
        return self.run_in(way, self.spec(spec), *self.given(u=u), *flags, status=status)

    def test_a_longer_run_ends_with_the_bits_of_one_that_never_stopped(self):
        for way in self.ways():
            with self.subTest(way=way):
                self.state.unlink(missing_ok=True)
                whole = self.go("--resume", way=way)
                self.assertEqual(whole["queue"], [k for k in range(1000) if k % 7 or k >= 140])
                self.assertEqual(self.go("--resume", way=way), whole)
                self.assertEqual(self.lines("at") + self.lines("began"), [])
                self.go("--set", "passes=11", way=way)
                self.assertEqual(self.passes_saved(), 8)
                self.assertEqual(self.go("--resume", way=way), whole)
                self.assertEqual(self.lines("at"), [f"at {t} of 20" for t in (8, 12, 16)])

    def test_a_value_that_was_masked_is_not_in_the_file(self):
        spec = """
            params: {passes: 2}
            types: {Cat: {age: i32}, Dog: {age: i32}}
            inputs: {u: {type: f32, shape: [n, m]}}
            steps:
              - {map: 'u > 0.5 ? nil : u', into: kept}
              - {map: 'i > 1 ? Cat.new(1) : Dog.new(2)', shape: 3, index: i, into: pets}
              - repeat: passes
                checkpoint: {file: state.npz, every: 2}
                steps: [{map: 'u > 0.5 ? nil : u', into: kept}, {map: pets, into: pets}]
            outputs: [kept, pets]
        """
        for way in self.ways():
            self.state.unlink(missing_ok=True)
            whole = self.go(spec=spec, way=way)
            with np.load(self.state) as members:
                (floats,) = (array for array in members.values() if array.dtype == np.float32)
            np.testing.assert_array_equal(floats, np.where(GRID > 0.5, 0, GRID))
            self.assertEqual(self.go("--resume", spec=spec, way=way), whole)

    def test_there_is_none_at_pass_0(self):
        self.go("--set", "passes=3")
        self.assertFalse(self.state.exists())

    def test_a_loop_that_had_stopped_stays_so(self):
        spec = """
            inputs: {u: {type: f32, shape: [n, m]}}
            steps:
              - {map: 0, into: a}
              - while: a < 6
                checkpoint: {file: first.npz, every: 3}
                steps: [{map: a + 1, into: a}, {print: at one}]
              - repeat: 5
                counter: t
                checkpoint: {file: state.npz, every: 2}
                steps: [{map: a * 2, into: a}, {print: 'at {t}'}]
            outputs: [a]
        """
        for flags, lines in ((), ["one"] * 6 + list("01234")), (("--resume",), ["4"]):
            self.assertEqual(self.go(*flags, spec=spec), {"a": 192})
            self.assertEqual(self.lines("at"), [f"at {line}" for line in lines])

    def test_a_checkpoint_of_another_run_is_refused_and_kept(self):
        self.go("--set", "passes=8")
        stored = self.state.read_bytes()
        changed = GRID.copy()
        changed[7, 7] += 1
        for flags, keys, cause in [
            (["--set", "rate=0.1"], {}, "the param 'rate' was 0.2, and is now 0.1"),
            (["--set", "passes=7"], {}, "may be raised, but not lowered"),
            (["--math", "fast"], {}, "'math' was standard"),
            ([], {"u": changed}, "the input 'u' had other data"),
            ([], {"u": GRID.T}, "the input 'u' had other data"),
            ([], {"spec": SPEC.replace("7 * t", "8 * t")}, "other steps"),
        ]:
            with self.subTest(cause=cause):
                self.go("--resume", *flags, status=1, **keys)
                self.assertRegex(self.err, f"cannot resume from state.npz: .*{cause}")
                self.assertEqual(self.state.read_bytes(), stored)

    def test_a_count_that_steps_use_cannot_be_raised(self):
        spec = SPEC.replace("u + rate", "u + 1.0 / passes")
        self.go("--set", "passes=8", spec=spec)
        self.go("--resume", spec=spec, status=1)
        self.assertIn("the param 'passes' was 8, and is now 20", self.err)

    def test_a_damaged_one_is_refused_by_name(self):
        whole = self.go()
        self.go("--set", "passes=8")
        stored = self.state.read_bytes()
        with np.load(self.state) as file:
            members = dict(file)
        draw = random.Random(3)
        damaged = [b"", stored[:100], stored[:-30]]
        for at in (draw.randrange(len(stored)) for _ in range(12)):
            damaged.append(stored[:at] + bytes([stored[at] ^ 16]) + stored[at + 1 :])
        edits = [{"ikra-version": 2}, {"ikra-passes": -1}, {"u": GRID[1:]}, {"u": GRID.astype(float)}]
        for edit in [*edits, {"queue-size-0": 2000}]:
            np.savez(self.state, **members | edit)
            damaged.append(self.state.read_bytes())
        for number, contents in enumerate(damaged):
            with self.subTest(number=number):
                self.state.write_bytes(contents)
                got = self.go("--resume", status=None)
                if got != whole or number < 3 or number > 14:  # a header has bytes that say nothing
                    self.assertEqual(self.status, 1)
                    self.assertRegex(self.err, "cannot resume.*state.npz")

    def test_format_version_1_still_opens(self):
        for name in "spec.yaml", "state.npz":
            shutil.copy(ROOT / "tests/stored/checkpoint-1" / name, self.folder)
        got = self.run_in("cpu", "spec.yaml", "--resume", "--set", "passes=6")
        self.assertEqual(self.lines("at"), ["at 4", "at 5"])
        sums = [3 * (1 << t) + 3 for t in range(1, 7)]
        cells = [{"class": "Cell", "mass": 64 + i, "age": 6} for i in range(3)]
        self.assertEqual(got, {"p": cells, "sums": sums, "rest": [6, 7, 8]})

    def test_mistakes(self):
        for step, cause in [
            ("{repeat: 2, checkpoint: {file: a.npy, every: 1}, steps: []}", "is a .npz"),
            ("{repeat: 2, checkpoint: a.npz, steps: []}", "needs 'file'"),
            ("{repeat: 2, checkpoint: [a.npz, 1], steps: []}", "needs 'file'"),
            ("{repeat: 2, checkpoint: {file: a.npz}, steps: []}", "needs 'every'"),
            ("{repeat: 2, steps: [{repeat: 2, checkpoint: {file: a.npz, every: 1}, steps: []}]}", "no other loop"),
            (", ".join(["{repeat: 2, checkpoint: {file: a.npz, every: 1}, steps: []}"] * 2), "one of its own"),
        ]:
            self.call("check", self.spec(f"steps: [{step}]"), status=1)
            self.assertIn(cause, self.err)


class Accidents(CheckpointTest):
    def setUp(self):
        super().setUp()
        self.words = ["run", self.spec(LONG), "--threads", "1", "--resume"]
        self.call(*self.words)
        self.whole = np.load(self.folder / "u.npy")
        self.state.unlink()

    def finish(self):
        self.call(*self.words)
        np.testing.assert_array_equal(np.load(self.folder / "u.npy"), self.whole)

    def test_killed_at_random_moments(self):
        draw = random.Random(4)
        for _ in range(8):
            saved = self.passes_saved() if self.state.exists() else 0
            process = self.start(*self.words)
            while process.poll() is None and not (self.state.exists() and self.passes_saved() > saved):
                time.sleep(0.001)
            time.sleep(0.01 * draw.random())
            process.kill()
            process.communicate()
            self.assertGreaterEqual(np.load(self.folder / "latest.npy"), self.passes_saved() - 5)
        self.finish()

    def test_without_room_the_last_one_stays(self):
        self.call(*self.words, "--set", "passes=30")
        done = subprocess.run(
            [TOOL, *self.words],
            cwd=self.folder,
            env=self.environment(NO_DRIVER),
            capture_output=True,
            text=True,
            check=False,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (160_500, 160_500)),
        )
        self.assertEqual(done.returncode, 3)
        self.assertIn("cannot write state.npz", done.stderr)
        self.assertEqual(self.passes_saved(), 30)
        self.assertFalse(list(self.folder.glob("*.part")))
        self.finish()
