"""--trap-nan, --out of any name, and the pass that a fault names."""

import os
import re
import subprocess

import numpy as np

from harness import DEVICES, HAS_MPI, OPEN_MPI, TOOL, ToolTest, needs_gpu

HEAD = """\
params: {gap: .nan, minus: -1.0, known: {value: -1.0, const: true}}
inputs:
  x: {type: f32, data: [4, 1, -1, 9]}
  holes: {type: f32, data: [1, .nan, 2, 3]}
  wild: {type: f32, data: [1, .inf, -.inf, 2]}
  m: {type: f32, data: [[1, .nan, .inf, -.inf], [1, 2, 3, 4], [.inf, 1, -.inf, 0]]}
  bin: {type: i32, data: [0, 1, 1, 2]}
  starts: {type: i32, data: [0, 1, 3, 4]}
functions: |
  def plus(a, b) a + b end
  def known_sum(a, b) (a.nan? ? 0.0 : a) + (b.nan? ? 0.0 : b) end
steps:
"""

# A step, and the position that its fault names.
MAKERS = {
    "map: sqrt(x)": "[2]",
    "map: '[1, log(x)]', stack: true": "[2]",
    "map: 'sqrt(x) + holes'": "[2]",
    "map: 'wild > 0 ? wild * 0 : NAN'": "[1]",
    "map: sqrt(minus)": None,
    "map: sqrt(known)": None,
    "map: INFINITY - INFINITY": None,
    "map: 'sqrt(f16(x))'": "[2]",
    "map: 'sqrt(holes ** 0 - 2) + [NAN, 0.0, NAN, NAN][i]', index: i": "[1]",
    "map: 'complex(x + 1, 0) ** -1'": "[2]",
    "map: 's = x; while s > 0.5 do s -= 1 end; s < 0 ? log(s) : s'": "[2]",
    "map: 'a = Array.new(size(x), 0.0); a[i] = sqrt(x); a[3 - i] = holes; a[i]', index: i": "[2]",
    "stencil: 'wild[0] + wild[1]', over: wild, border: {pad: NAN}": "[1]",
    "select: sqrt(x), where: x < 2": "[2]",
    "sort: sqrt(x)": "[2]",
    "reduce: sqrt(x), op: max": "[2]",
    "reduce: wild": None,
    "reduce: 'bf16(wild)', op: mean": None,
    "reduce: 'complex(1, wild)'": None,
    "reduce: wild, op: plus": None,
    "reduce: m, axis: 1": "[2]",
    "reduce: 'm[1:, nil, :] * m[nil, 1:2, :]', axis: 2": "[1, 0]",
    "reduce: 'sqrt(1.5 - i * j * k)', shape: [2, 3, 2], index: [i, j, k], axis: [0, 2]": "[1, 2, 1]",
    "reduce: wild, segments: starts": "[1]",
    "scan: wild": "[2]",
    "scan: wild, reverse: true": "[1]",
    "scan: wild, exclusive: true": "[3]",
    "scan: wild, op: plus, sequential: true, init: 0.0": "[2]",
    "scan: sqrt(x), op: max": "[2]",
    "scatter: wild, at: bin, bins: 3": "[1]",
    "scatter: wild, at: bin, bins: 3, op: plus, init: 0": "[1]",
    "scatter: sqrt(x), at: bin, bins: 3, op: max, init: 0": "[2]",
    "scatter: sqrt(x), at: 3 - i, index: i, onto: holes, op: set": "[1]",
    "scatter: INFINITY, at: bin, onto: wild": "[2]",
    "fft: 'wild[1:3]'": "[0]",
}

