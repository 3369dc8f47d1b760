"""The PTX is free of what NVIDIA's assembler gets wrong, most of which lib/codegen/ptx_repair.c describes.

The repairs go by LLVM's spelling. These tests go by meaning, and also require each repair to be found where it is known
to be needed, so a new spelling fails one way or the other.
"""

import re
from pathlib import Path

from harness import ROOT, ToolTest

MISASSEMBLED = Path(__file__).with_name("misassembled")
REGISTER = r"%[a-z]+\d+"


def results_of(opcodes, function):
    return set(re.findall(rf"\b(?:{opcodes})\S*\s+({REGISTER}),", function))


class Repairs(ToolTest):
    def functions(self, pattern):
        specs = sorted(MISASSEMBLED.glob(pattern))
        self.assertTrue(specs)
        texts = [self.call("dump", spec, "--arch", "sm_90", "--math", "strict") for spec in specs]
        return [function for text in texts for function in text.split(".entry")]

    def test_the_high_word_of_a_product_is_taken_by_a_shift(self):
        functions = self.functions("remainder*")
        for function in functions:
            unpacked = set(re.findall(rf"mov\.\w+\s*\{{[^}}]*\}}\s*,\s*({REGISTER})", function))
            self.assertEqual(unpacked & results_of("mul", function), set())
        self.assertIn("shr.u64 high", "".join(functions))

    def test_no_choice_of_doubles_is_converted_as_it_is(self):
        functions = self.functions("bf16*")
        for function in functions:
            converted = set(re.findall(rf"cvt\S*\.f\d+\S*\s+{REGISTER},\s*(%[rf]d\d+)", function))
            self.assertEqual(converted & results_of("selp|neg|abs|copysign|mov|or|xor|and", function), set())
        self.assertRegex("".join(functions), r"shf\.r.*cvt\.rn\.f32\.f64")

    def test_no_float_is_converted_to_fewer_than_32_bits(self):
        casts = "[i8(x), u8(x), i16(x), u16(x), u16(f64(x) + 1), i16(f16(x)), u8(x.clamp(0, 255)), u16(i32(x))]"
        spec = f"{{inputs: {{x: {{type: f32, shape: [n]}}}}, steps: [{{map: '{casts}', into: y}}], outputs: [y]}}"
        ptx = self.call("dump", self.spec(spec), "--arch", "sm_90")
        self.assertEqual(set(re.findall(r"cvt\S*\.[su](\d+)\.f\d+", ptx)), {"32"})

    def test_the_result_of_arithmetic_is_converted_at_no_further_cost(self):
        spec = "{inputs: {x: {type: f64, shape: [n]}}, steps: [{map: [f32(x + 1), f32(x)], into: y}], outputs: [y]}"
        ptx = self.call("dump", self.spec(spec), "--arch", "sm_90")
        self.assertIn("cvt.rn.f32.f64", ptx)
        self.assertNotIn("shf.r", ptx)

    def test_a_negative_zero_is_chosen_as_bits(self):
        choices = re.findall(r"selp\.(\w+)\s[^;]*0[fx]80000000", "".join(self.functions("negative_zero*")))
        self.assertEqual(set(choices), {"b32"})

    def test_a_rolled_loop_goes_round_by_its_conditional_branch(self):
        for workload in ("heat2d", "sort", "jacobi"):
            for function in self.call("dump", ROOT / f"tools/bench/specs/{workload}.yaml").split(".entry")[1:]:
                for head in re.finditer(r'(\S+):[^\n]*\n(?:\s*//.*\n)*\s*\.pragma "nounroll"', function):
                    latch = rf"@\S+ bra\s+\S+;\s+bra\.uni\s+{re.escape(head[1])};"
                    self.assertNotRegex(function[head.end() :], latch)


class Arithmetic(ToolTest):
    def ptx(self, block, kind="f32"):
        spec = f"{{inputs: {{x: {{type: {kind}, shape: [n]}}}}, steps: [{{map: '{block}', into: y}}], outputs: [y]}}"
        return self.call("dump", self.spec(spec), "--arch", "sm_90")

    def test_products_that_cannot_cancel_fuse(self):
        self.assertNotIn("mul.rn.f32", self.ptx("x * x + 1 - 4 * x + 0.7 * x - 0.3 * x"))

    def test_a_product_of_u16s_that_fits_32_bits_is_made_in_them(self):
        self.assertNotRegex(self.ptx("u16(x * 3 / 7)", "u16"), r"(mul\.(hi|lo)|div)\.[su]64")

    def test_a_loop_that_may_escape_counts_four_passes_at_once(self):
        ptx = self.ptx("n = i32(0); while n < 99 && x < 4 do x = x * x + 0.3; n += 1 end; n")
        self.assertRegex(ptx, r"add\.s32\s+%r\d+, %r\d+, 4;")
