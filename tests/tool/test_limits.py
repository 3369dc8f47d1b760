"""The limits in docs/specs.md: past one, a quick refusal with a place; below them, costs in step with the input."""

import os
import resource
import subprocess
import unittest

import numpy as np

from harness import NO_DRIVER, TOOL, ToolTest

INPUTS = "inputs: {x: {type: f32, data: [1, 2, 3]}}\n"
IS_SANITIZED = any(mark in TOOL.read_bytes() for mark in (b"__asan_init", b"__tsan_init"))
STACK = (8 if IS_SANITIZED else 1) << 20
SLACK = 10 if IS_SANITIZED else 1


def indented(text):
    return "".join(f"      {line}\n" for line in text.splitlines())


def steps(*items, head=""):
    return f"{head}{INPUTS}steps:\n" + "".join(f"  - {item}\n" for item in items) + "outputs: [x]\n"


def block(text, head=""):
    return steps("into: x\n    map: |\n" + indented(text), head=head)


def calls(depth, body, innermost="v * v + 1", parameter="v"):
    """Each function has `body`, in which F stands for the one before."""
    bodies = [innermost] + [body.replace("F", f"f{i}") for i in range(depth)]
    functions = "".join(f"def f{i}({parameter})\n{text}\nend\n" for i, text in enumerate(bodies))
    return block(f"f{depth}(x)", "functions: |\n" + indented(functions))


def sections(depth):
    return steps("{repeat: 1, steps: [" * depth + "{map: x + 1, into: x}" + "]}" * depth)


def classes(count):
    types = "types:\n" + "".join(f"  C{i}: {{v: f32}}\n" for i in range(count))
    return block("case x\n" + "".join(f"when {i} then C{i}.new(x)\n" for i in range(count)) + "end", types)


def listed(count):
    return steps(f"{{stencil: 'x[1]', over: x, border: wrap, offsets: {list(range(count))}, into: x}}")


def suffixes(depth, length):
    return block("(" * depth + "x" + (".abs" * length + ")") * depth)


def counted_loops(depth):
    """The outermost two make three passes each, and the others one."""
    heads = "".join(f"i{i} = 0\nwhile i{i} < {3 if i < 2 else 1}\n" for i in range(depth))
    return block("v = x\n" + heads + "v += 1\n" + "".join(f"i{i} += 1\nend\n" for i in reversed(range(depth))) + "v")


def recursion(depth, *body, head=""):
    """Each level but the last has the steps of `body`, in which DOWN calls the next."""
    inner = ", ".join(body).replace("DOWN", "{call: 'down(x, level - 1)', into: x}")
    procedure = f"{{takes: [x, level], gives: x, steps: [{{if: level > 1, steps: [{inner}]}}]}}"
    return steps(f"{{call: 'down(x, {depth})', into: x}}", head=f"{head}procedures:\n  down: {procedure}\n")


def inside(step, count, inner):
    return f"{{{step}, steps: [" * count + inner + "]}" * count