INNOCENT = [
    "map: 'sqrt(holes) * gap + NAN'",
    "map: 'x > 0 ? sqrt(x) : -NAN'",
    "map: 'root = sqrt(x); root > 1 ? root : holes'",
    "map: 'sqrt(x).nan?'",
    "map: 'exp(complex(holes, 1)) ** 2.5 / complex(1, holes)'",
    "map: 'f16(holes) * 2 + erfinv(holes / 4) + logaddexp(wild, wild)'",
    "map: 's = 0.0; for k in 0...size(x) do s += holes[k] end; s'",
    "map: 'a = Array.new(size(x), gap); a[i] = sqrt(x); a[3 - i] * 2', index: i",
    "stencil: 'x[-1] + x[1]', over: x, border: {pad: NAN}",
    "select: sqrt(x), where: x > 0",
    "sort: holes * 2",
    "reduce: sqrt(x), where: x > 0",
    "reduce: 'm[0, :]'",
    "reduce: x, init: gap",
    "reduce: holes * 2, op: argmax",
    "reduce: wild, op: logaddexp",
    "reduce: sqrt(x), op: known_sum",
    "reduce: 'holes[:, nil, nil] * x[:, nil] * x', axis: 1",
    "scan: holes",
    "scan: holes, op: plus, sequential: true, init: 0.0",
    "scatter: holes * 2, at: bin, bins: 3",
    "scatter: holes * 2, at: bin, bins: 3, op: min, init: 0",
    "scatter: x, at: bin, onto: holes",
    "fft: 'x + holes[:, nil]'",
    "fft: holes, inverse: true, real: true",
]


class DebuggingTest(ToolTest):
    def fault(self, *words, device="cpu"):
        """The line of the fault, and its message from the step on."""
        self.call("run", *words, "--device", device, status=1, env=DEVICES[device])
        found = re.search(r":(\d+):\d+: error: .*?(in step .*|in pass .*)", self.err)
        self.assertTrue(found, self.err)
        return int(found[1]), found[2]

    def fault_on_ranks(self, *words):
        if not HAS_MPI:
            self.skipTest("MPI is not installed")
        env = os.environ | OPEN_MPI | {"IKRA_CACHE_DIR": str(self.folder / "cache")}
        command = ["mpirun", "-n", "2", TOOL, "run", *words, "--device", "cpu", "--threads", "1", "--distributed"]
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 1, done.stderr)
        return done.stderr


