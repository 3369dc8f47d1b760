"""Rules for numbers, against Python's exact arithmetic and NumPy, in kernels and on the host.

The GPU is the simulated one, or the real one with IKRA_TEST_DEVICE=cuda.
"""

import itertools
import json
import math
import operator
import random
import unittest
from fractions import Fraction

import numpy as np

from harness import DEVICES, ToolTest

RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
RELATIONS |= {"==": operator.eq, "!=": operator.ne}


def nearest_bf16(integer):
    dropped = max(abs(integer).bit_length() - 8, 0)
    return float(round(Fraction(integer, 2**dropped)) * 2**dropped)


def philox(seed, counter, purpose):
    words, key, mask = [counter, 0, 0, purpose], [seed, 0], 2**32 - 1
    for _ in range(10):
        first, second = 0xD2511F53 * words[0], 0xCD9E8D57 * words[2]
        words = [second >> 32 ^ words[1] ^ key[0], second & mask, first >> 32 ^ words[3] ^ key[1], first & mask]
        key = [(key[0] + 0x9E3779B9) & mask, (key[1] + 0xBB67AE85) & mask]
    return words


def fraction(high, low):
    return (high << 21 | low >> 11) / 2**53


class Numbers(ToolTest):
    def results(self, spec, devices=DEVICES, **arrays):
        """The outputs on each device."""
        words = ["run", self.spec(json.dumps(spec)), *self.given(**arrays)]
        return [self.json(*words, "--device", device, env=DEVICES[device]) for device in devices]

    def test_integers_and_floats_compare_by_value(self):
        for integer_type, float_type in itertools.product(["i32", "i64", "u32", "u64"], ["f32", "f64"]):
            dtype = np.dtype(integer_type[0] + str(int(integer_type[1:]) // 8))
            low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
            near = [sign * 2**power + step for power in (0, 24, 31, 53, 63) for sign in (1, -1) for step in (-1, 0, 1)]
            integers = sorted({low, high, *(value for value in near if low <= value <= high)})
            floats = np.array(
                [*near, high, high - 0.5, high + 0.5, low - 0.5, -0.0, 0.5, math.inf, -math.inf, math.nan], float
            )
            floats = floats.astype(np.float32 if float_type == "f32" else np.float64)
            pairs = [("a[i]", "x[j]"), ("x[j]", "a[i]"), ("p", "x[j]"), ("x[j]", "p"), ("a[i]", "q"), ("q", "a[i]")]
            p, q = high - 1 - (high > 2**32) * 2**62, 2.0**24
            spec = {
                "params": {"p": {"type": integer_type, "value": p}, "q": {"type": float_type, "value": q}},
                "inputs": {"a": {}, "x": {}},
                "steps": [
                    {
                        "map": [f"{left} {sign} {right}" for left, right in pairs for sign in RELATIONS],
                        "shape": ["size(a)", "size(x)"],
                        "index": ["i", "j"],
                        "into": "y",
                    }
                ],
                "outputs": ["y"],
            }

            def verdicts(a, x, p=p, q=q):
                return [
                    holds(*pair)
                    for pair in [(a, x), (x, a), (p, x), (x, p), (a, q), (q, a)]
                    for holds in RELATIONS.values()
                ]

            expected = [[verdicts(a, x) for x in floats.tolist()] for a in integers]
            for found in self.results(spec, a=np.array(integers, dtype), x=floats):
                self.assertTrue(found["y"] == expected, (integer_type, float_type))

    def test_div_of_floats_is_numpys(self):
        rng = np.random.default_rng(1)
        values = [
            0.0,
            -0.0,
            0.1,
            -0.1,
            0.3,
            1,
            -1,
            6,
            7,
            1e30,
            1e-30,
            math.inf,
            -math.inf,
            math.nan,
            *rng.normal(0, 9, 30),
        ]
        spec = {"inputs": {"x": {}, "y": {}}, "steps": [{"map": "x.div(y)", "into": "q"}], "outputs": ["q"]}
        for dtype in (np.float32, np.float64):
            x, y = (np.array(grid, dtype) for grid in np.meshgrid(values, values))
            with np.errstate(all="ignore"):
                expected = list(map(repr, np.floor_divide(x, y).ravel().tolist()))
            for found in self.results(spec, x=x, y=y):
                self.assertEqual([repr(float(q)) for row in found["q"] for q in row], expected)

    def test_min_and_max_of_doubles_keep_nans_and_order_zeros(self):
        def extreme(pick, a, b):
            return math.nan if math.isnan(a) or math.isnan(b) else pick(a, b, key=lambda x: (x, math.copysign(1, x)))

        values = [0.0, -0.0, 1.5, -1.5, 2.0, 5e-324, math.inf, -math.inf, math.nan, -math.nan]
        x, y = np.array(list(itertools.product(values, values))).T
        others = {"y": y} | {repr(bound): np.full_like(y, bound) for bound in (0.0, -0.0, 1.5)}
        cases = list(itertools.product((min, max), others))
        steps = [{"map": f"{pick.__name__}({other}, x)", "into": f"z{i}"} for i, (pick, other) in enumerate(cases)]
        spec = {"inputs": {"x": {}, "y": {}}, "steps": steps, "outputs": [step["into"] for step in steps]}
        for found in self.results(spec, x=x, y=y):
            for (pick, other), results in zip(cases, found.values(), strict=True):
                expected = [repr(float(extreme(pick, a, b))) for a, b in zip(others[other], x, strict=True)]
                self.assertEqual([repr(float(z)) for z in results], expected, (pick, other))

    def test_integers_round_to_bf16_once(self):
        ties = [(257 + 2 * odd) << shift for odd in (0, 1, 126) for shift in (1, 16, 17, 30, 44, 45, 46, 54)]
        near = [tie + step for tie in ties for step in (-2049, -1, 0, 1, 2047)]
        for kind, dtype, values in [
            ("i64", np.int64, [*near, *(-value for value in near), -(2**63), 2**63 - 1]),
            ("u64", np.uint64, [*(2 * abs(value) + 1 for value in near), 2**64 - 1]),
        ]:
            constants = [f"bf16({kind}({value}))" for value in values]
            steps = [{"map": "bf16(x)", "into": "y"}, {"map": constants, "into": "folded"}]
            spec = {"inputs": {"x": {}}, "steps": steps, "outputs": ["y", "folded"]}
            expected = [nearest_bf16(value) for value in values]
            for found in self.results(spec, x=np.array(values, dtype)):
                self.assertEqual(found, {"y": expected, "folded": expected})

    def test_random_doubles_have_53_bits(self):
        step = {"map": ["rand(7, i)", "randn(7, i)"], "shape": 50, "index": "i", "into": ["u", "z"]}
        blocks = [philox(7, i, 1) for i in range(50)]
        radii = [math.sqrt(-2 * math.log(fraction(w[0], w[2]) + 2**-53)) for w in blocks]
        normal = [
            radius * math.cos(2 * math.pi * fraction(w[1], w[3])) for radius, w in zip(radii, blocks, strict=True)
        ]
        for found in self.results({"float": "f64", "steps": [step], "outputs": ["u", "z"]}):
            self.assertEqual(found["u"], [fraction(*philox(7, i, 0)[:2]) for i in range(50)])
            np.testing.assert_allclose(found["z"], normal, rtol=0, atol=1e-14)

    def test_floats_with_no_type_are_f32_if_that_gives_them_back(self):
        rng = random.Random(2)
        texts = [f"{rng.uniform(1, 10):.{rng.randint(0, 9)}f}e{rng.randint(-37, 5)}" for _ in range(60)]
        texts += [str(np.float32(text)) for text in texts[:30]] + [
            "1e-60",
            "1e38",
            "1e39",
            "1.2345678e30",
            "1.23456789e30",
        ]
        for text in texts:
            with np.errstate(over="ignore"):
                single = np.float32(text)
            is_enough = float(text) in (float(single), float(str(single)))
            self.call("check", self.spec(f"{{inputs: {{x: {{data: [0.5, {text}]}}}}, outputs: [x]}}"))
            self.assertIn("f32" if is_enough else "f64", self.out, text)

    def test_long_chains_of_suffixes_run(self):
        step = {"map": "x" + ".abs.pred" * 450, "into": "y"}
        self.assertEqual(
            self.json(
                "run", self.spec(json.dumps({"inputs": {"x": {"data": -500}}, "steps": [step], "outputs": ["y"]}))
            ),
            {"y": 50},
        )

    @unittest.skipUnless("cuda" in DEVICES, "there is no simulated GPU, and IKRA_TEST_DEVICE is not cuda")
    def test_folds_may_have_more_fields_than_shared_memory_holds(self):
        fields, count = 384, 2100
        value = [f"i32(i % {field + 2})" for field in range(fields)]
        domain = {"shape": count, "index": "i"}
        steps = [{"reduce": value, "into": "total"} | domain, {"scan": value[:120], "into": "running"} | domain]
        steps += [{"map": f"running[{count - 1}]", "into": "last"}]
        expected = [sum(i % (field + 2) for i in range(count)) for field in range(fields)]
        for found in self.results({"steps": steps, "outputs": ["total", "last"]}, ["cuda"]):
            self.assertEqual(found, {"total": expected, "last": expected[:120]})