class LimitTest(ToolTest):
    def cost(self, text, *words, status=0):
        """The seconds of processor time and the megabytes of a command, `explain` by default, on a small stack."""
        with subprocess.Popen(
            [TOOL, *(words or ["explain", "--device", "cpu"]), self.spec(text)],
            cwd=self.folder,
            env=os.environ | NO_DRIVER,
            text=True,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, (STACK, STACK)),
        ) as process:
            self.err = process.stderr.read()
            _, result, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(result)
        self.assertEqual(process.returncode, status, self.err)
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024

    def test_refusals_name_the_limit_and_the_place(self):
        wide = "t = Array.new(1000, v)\n" + "t = t * t + v\n" * 50 + "t.sum"
        for words, text in [
            ("limit of 64", "steps: " + "[" * 1000 + "]" * 1000),
            ("limit of 16384 steps", steps(*["{map: x, into: x}"] * 16385)),
            ("limit of 24", sections(25)),
            ("limit of 16384 offsets", listed(16385)),
            ("limit of 2^56", steps("{map: 1, shape: [4294967296, 4294967296], into: x}")),
            ("at most 1024", block("[" + "x, " * 1024 + "x]")),
            ("limit of 16", block("[" * 17 + "x" + "]" * 17)),
            ("at most 64 members", classes(64)),  # and nil
            ("limit of 200", block("(" * 10000 + "x" + ")" * 10000)),
            ("limit of 2000", suffixes(90, 100)),
            ("limit of 250000 names", block("x + " * 125000 + "x")),
            ("limit of 1000", calls(1000, "F(v) + 1")),
            ("limit of 65536 calls", calls(40, "F(F(v))")),
            ("limit of 1000000 terms", calls(40, "F(F(v))", "v; " * 1000 + "v")),
            ("limit of 1000000 terms", block("t = [0]\n" + "t[" * 60 + "0" + "] += 0" * 60)),
            ("limit of 1000000 intermediate values", calls(10, "F(F(v))", wide)),
            ("limit of 400000 operations", calls(12, "F(F(v))", "v" + ".sin" * 150)),
            ("limit of 400000 operations", counted_loops(60)),
            ("limit of 64", recursion(65, "DOWN")),
            ("limit of 16384 steps", recursion(60, "DOWN", "DOWN")),
            ("limit of 16384 steps", recursion(22, inside("repeat: 2", 1, "DOWN, DOWN"))),
            ("limit of 256", recursion(60, inside("if: true", 20, "DOWN"))),
            ("procedures are over", recursion(60, f"{{map: v = x; {'v; ' * 400}v, into: x}}", "DOWN", "DOWN")),
            ("limit of 65536 calls", calls(40, "F(v) + F(v)", parameter="&v")),
        ]:
            with self.subTest(words):
                seconds, megabytes = self.cost(text, status=1)
                self.assertRegex(self.err, r"^spec.yaml:\d+:\d+: error: ")
                self.assertIn(words, self.err.splitlines()[0])
                self.assertLess(seconds, 3 * SLACK)
                self.assertLess(megabytes, 256 * SLACK)

    def test_what_is_just_below_a_limit_fits_a_small_stack(self):
        for text in [
            sections(24),
            listed(16384),
            classes(63),
            block("[" + "x, " * 1023 + "x]"),
            block("(" * 199 + "x" + ")" * 199),
            suffixes(9, 100),
            calls(330, "F(v) + 1"),
            calls(240, "v > 1 ? F(v * v) : v"),
            calls(150, "while v < 9 do v = F(v) end; v"),
            calls(330, "F(v) + 1", parameter="&v"),
            recursion(64, inside("if: true", 3, "DOWN")),
            recursion(25, inside("repeat: 1", 1, f"DOWN, {{map: {'(' * 199}x{')' * 199}, into: x}}")),
        ]:
            with self.subTest(text[-80:]):
                self.cost(text)

    @unittest.skipIf(IS_SANITIZED, "the sanitizers' checks of LLVM's copies would take most of the time")
    def test_costs_grow_in_step(self):
        def chain(count):
            return block("v0 = x\n" + "".join(f"v{i + 1} = v{i} * x + 1\n" for i in range(count)))

        def loops(count):
            return steps(*["{repeat: 3, steps: [{map: x * x + 1, into: x}]}"] * count)

        def branches(count):
            lines = (f"u{i} = v{i} > {i} ? v{i} : nil\nv{i + 1} = u{i}.nil? ? x : u{i} * x\n" for i in range(count))
            return block("v0 = x\n" + "".join(lines))

        def loops_in_a_block(count):
            lines = (f"v{i + 1} = v{i}\nwhile v{i + 1} < {i} do v{i + 1} += x end\n" for i in range(count))
            return block("v0 = x\n" + "".join(lines) + f"v{count}")

        def names(count):
            listed = [f"p{i}" for i in range(count)]
            return f"params: {dict.fromkeys(listed, 1)}\noutputs: {listed}\n"

        for make, count in (chain, 4000), (loops, 250), (branches, 500), (loops_in_a_block, 500), (names, 2000):
            with self.subTest(make.__name__):
                small, large = self.cost(make(count)), self.cost(make(4 * count))
                self.assertLess(large[0], 13 * small[0] + 1)  # a square gives 16, and LLVM's vectoriser about 8
                self.assertLess(large[1], 4 * small[1])

    @unittest.skipIf(IS_SANITIZED, "the sanitizers multiply the memory")
    def test_as_many_loops_as_the_limit_allows_fit_in_memory(self):
        text = steps(*["{repeat: 3, steps: [{map: x * 2, into: x}]}"] * 8000)
        self.assertLess(self.cost(text, "check")[1], 500)
        self.assertLess(self.cost(text)[1], 2000)

    def test_a_chain_of_reduces_is_planned_in_few_rounds(self):
        text = steps(*["{reduce: x, op: mean, into: t}", "{map: x - t, into: x}"] * 1000)
        self.assertLess(self.cost(text)[1], 1.5 * self.cost(text, "explain", "--device", "cpu", "--no-fuse")[1])

    def test_nested_loops_settle_their_types_once(self):
        self.assertEqual(self.json("run", self.spec(counted_loops(20)), "--device", "cpu")["x"], [10, 11, 12])

    def test_a_chain_of_integers_compiles_like_one_of_floats(self):
        def cost(scalar):
            text = block(f"a = {scalar}(x); v = a\n" + "v = v * a + 1\n" * 3000 + "v")
            return self.cost(text, "run", "--device", "cpu", "--no-cache", "--out", "x=x.npy")[0]

        self.assertLess(cost("i32"), 2.5 * cost("f32"))

    def test_long_chains_keep_their_bits(self):
        start = np.arange(-20, 21)
        for scalar, dtype, line, step in [
            ("u8", np.uint8, "u8(v * a + 1)", lambda v, a: v * a + np.uint8(1)),
            ("i64", np.int64, "v < 0 ? v * a : v - a * 77", lambda v, a: np.where(v < 0, v * a, v - a * 77)),
            ("f32", np.float32, "a - v * 0.75", lambda v, a: a - v * np.float32(0.75)),
            ("f64", np.float64, "v > a ? v - 3 : v + 0.1", lambda v, a: np.where(v > a, v - 3, v + 0.1)),
        ]:
            with self.subTest(scalar):
                v = a = start.astype(dtype)
                for _ in range(200):
                    v = step(v, a)
                text = block("a = x; v = a\n" + f"v = {line}\n" * 200 + "v").replace(INPUTS, "inputs: {x: {}}\n")
                found = self.json("run", self.spec(text), "--device", "cpu", "--math", "strict", *self.given(x=a))
                np.testing.assert_array_equal(np.array(found["x"], dtype), v)

    def test_a_long_block_gives_the_right_sum(self):
        text = block(" + ".join(f"x * {i % 7 + 2}" for i in range(5000)))
        factor = sum(i % 7 + 2 for i in range(5000))
        self.assertEqual(self.json("run", self.spec(text), "--device", "cpu")["x"], [factor, 2 * factor, 3 * factor])


if __name__ == "__main__":
    unittest.main()