class Traps(DebuggingTest):
    def test_each_verb_is_caught(self):
        first_line = HEAD.count("\n") + 1
        for number, (step, position) in enumerate(MAKERS.items()):
            device = list(DEVICES)[number % len(DEVICES)]
            with self.subTest(device=device, step=step):
                spec = self.spec(f"{HEAD}  - {{{step}, into: y}}\noutputs: [y]")
                where = "in step 'y'" + (f" at position {position}" if position else "")
                self.assertEqual(self.fault(spec, "--trap-nan", device=device), (first_line, where))
                self.assertIn("NaN", self.err)

    def test_nans_that_are_passed_on_or_dropped_change_nothing(self):
        steps = "".join(f"  - {{{step}, into: y{i}}}\n" for i, step in enumerate(INNOCENT))
        unneeded = "  - {map: sqrt(x), into: unneeded}\n"
        spec = self.spec(f"{HEAD}{steps}{unneeded}outputs: {[f'y{i}' for i in range(len(INNOCENT))]}")
        for device, env in DEVICES.items():
            plain = self.json("run", spec, "--device", device, env=env)
            self.assertEqual(self.json("run", spec, "--device", device, "--trap-nan", env=env), plain)
            self.assertEqual(plain["y18"], [1, "nan", "nan", "nan"])

    # Row 0 fails in the second step, and the last row in the first; or, with `late`, in an earlier pass.
    RACE = """\
params: {n: 40000, late: 0}
steps:
  - {map: 'i == n - 1 ? 2.5 : 9.0', shape: n, index: i, into: a}
  - {map: 'i == 0 ? 2.5 - late : 9.0', shape: n, index: i, into: b}
  - repeat: 8
    steps:
      - {map: a - 1 + 0 * sqrt(a), into: a}
      - {map: b - 1 + 0 * sqrt(b), into: b}
outputs: [b, a]
"""

    def test_the_first_is_reported(self):
        spec = self.spec(self.RACE)
        for device in DEVICES:
            for way in [], ["--memory-limit", "128K"]:
                with self.subTest(device=device, way=way):
                    words = spec, "--trap-nan", *way
                    self.assertEqual(
                        self.fault(*words, device=device), (7, "in step 'a' at position [39999], in pass 3")
                    )
                    self.assertEqual(
                        self.fault(*words, "--set", "late=1", device=device),
                        (8, "in step 'b' at position [0], in pass 2"),
                    )

    def test_the_first_of_all_ranks_is_reported(self):
        self.assertIn(
            "in step 'a' at position [39999], in pass 3", self.fault_on_ranks(self.spec(self.RACE), "--trap-nan")
        )

    def test_folds_are_caught_across_slabs(self):
        block = "i == 100 ? INFINITY : i == 39000 ? -INFINITY : 1.0"
        for verb, where in ("reduce", ""), ("scan", " at position [39000]"):
            spec = self.spec(f"steps: [{{{verb}: '{block}', shape: 40000, index: i, into: y}}]\noutputs: [y]")
            self.assertEqual(self.fault(spec, "--trap-nan", "--memory-limit", "128K"), (1, f"in step 'y'{where}"))

    def test_the_padding_of_a_solver_makes_no_nan(self):
        spec = self.spec("""\
include: [std/linalg]
steps:
  - {map: 'i == j ? 90.0 : cos(1.0 * i * j)', shape: [70, 70], index: [i, j], into: a}
  - {call: 'solve(a, a[:, 0])', into: x}
outputs: [x]
""")
        np.testing.assert_allclose(self.json("run", spec, "--trap-nan")["x"], np.eye(70)[0], atol=1e-5)

    def test_a_fault_names_the_call(self):
        spec = self.spec("""\
procedures:
  root: {takes: [v], gives: r, steps: [{map: sqrt(v), into: r}]}
steps:
  - {map: 1.0 - i, shape: 3, index: i, into: x}
  - {call: root(x), into: y}
outputs: [y]
""")
        self.assertEqual(self.fault(spec, "--trap-nan"), (2, "in step 'root/r' at position [2]"))
        self.assertRegex(self.err, r"spec.yaml:5:\d+: note")


class AnyName(DebuggingTest):
    SPEC = """\
params: {passes: 5, scale: 2.0}
constants: {half: scale / 2}
inputs: {x: {type: f32, shape: [n], data: [1, 2, 3]}}
procedures:
  twice: {takes: [v], gives: doubled, steps: [{map: v * scale, into: doubled}]}
steps:
  - {map: x + 100, into: scaled}
  - {call: twice(x), into: scaled}
  - {map: scaled, into: u}
  - repeat: passes
    counter: t
    collect: {totals: total}
    steps:
      - {map: u + 1, into: u}
      - {reduce: u, into: total}
      - if: t % 3 == 2
        steps:
          - {map: 'complex(u, t)', into: snapshot}
          - {map: t, into: moment}
  - if: passes > 100
    steps: [{map: -1, into: moment}]
outputs: [u]
"""

    def test_every_name_outside_procedures_gives_its_last_value(self):
        expected = {
            "x": [1, 2, 3],
            "n": 3,
            "half": 1,
            "passes": 5,
            "scaled": [2, 4, 6],
            "t": 5,
            "total": 27,
            "totals": [15, 18, 21, 24, 27],
            "snapshot": [5 + 2j, 7 + 2j, 9 + 2j],
            "moment": 2,
        }
        words = [word for name in expected for word in ("--out", f"{name}=all.npz")]
        for device, env in DEVICES.items():
            for way in [], ["--no-fuse"]:
                listed = self.json("run", self.spec(self.SPEC), *words, *way, "--device", device, env=env)
                self.assertEqual(listed, {"u": [7, 9, 11]})
                with np.load(self.folder / "all.npz") as saved:
                    self.assertEqual({name: saved[name].tolist() for name in saved}, expected)

    def test_a_name_that_no_step_came_to_bind_is_a_fault(self):
        for name, passes, cause in ("moment", 2, "has no value"), ("total", 0, "is first bound in a loop"):
            self.call("run", self.spec(self.SPEC), "--out", f"{name}=a.npy", "--set", f"passes={passes}", status=1)
            self.assertIn(f"'{name}' {cause}", self.err)
            self.assertFalse((self.folder / "a.npy").exists())

    def test_steps_still_cannot_use_a_name_of_one_arm(self):
        spec = self.spec(self.SPEC.replace("outputs:", "  - {map: moment, into: u}\noutputs:"))
        self.call("run", spec, "--out", "moment=a.npy", status=1)
        self.assertIn("only one arm", self.err)

    def test_other_names_are_wrong_usage(self):
        self.call("run", self.spec(self.SPEC), "--out", "doubled=a.npy", status=2)
        self.assertIn("only inside the procedure 'twice'", self.err)
        self.call("run", self.spec(self.SPEC), "--out", "snapshut=a.npy", status=2)
        self.assertIn("'snapshot'", self.err)


