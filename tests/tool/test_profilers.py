"""What other tools learn of a spec: its lines in the PTX, and its steps as NVTX ranges."""

import os
import re
import shutil
import subprocess
import unittest

from harness import DEVICES, GPU, NO_DRIVER, TOOL, ToolTest, needs_gpu

PTXAS = os.environ.get("IKRA_TEST_PTXAS")
PROFILER = TOOL.parent.parent / "lib" / "libsimulated_profiler.so"

FUSED = """\
include: [shapes.yaml]
inputs: {x: {type: f32, shape: [1000000]}, w: {type: f32, shape: [1000000]}}
steps:
  - map: |
      a = sqrt(x)
      a /
        w
    into: y
  - map: stepped(y)
    into: z
outputs: [z]
"""
SHAPES = """\
functions: |
  def stepped(v)
    floor(v)
  end
"""
TRIPS = """\
inputs: {u: {type: f32, shape: [4096, 4096]}}
steps:
  - repeat: 100
    steps:
      - stencil: |
          s = u[-1, 0] + u[1, 0] + u[0, -1] + u[0, 1]
          sqrt(s)
        over: u
        border: clamp
        into: u
      - {map: floor(u), into: u}
outputs: [u]
"""
COOPERATIVE = """\
inputs: {x: {type: f32, shape: [500]}}
steps:
  - repeat: 100
    steps:
      - {map: sqrt(x), into: r}
      - {reduce: r, into: total}
      - {map: floor(x + total), into: x}
outputs: [x]
"""
# Each step is a kernel of its own, and both have the same code.
TWICE = """\
inputs: {x: {type: f32, shape: [100000]}}
steps:
  - {map: 'sqrt(x[::-1])', into: y, keep: true}
  - {map: 'sqrt(y[::-1])', into: z, keep: true}
outputs: [z]
"""


def lines_of(ptx, opcode):
    """The files and lines of the instructions that start with `opcode`. LLVM gives line 0 to some that it moves."""
    files = dict(re.findall(r'\.file\s+(\d+) "(.*)"', ptx))
    found, place = set(), None
    for words in map(str.split, ptx.splitlines()):
        if words and words[0] == ".loc":
            place = (os.path.basename(files[words[1]]), int(words[2]))
        elif words and words[0].startswith(opcode) and place[1]:
            found.add(place)
    return found


def instructions(ptx):
    lines = (line.partition("//")[0].strip() for line in ptx.splitlines())
    return [line for line in lines if line and not re.match(r"\.(loc|file|section)\s|\$L__(tmp|func)", line)]


