"""What plans and generated code have to be like. It needs no GPU.

A case in tests/structure or tests/cases has a `spec`, or a `workload`: NAME in tools/bench/specs, or FOLDER/NAME in
tools/bench/FOLDER/specs. It has perhaps `set` and `flags`; and under `gpu` (for sm_90) or `cpu` some of these:

    FACT: VALUE                  a method of Facts in structure.py
    LISTING: {PATTERN: COUNT}    the matches of a regular expression in the graph, plan, ir, ptx, or llvm, which
                                 is optimised; `emitted` is LLVM IR before that

A number may be a range, as in `1..`, `..4` or `2..8`. Of `loads` and `stores`, only the widths named are compared.
"""

import json
import re
import unittest

import yaml

from harness import ROOT, ToolTest
from structure import LISTINGS, PTXAS, Facts

TARGETS = {"gpu": ["--arch", "sm_90"], "cpu": ["--device", "cpu", "--threads", "4"]}
BENCH = ROOT / "tools/bench"
FILES = sorted([*ROOT.glob("tests/structure/*.yaml"), *ROOT.glob("tests/cases/*.yaml")])
CASES = [case for path in FILES for case in yaml.safe_load(path.read_text()) if TARGETS.keys() & case.keys()]


def agrees(found, stated):
    if isinstance(stated, dict):
        return all(agrees(found[key], value) for key, value in stated.items())
    if isinstance(stated, str):
        least, most = stated.split("..")
        return int(least or 0) <= found <= float(most or "inf")
    return found == stated


class Structure(ToolTest):
    def facts(self, case, target):
        if "workload" in case:
            folder, _, name = case["workload"].rpartition("/")
            spec = BENCH / folder / "specs" / f"{name}.yaml"
        else:
            spec = self.spec(case["spec"] if isinstance(case["spec"], str) else json.dumps(case["spec"]))
        settings = [f"--set={name}={value}" for name, value in case.get("set", {}).items()]
        flags = [*TARGETS[target], *settings, *case.get("flags", [])]

        def describe(verb, *more):
            process = self.start(verb, spec, *flags, *more)
            listing, complaint = process.communicate()
            self.assertEqual(process.returncode, 0, complaint)
            return listing

        return Facts(describe)

    def check(self, facts, key, stated):
        if key == "local_bytes" and not PTXAS:
            self.skipTest("ptxas is missing")
        found = {pattern: facts.count(key, pattern) for pattern in stated} if key in LISTINGS else getattr(facts, key)()
        self.assertTrue(agrees(found, stated), f"{key} is {found}, not {stated}")

    def test_each_case(self):
        for case in CASES:
            for target in sorted(TARGETS.keys() & case.keys()):
                facts = self.facts(case, target)
                for key, stated in case[target].items():
                    with self.subTest(case.get("name") or case["workload"], target=target, fact=key):
                        self.check(facts, key, stated)


class Spellings(ToolTest):
    SPEC = """
include: [std/linalg]
functions: def times(x, y) x * y end
inputs: {a: {type: f32, shape: [300, 500]}, b: {type: f32, shape: [500, 400]}}
outputs: [c]
steps: [%s]
"""
    BY_INDEX = "shape: [300, 400, 500], index: [i, j, k]"
    PRODUCTS = (
        f"{{reduce: 'a[i, k] * b[k, j]', {BY_INDEX}, axis: 2, into: c}}",
        f"{{reduce: 'b[k, j] * a[i, k]', {BY_INDEX}, axis: 2, into: c}}",
        f"{{reduce: 'x = a[i, k]; times(x, b[k, j])', {BY_INDEX}, axis: 2, into: c}}",
        f"{{map: 'a[i, k] * b[k, j]', {BY_INDEX}, into: c}}, {{reduce: c, axis: -1, into: c}}",
        "{reduce: 'a[i, k] * b[k, j]', shape: [500, 300, 400], index: [k, i, j], axis: 0, into: c}",
        "{reduce: 'a[:, :, nil] * b', axis: 1, into: c}",
        "{reduce: 'a[:, :, nil] * b', axis: 1, keepdims: true, into: c}, {map: 'c[:, 0, :]', into: c}",
        "{call: 'matmul(a, b)', into: c}",
    )

    def plan(self, steps, flags):
        """The one kernel and its operands' code, but for its names and the order of its domain."""
        spec = self.spec(self.SPEC % steps)
        [kernel] = self.json("explain", spec, *flags)["kernels"]
        [operands] = re.findall(r"^ left:.*^ body:", self.call("dump", spec, "--emit", "ir", *flags), re.M | re.S)
        return {key: kernel[key] for key in kernel.keys() - {"name", "steps", "reads", "domain"}}, operands

    def test_a_product_gets_one_plan_however_it_is_spelt(self):
        for target, flags in TARGETS.items():
            expected = self.plan(self.PRODUCTS[0], flags)
            for steps in self.PRODUCTS[1:]:
                with self.subTest(steps, target=target):
                    self.assertEqual(self.plan(steps, flags), expected)


class Listings(ToolTest):
    SPEC = """
inputs: {x: {type: f32, shape: [n]}}
steps:
  - repeat: 9
    steps: [{stencil: "x[1]", over: x, border: wrap, into: x}]
outputs: [x]
"""

    def lines(self, stage):
        return [line.strip() for line in self.call("dump", self.spec(self.SPEC), "--emit", stage).splitlines()]

    def test_the_graph_has_symbols_nodes_and_joins(self):
        lines = self.lines("graph")
        for line in ("$0: size i64 n", "input x over [$0]", "#2 becomes #0", "%1 = neighbour.f32 #2 wrap i64(1)"):
            self.assertIn(line, lines)

    def test_the_plan_has_kernels_and_actions(self):
        lines = self.lines("plan")
        self.assertIn("kernel map_x_1: map over [$0], along axes 0...1", lines)
        in_pass = ["allocate #3", "launch map_x_1", "release #2", "join #2 = #3", "release #3"]
        self.assertEqual(lines[lines.index("middle") + 1 : lines.index("leave")], in_pass)


class Coverage(unittest.TestCase):
    def test_every_core_workload_has_a_case(self):
        self.assertLessEqual({spec.stem for spec in BENCH.glob("specs/*")}, {case.get("workload") for case in CASES})

    def test_every_form_has_a_case(self):
        rows = re.findall(r'X\(FORM_(GPU|CPU)_\w+, +\w+, +"(.*)"\)', (ROOT / "lib/schedule/forms.h").read_text())
        self.assertTrue(rows)
        for device, name in rows:
            stated = [case.get(device.lower(), {}) for case in CASES]
            is_loop = name == "cooperative loop"  # `explain` lists its members in its place
            has_case = any(
                "cooperative" in s.get("loops", []) if is_loop else name in s.get("forms", []) for s in stated
            )
            self.assertTrue(has_case, f"{device}: {name}")
