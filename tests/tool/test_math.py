"""The library's own math functions for GPUs, which IKRA_LIBDEVICE=none chooses."""

import json
import math
import os
import re
import subprocess
import sys
from unittest import mock, skipUnless

import numpy as np

from harness import GPU, ROOT, TOOL, ToolTest, needs_gpu

sys.path.append(str(ROOT / "tools/bench"))
import math_errors

OWN = {"IKRA_LIBDEVICE": "none"}
PTXAS = os.environ.get("IKRA_TEST_PTXAS")


def spec_of(kind, blocks):
    inputs = {name: {"type": kind, "shape": ["n"]} for name in "xy"}
    steps = [{"map": block, "into": f"z{i}"} for i, block in enumerate(blocks)]
    return json.dumps({"inputs": inputs, "steps": steps, "outputs": [step["into"] for step in steps]})


class Errors(ToolTest):
    @needs_gpu
    def test_every_function_is_within_4_ulp_and_has_its_special_values(self):
        with mock.patch.dict(os.environ, self.environment(GPU | OWN)):
            findings = math_errors.measure(TOOL, "cuda", list(math_errors.FUNCTIONS), 20000)
        self.assertEqual(len(findings), 2 * len(math_errors.FUNCTIONS) + len(math_errors.FAST))
        for found in findings:
            with self.subTest(function=found.function, type=found.type):
                self.assertEqual(found.wrong, [])
                self.assertLessEqual(found.error, found.limit if "fast" in found.type else min(found.limit, 4), found)

    @np.errstate(all="ignore")
    def test_the_judge_sees_what_is_wrong(self):
        x = np.array([0, -0.0, 0.5, np.inf], "f4")
        self.assertEqual(math_errors.judge("sin", "f32", [x], np.sin(x)).wrong, [])
        found = math_errors.judge("sin", "f32", [x], np.array([0, 0, math.sin(0.5) + 9 * 2**-25, np.nan], "f4"))
        self.assertAlmostEqual(found.error, 9, delta=0.5)
        self.assertEqual(found.wrong, ["sin(-0.0) = 0.0"])

    @needs_gpu
    def test_whole_results_are_exact(self):
        x = np.arange(1, 11)
        expected = {
            "gamma(x + 1)": np.cumprod(x),
            "log10(y)": x,
            "pow(10, x)": 10**x,
            "pow(-3, x)": (-3) ** x,
            "log2(exp2(x))": x,
            "cbrt(x * x * x)": x,
            "hypot(3 * x, 4 * x)": 5 * x,
        }
        for kind, dtype in math_errors.TYPES.items():
            given = self.given(x=x.astype(dtype), y=(10**x).astype(dtype))
            results = self.json("run", self.spec(spec_of(kind, expected)), *given, env=GPU | OWN)
            for (block, values), got in zip(expected.items(), results.values(), strict=True):
                np.testing.assert_array_equal(np.array(got, dtype), values, f"{block} in {kind}")


class Code(ToolTest):
    def ptx(self, kind, block, *flags, arch="sm_90"):
        return self.call("dump", self.spec(spec_of(kind, [block])), "--set=n=1", "--arch", arch, *flags, env=OWN)

    @skipUnless(PTXAS, "there is no ptxas")
    def test_every_function_assembles_and_needs_no_local_memory(self):
        calls = [f"{name}(x{', y' * bool(f.second_ranges)})" for name, f in math_errors.FUNCTIONS.items()]
        for kind in math_errors.TYPES:
            ptx = self.ptx(kind, " + ".join(calls), "--line-info", arch="sm_75")
            self.assertNotRegex(ptx, r"__nv_|\.extern|\.local")
            (self.folder / "all.ptx").write_text(ptx)
            subprocess.run([PTXAS, "-arch=sm_75", "-O1", "all.ptx"], cwd=self.folder, check=True)
            self.assertEqual("f64" in ptx, kind == "f64")

    def test_common_functions_of_f32_use_the_hardware_and_do_not_branch(self):
        branches = self.ptx("f32", "x + y").count("bra")
        ptx = self.ptx("f32", "exp(x) + log(x) + tanh(x) + erf(y) + asin(y) + atan(y)")
        self.assertIn("ex2.approx", ptx)
        self.assertLessEqual(ptx.count("bra"), branches)

    def test_huge_angles_are_reduced_out_of_line(self):
        functions = re.findall(r"^\.func.* (\w+)\(", self.ptx("f32", "sin(x) + cos(y) + tan(x * y)"), re.MULTILINE)
        self.assertEqual(set(functions), {"__ikra_reduce_huge_anglef"})

    def test_fast_math(self):
        self.assertIn("sin.approx", self.ptx("f32", "sin(x)", "--math", "fast"))
