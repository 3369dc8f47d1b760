"""write, print and every, and the values in an assert's message, against NumPy and plain loops."""

import re

import numpy as np
from PIL import Image

from harness import DEVICES, ToolTest, needs_hdf5

GRID = np.random.default_rng(5).integers(0, 1000, (150, 70), dtype=np.int32)
STEP = "{stencil: '(u[-1, 0] + u[1, 0] + 3 * u[0, 1] + i32(t)) % 1009', over: u, border: {pad: 0}, into: u}"
MAP = "{map: '(7 * u + i32(t)) % 1009', into: u}"


def after_stencil(u, t):
    padded = np.pad(u, 1)
    return (padded[:-2, 1:-1] + padded[2:, 1:-1] + 3 * padded[1:-1, 2:] + t) % 1009


def after_map(u, t):
    return (7 * u + t) % 1009


def states(advance, passes):
    all_states = [GRID]
    for t in range(passes):
        all_states.append(advance(all_states[-1], t))
    return all_states


def loop(*steps, keys="", head="repeat: passes", outputs="u"):
    return (
        "params: {passes: 23, gap: 5}\ninputs: {u: {type: i32, shape: [n, m]}}\n"
        f"steps: [{{{head}, counter: t, {keys}steps: [{', '.join(steps)}]}}]\noutputs: [{outputs}]\n"
    )


class Loops(ToolTest):
    def check_frames(self, expected):
        files = sorted(self.folder.glob("f*.npy"))
        self.assertEqual([file.name for file in files], [f"f{t:03}.npy" for t in expected])
        for file, state in zip(files, expected.values(), strict=True):
            np.testing.assert_array_equal(np.load(file), state, file.name)
            file.unlink()

    def test_frames_come_from_the_right_passes_however_the_loop_runs(self):
        write = "{write: u, file: 'f{t:3}.npy', every: gap}"
        for step, advance in (STEP, after_stencil), (MAP, after_map):
            want = states(advance, 23)
            spec = self.spec(loop(write, step, "{print: 'done {t} of {passes}', every: 7}"))
            for way in self.ways("--passes-per-trip 3", "--no-fuse"):
                with self.subTest(step=step, way=way):
                    self.run_in(way, spec, *self.given(u=GRID), "--out", "u=last.npy")
                    self.check_frames({t: want[t] for t in range(0, 23, 5)})
                    np.testing.assert_array_equal(np.load(self.folder / "last.npy"), want[23])
                    self.assertEqual(self.lines("done"), [f"done {t} of 23" for t in (0, 7, 14, 21)])

    def test_a_condition_and_a_history_span_the_quiet_passes(self):
        want = states(after_stencil, 40)
        sums = [int(state.sum()) for state in want[1:]]
        total = "{reduce: u, type: i64, into: total}"
        for last in 0, 9, 10, 13:
            keys = f"until: total == {sums[last]}, collect: {{sums: total}}, "
            spec = self.spec(loop(STEP, total, "{print: 'sum {total}', every: 5}", keys=keys, outputs="sums, t, total"))
            for way in self.ways("--passes-per-trip 2") if last == 13 else DEVICES:
                with self.subTest(last=last, way=way):
                    got = self.run_in(way, spec, *self.given(u=GRID))
                    self.assertEqual(got, {"sums": sums[: last + 1], "t": last + 1, "total": sums[last]})
                    self.assertEqual(self.lines("sum "), [f"sum {s}" for s in sums[: last + 1 : 5]])

    def test_sizes_may_change_between_the_frames(self):
        spec = self.spec("""
            steps:
              - {map: k, shape: 40, index: k, into: x}
              - while: x.size > 3
                counter: t
                steps:
                  - {map: 'x[i] + 1', shape: x.size, index: i, into: y}
                  - {select: y, where: y < 40, into: i}
                  - {map: i, into: x}
                  - {write: x, file: 'f{t:3}.npy', every: 10}
            outputs: [x, i, t]
        """)
        for way in self.ways():
            self.assertEqual(self.run_in(way, spec), {"x": [37, 38, 39], "i": [37, 38, 39], "t": 37})
            self.check_frames({t: np.arange(t + 1, 40) for t in (0, 10, 20, 30)})

    def test_every_goes_by_the_innermost_loop(self):
        spec = self.spec("""
            procedures: {tell: {takes: [a, b], steps: [{print: 'at {a} {b}', every: 3}]}}
            steps:
              - repeat: 3
                counter: a
                steps:
                  - {print: 'at {a}', every: 2}
                  - {repeat: 4, counter: b, steps: [{if: a != 1, steps: [{call: 'tell(a, b)'}]}]}
        """)
        for way in self.ways():
            self.run_in(way, spec)
            self.assertEqual(self.lines("at"), ["at 0", "at 0 0", "at 0 3", "at 2", "at 2 0", "at 2 3"])

    def test_frames_outlast_a_fault_and_none_follows_it(self):
        check = "{assert: t < 12, message: 'pass {t:3} of {passes}'}"
        spec = self.spec(loop("{write: u, file: 'f{t:3}.npy', every: gap}", STEP, check))
        want = states(after_stencil, 10)
        for way in self.ways():
            with self.subTest(way=way):
                self.run_in(way, spec, *self.given(u=GRID), status=1)
                self.assertRegex(self.err, "assertion failed: pass 012 of 23.*in pass 12")
                self.check_frames({t: want[t] for t in (0, 5, 10)})

    def test_timing_and_explaining_have_no_effects(self):
        spec = self.spec(loop("{write: u, file: 'f{t:3}.npy'}", "{print: hello}", STEP))
        for command in "bench", "tune", "check", "explain", "dump":
            self.call(command, spec, *self.given(u=GRID), env=list(DEVICES.values())[-1])
            self.check_frames({})
            self.assertNotIn("hello", self.err)