class LineInfo(ToolTest):
    def ptx(self, text, *words, name="spec.yaml"):
        self.spec(SHAPES, "shapes.yaml")
        return self.call("dump", self.spec(text, name), "--arch", "sm_90", *words)

    def assemble(self, ptx):
        if not PTXAS:
            self.skipTest("there is no ptxas")
        (self.folder / "k.ptx").write_text(ptx)
        subprocess.run([PTXAS, "-lineinfo", "-arch", "sm_90", "k.ptx", "-o", "k.cubin"], cwd=self.folder, check=True)

    def test_lines_within_blocks_of_fused_steps_and_included_files(self):
        ptx = self.ptx(FUSED, "--line-info")
        self.assertIn(f'"{self.folder.resolve()}/spec.yaml"', ptx)
        self.assertEqual(lines_of(ptx, "sqrt."), {("spec.yaml", 5)})
        self.assertEqual(lines_of(ptx, "div.rn.f32"), {("spec.yaml", 6)})
        self.assertEqual(lines_of(ptx, "cvt.rmi"), {("shapes.yaml", 3)})
        self.assertEqual(lines_of(ptx, "st.global"), {("spec.yaml", 9)})

    def test_trips_and_cooperative_kernels(self):
        for text, kernel, root, floor in ((TRIPS, "trip_", 7, 11), (COOPERATIVE, "loop_", 5, 7)):
            with self.subTest(kernel):
                ptx = self.ptx(text, "--line-info")
                self.assertIn(f".entry {kernel}", ptx)
                self.assertEqual(lines_of(ptx, "sqrt."), {("spec.yaml", root)})
                self.assertEqual(lines_of(ptx, "cvt.rmi"), {("spec.yaml", floor)})

    def test_the_instructions_stay_the_same(self):
        for text in (FUSED, COOPERATIVE):
            plain = self.ptx(text)
            self.assertNotRegex(plain, r"\.(loc|file)\s")
            self.assertEqual(instructions(self.ptx(text, "--line-info")), instructions(plain))

    def test_what_is_built_in_goes_to_its_call(self):
        text = "include: [std/linalg]\ninputs: {a: {type: f32, shape: [8, 8]}}\nsteps:\n"
        ptx = self.ptx(text + "  - {call: cholesky(a), into: l}\noutputs: [l]\n", "--line-info")
        self.assertEqual(len(re.findall(r"\.file\s", ptx)), 1)
        self.assertEqual(lines_of(ptx, "sqrt."), {("spec.yaml", 4)})

    def test_a_name_stays_text(self):
        ptx = self.ptx(FUSED, "--line-info", name='a"\n.entry b\\é %s.yaml')
        self.assertIn('/a??.entry b??? %s.yaml"\n', ptx)
        self.assertEqual(instructions(ptx), instructions(self.ptx(FUSED)))
        self.assemble(ptx)

    @unittest.skipUnless(shutil.which("nvdisasm"), "there is no nvdisasm")
    def test_the_lines_reach_the_machine_code(self):
        self.assemble(self.ptx(FUSED, "--line-info"))
        listing = subprocess.check_output(["nvdisasm", "-g", "k.cubin"], cwd=self.folder, text=True)
        self.assertRegex(listing, r'shapes\.yaml", line 3\n[^#]*FRND\.FLOOR')

    @needs_gpu
    def test_lines_key_the_cache(self):
        def generated(text, *words, name="spec.yaml"):
            text = text.replace("shape: [100000]", "data: [1, 16, 81]")
            self.assertEqual(self.json("run", self.spec(text, name), "--profile", *words, env=GPU), {"z": [1, 2, 3]})
            return "0 generated" not in self.err

        self.assertTrue(generated(TWICE))
        self.assertFalse(generated("\n" + TWICE))
        self.assertTrue(generated(TWICE, "--line-info"))
        self.assertFalse(generated(TWICE, "--line-info"))
        self.assertTrue(generated(TWICE, "--line-info", name="other.yaml"))
        self.assertTrue(generated(TWICE.replace("inputs: ", "inputs:\n  "), "--line-info"))


@unittest.skipUnless(PROFILER.exists(), "NVTX's header was not found, so the simulated profiler is not built")
class Ranges(ToolTest):
    SPEC = """\
params: {limit: 1000}
inputs: {x: {data: [1, 2, 3]}}
steps:
  - repeat: 2
    steps:
      - {map: x * 2, into: y}
      - {reduce: y, into: total}
      - {map: 'x[::-1] + total', into: x}
      - assert: total < limit
outputs: [x]
"""

    def ranges(self, *words, env, status=0):
        env = env | {"NVTX_INJECTION64_PATH": str(PROFILER)}
        self.call("run", self.spec(self.SPEC), "--json", *words, env=env, status=status)
        pushes = re.findall(r"^push (\d+) (.*)$", self.err, re.M)
        self.assertEqual(len(re.findall(r"^pop \d", self.err, re.M)), len(pushes))
        return pushes

    def test_steps_lie_within_their_loop(self):
        for device, env in DEVICES.items():
            with self.subTest(device):
                ranges = self.ranges("--host-loops", env=env)
                self.assertEqual(ranges[0], ("0", "repeat (spec.yaml:4)"))
                self.assertEqual(ranges.count(("1", "y total (spec.yaml:7)")), 2)
                self.assertEqual(ranges.count(("1", "x (spec.yaml:8)")), 2)

    def test_a_failure_closes_its_ranges(self):
        ranges = self.ranges("--set", "limit=0", env=NO_DRIVER, status=1)
        self.assertEqual(ranges[0], ("0", "repeat (spec.yaml:4)"))

    def test_a_profiler_that_cannot_be_loaded_changes_nothing(self):
        for path in ("/nonexistent", "libm.so.6"):
            env = NO_DRIVER | {"NVTX_INJECTION64_PATH": path}
            self.assertEqual(self.json("run", self.spec(self.SPEC), env=env), {"x": [97, 98, 99]})
