"""The errors and warnings of wrong specs."""

import re
import resource

from harness import ROOT, ToolTest
from mistakes import REFUSED, SEVERAL, UNWARNED, WARNED, block

INPUTS = """inputs:
  x: {type: f32, shape: [n], data: [1, 2, 3, 4]}
  k: {type: i32, shape: [n], data: [1, 2, 3, 4]}
  m: {data: [[1.0, 2, 3], [4, 5, 6]]}
"""


class Messages(ToolTest):
    def messages(self, text, severity):
        """Without the source that a report echoes."""
        self.call("check", self.spec(text), status=int(severity == "error"))
        return re.findall(rf"^\S+ {severity}: (.*)", self.err, re.M)

    def of_steps(self, steps, severity):
        return self.messages(f"{INPUTS}steps: [{steps}]\noutputs: [y]", severity)

    def expect(self, messages, *patterns):
        self.assertEqual(len(messages), len(patterns), self.err)
        for message, pattern in zip(messages, patterns, strict=True):
            self.assertRegex(message, pattern)

    def test_a_mistake_gets_one_error_with_its_cause_and_its_fix(self):
        for steps, pattern in REFUSED:
            with self.subTest(steps):
                self.expect(self.of_steps(steps, "error"), pattern)

    def test_what_is_legal_but_likely_wrong_gets_a_warning(self):
        for steps, pattern in WARNED:
            with self.subTest(steps):
                self.expect(self.of_steps(steps, "warning"), pattern)

    def test_what_is_meant_gets_none(self):
        self.expect(self.of_steps(", ".join(UNWARNED), "warning"))

    def test_inputs_with_no_declared_shape_are_alike_by_their_data(self):
        inputs = "inputs: {a: {data: [1, 2, 3]}, b: {data: [4, 5, 6]}, w: {data: [1, 2]}}"
        steps = "steps: [{stencil: 'a[1] * b[1] * w[1]', over: a, border: wrap, into: y}]"
        self.expect(self.messages(f"{inputs}\n{steps}\noutputs: [y]", "warning"), "not over 'b'")

    def test_no_example_or_workload_gets_a_warning(self):
        specs = [path for top in ("ir-specs", "examples", "tools/bench") for path in (ROOT / top).rglob("*.yaml")]
        programs = [path for path in specs if re.search("^steps:", path.read_text(), re.M)]
        self.assertGreater(len(programs), 40)
        for path in programs:
            with self.subTest(path.name):
                self.call("check", path)
                self.assertNotIn("warning", self.err)

    def test_the_standard_procedures_get_none(self):
        calls = ["transpose(a)", "matmul(a, a)", "cholesky(a)", "lu_unpivoted(a)", "solve(a, a)"]
        calls += ["solve_lower(a, a)", "solve_upper(a, a)"]
        steps = ", ".join(f"{{call: '{call}', into: y}}" for call in calls)
        text = f"include: std/linalg\ninputs: {{a: {{type: f32, shape: [n, n]}}}}\nsteps: [{steps}]\noutputs: [y]"
        self.expect(self.messages(text, "warning"))

    def test_independent_errors_come_together_and_no_others(self):
        for steps, *patterns in SEVERAL:
            with self.subTest(steps):
                self.expect(self.of_steps(steps, "error"), *patterns)

    def test_definitions_fail_one_by_one(self):
        text = """
            params: {p: {type: float, value: 1}, q: {default: 2}}
            constants: {c: 2 * pi, d: c * 2}
            inputs: {a: {type: int, shape: [n], data: [1]}, b: {file: absent.npy}, x: {data: [1]}}
            functions: "def f(v) v + oops end; def g(v) v + p end"
            procedures:
              twice: {takes: u, gives: w, steps: [{map: uu, into: v}, {map: sqr(v), into: w}]}
            steps:
              - {map: a + b + d + n + p + q, into: r}
              - {map: f(x), into: s}
              - {map: f(x) + g(x), into: t}
              - {call: twice(x), into: u}
              - {call: twice(x), into: v}
            outputs: [r, s, t, u, v, zz]"""
        patterns = ["'float'", "'default'", "'pi'", "'int'", "'oops'", "'uu'", "'sqr'", "'zz'"]
        self.expect(self.messages(text, "error"), *patterns)

    def test_functions_that_do_not_parse_are_one_error(self):
        text = f'{INPUTS}functions: "def f(v): v"\nsteps: [{block("f(x)")}, {block("sqr(x)")}]\noutputs: [y]'
        self.expect(self.messages(text, "error"), "def name", "'sqr'")

    def test_a_bad_argument_is_one_error(self):
        text = f"{INPUTS}include: std/linalg\nsteps: [{{call: cholesky(x), into: y}}]\noutputs: [y]"
        self.expect(self.messages(text, "error"), "rank 2")

    def long_spec(self, step, count):
        steps = "".join(f"\n- {{map: {step.format(i=i)}, into: a{i + 1}}}" for i in range(count))
        return f"{INPUTS}functions: def f(v) oops end\nsteps:{steps}\noutputs: [a{count}]"

    def test_many_errors_keep_their_first_lines_and_too_many_are_said_to_be(self):
        self.expect(self.messages(self.long_spec("wrong{i}", 60), "error"), *(f"'wrong{i}'" for i in range(60)))
        self.assertNotIn("more errors", self.err)
        self.assertGreater(len(self.messages(self.long_spec("wrong{i}", 300), "error")), 60)
        self.assertIn("more errors", self.err)

    def test_errors_take_no_longer_than_a_sound_spec(self):
        def seconds(step, severity):
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            self.messages(self.long_spec(step, 4000), severity)
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

        sound = seconds("x + {i}", "warning")
        for step in ("a{i} + 1", "wrong{i}", "f(x)"):
            with self.subTest(step):
                self.assertLess(seconds(step, "error"), 4 * sound + 0.5)