class Values(ToolTest):
    def test_what_a_line_shows(self):
        spec = self.spec("""
            params: {rate: 0.25, big: {value: 3, const: true}}
            constants: {half: big / 2.0}
            steps:
              - {map: i * i, shape: 100, index: i, into: x}
              - {reduce: x, op: argmax, into: best}
              - {map: 'complex(1.5, -2.0)', into: z}
              - print: '= {rate} {big:3} {half} {z} {nothing} {} {{rate}} {rate %s'
              - print: |
                  = {x}
        """)
        for way in self.ways():
            self.run_in(way, spec)
            first, second = self.lines("=")
            self.assertRegex(first, r"^= 0.25 003 1.5 \(?1.5 ?- ?2(.0)?i\)? \{nothing\} \{\} \{0.25\} \{rate %s$")
            self.assertRegex(second, r"^= i\d+ \[100\] = 0, 1, .*9801  from 0 to 9801$")

    def test_a_message_shows_the_elements_that_failed(self):
        spec = self.spec("""
            params: {limit: 900}
            inputs: {u: {type: i32, shape: [n, m]}, w: {type: f64, shape: [m]}, other: {type: i32, shape: [5]}}
            steps:
              - {assert: u * w <= limit, index: [i, j], message: '{u} * {w} > {limit} at {i}, {j}; {other} {value}'}
        """)
        u = GRID % 100
        u[77:, 3:] += 2000
        w = 1 + np.arange(70) / 8
        for way in self.ways():
            self.run_in(way, spec, *self.given(u=u, w=w, other=np.zeros(5, np.int32)), status=1)
            shown = r"failed: (\d+) \* ([\d.]+) > 900 at (\d+), (\d+); \{other\} \{value\}, .* position \[\3, \4\]"
            self.assertRegex(self.err, shown)
            element, weight, i, j = map(float, re.search(shown, self.err).groups())
            self.assertEqual((element, weight), (u[int(i), int(j)], w[int(j)]))
            self.assertGreater(element * weight, 900)


class Files(ToolTest):
    def write(self, step, *flags, status=0):
        spec = f"""
            params: {{k: -3}}
            inputs: {{u: {{type: i32, shape: [n, m]}}}}
            steps: [{{map: 'complex(f32(u), 1.0)', into: z}}, {step}]
        """
        self.call("run", self.spec(spec), *self.given(u=GRID), *flags, status=status)

    def test_several_arrays_and_views_share_an_archive(self):
        self.write("{write: [u, z, k, 'u[2, :]'], file: 'all{}{k}.npz'}")
        got = np.load(self.folder / "all{}-3.npz")
        for name, want in {"u": GRID, "z": GRID + 1j, "k": -3, "u[2, :]": GRID[2]}.items():
            np.testing.assert_array_equal(got[name], want)

    @needs_hdf5
    def test_or_an_hdf5_file(self):
        self.write("{write: [u, z], file: all.h5}")
        spec = self.spec("inputs: {u: {type: i32, shape: [n, m]}}\noutputs: [u]", "read.yaml")
        np.testing.assert_array_equal(self.json("run", spec, "--in", "u=all.h5")["u"], GRID)

    def test_a_picture_has_its_colormap_and_range(self):
        self.write("{write: u, file: u.png, colormap: gray, range: [0, 255]}")
        np.testing.assert_array_equal(Image.open(self.folder / "u.png").convert("L"), GRID.clip(0, 255))

    def test_a_path_is_relative_to_the_spec_whose_braces_are_text(self):
        (self.folder / "{x}").mkdir()
        self.call("run", self.spec("steps: [{map: 4, into: x}, {write: x, file: 'x{x}.npy'}]", "{x}/spec.yaml"))
        self.assertEqual(np.load(self.folder / "{x}/x4.npy"), 4)

    def test_mistakes_are_refused_before_the_work(self):
        for step, status, cause in [
            ("{write: u, file: 'a{tt}.npy'}", 1, "unknown name 'tt'"),
            ("{write: u, file: 'a{u}.npy'}", 1, "only a single number"),
            ("{write: [u, z], file: a.npy}", 1, "only a .npz or a .h5"),
            ("{write: u}", 1, "needs the key 'file'"),
            ("{write: u, file: a.npy, into: v}", 1, "takes no 'into'"),
            ("{write: u, file: a.png, colormap: jet}", 1, "unknown colormap 'jet'"),
            ("{write: z, file: a.png}", 1, "cannot write a.png"),
            ("{print: a, every: 2}", 1, "this is in none"),
            ("{repeat: 3, steps: [{print: a, every: k + 3}]}", 1, "'every' must be at least 1"),
            ("{repeat: 3, counter: t, steps: [{print: a, every: t}]}", 1, "follow from params"),
            ("{print: began}, {write: u, file: absent/a.npy}", 3, "absent/a.npy"),
        ]:
            with self.subTest(step=step):
                self.write(step, status=status)
                self.assertIn(cause, self.err)
                self.assertFalse(self.lines("began"))

    def test_no_output_replaces_what_was_written(self):
        self.write("{write: u, file: a.npy}", "--out", "z=./a.npy", status=1)
        self.assertIn("an output goes there too", self.err)

    def test_a_write_that_fails_ends_the_run(self):
        (self.folder / "0").mkdir()
        self.write("{repeat: 50, counter: t, steps: [{write: u, file: '{t}/a.npy'}, {print: 'at {t}'}]}", status=3)
        self.assertIn("cannot write 1/a.npy", self.err)
        self.assertLessEqual(len(self.lines("at")), 2)
        np.testing.assert_array_equal(np.load(self.folder / "0/a.npy"), GRID)