class Passes(DebuggingTest):
    HALVE = "{map: u * 0.5, into: u}"
    SMOOTH = "{stencil: '0.5 * (u[-1, 0] + u[0, 1])', over: u, border: clamp, into: u}"
    SCALE = "{reduce: u, op: max, into: top}, {map: u / (top + 1), into: u}"
    SCALE_ROWS = "{reduce: u, op: max, axis: 1, keepdims: true, into: top}, {map: u / (top + 1), into: u}"

    # Steps, and the pass in which they fail.
    BLOCK = "{map: 'u + div(1, 5 - t + i64(u * 0))', into: u}", 5
    ASSERT = "{assert: 't != 5 || u < -1'}", 5
    SIZE = "{reduce: 1.0, shape: 4 - t, into: s}, {map: u + s, into: u}", 5
    SIZE_FROM_DEVICE = "{map: u + chosen, into: u}", 0
    NO_VALUE = "{repeat: 't == 5 ? 0 : 1', steps: [{map: u + 1, into: v}]}, {map: v + 1, into: u}", 5

    def loop(self, *steps):
        return self.spec(f"""\
steps:
  - {{map: 0.1 * i + j, shape: [64, 64], index: [i, j], into: u}}
  - {{select: 1.0, shape: 9, index: i, where: i < 5, into: chosen}}
  - {{repeat: 12, counter: t, steps: [{", ".join(steps)}]}}
outputs: [u]
""")

    def assert_named(self, steps, faults, *way, device):
        for step, number in faults:
            with self.subTest(step=step):
                self.assertRegex(self.fault(self.loop(steps, step), *way, device=device)[1], f"in pass {number}$")

    def assert_named_in_form(self, form, steps, faults, *way, device="cuda"):
        plan = self.call(
            "explain", self.loop(steps, self.BLOCK[0]), "--json", *way, "--device", device, env=DEVICES[device]
        )
        self.assertIn(form, plan)
        self.assert_named(steps, faults, *way, device=device)

    def test_from_the_host(self):
        self.assert_named(self.SCALE, [self.BLOCK, self.ASSERT, self.SIZE, self.NO_VALUE], device="cpu")

    def test_in_a_split_run(self):
        self.assert_named(self.SMOOTH, [self.BLOCK, self.SIZE, self.NO_VALUE], "--memory-limit", "24K", device="cpu")

    def test_in_trips(self):
        for device in DEVICES:
            self.assert_named_in_form(
                '"runs_as": "trips"', self.SMOOTH, [self.BLOCK], "--passes-per-trip", 4, device=device
            )

    @needs_gpu
    def test_in_one_map(self):
        self.assert_named_in_form('"loops": []', self.HALVE, [self.BLOCK, self.ASSERT, self.SIZE_FROM_DEVICE])

    @needs_gpu
    def test_in_a_cooperative_kernel(self):
        self.assert_named_in_form('"runs_as": "cooperative"', self.SCALE, [self.BLOCK, self.SIZE_FROM_DEVICE])

    @needs_gpu
    def test_in_a_batch(self):
        self.assert_named_in_form('"runs_on": "batch"', self.SCALE_ROWS, [self.BLOCK])
