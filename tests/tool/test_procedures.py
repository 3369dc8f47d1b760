"""Random procedures against a model in NumPy, and included files as they lie on disk.

All the procedures of a program draw their names from one small pool, which the spec's params and constants are in
too, so a name that leaks from one scope into another changes the result.
"""

import json
import os
import random
from dataclasses import dataclass

import numpy as np
import yaml

from harness import SIMULATED, ToolTest, needs_simulator

ROUNDS = int(os.environ.get("IKRA_TEST_ROUNDS", "12"))
GLOBALS = {"a": 3, "b": 5, "c": 7, "d": 11, "e": 13, "f": 17}
HEAD = {
    "params": {"a": 3, "b": 5, "c": {"value": 7, "const": True}},
    "constants": {"d": "a + b + 3", "e": "c + 6", "f": "d + e - c"},
    "functions": "def ends(&a, b) a[0] - a[size(a) - 1] + b * d end",
}
LENGTH = 7


@dataclass
class Step:
    """Its form in a spec, and what it does to a dict of names."""

    form: dict
    run: object


def run_steps(steps, names):
    for step in steps:
        step.run(names)


class Procedure:
    """Takes two arrays, a number and a level, gives the first three, and may call itself or an earlier one."""

    def __init__(self, draw, name, earlier):
        self.draw, self.name, self.callees = draw, name, [*earlier, self]
        self.x, self.y, self.number, self.level, self.outer, _ = draw.sample(list(GLOBALS), 6)
        self.steps = self.some_steps(depth=0)

    def form(self):
        takes = {self.x: ["n"], self.y: None, self.number: [], self.level: []}
        return {"takes": takes, "steps": [step.form for step in self.steps], "gives": [self.x, self.y, self.number]}

    def run(self, *arguments):
        names = GLOBALS | dict(zip((self.x, self.y, self.number, self.level), arguments, strict=True))
        run_steps(self.steps, names)
        return names[self.x], names[self.y], names[self.number]

    def some_steps(self, depth):
        kinds = [self.mix, self.alias, self.update, self.update, self.fold, self.reference, self.call]
        kinds += [self.loop, self.branch, self.call] * (depth < 2)
        return [self.draw.choice(kinds)(depth) for _ in range(self.draw.randint(1, 4 - depth))]

    def arrays(self):
        return self.draw.sample([self.x, self.y], 2)

    def assignment(self, into, block):
        """The same text is a block, and Python."""
        return Step({"map": block, "into": into}, lambda names: names.update({into: eval(block, {}, names)}))

    def mix(self, _):
        p, q = self.arrays()
        return self.assignment(p, f"({p} * {self.number} + {q}[::-1] + {self.outer}) % 101")

    def alias(self, _):
        return self.assignment(*self.arrays())

    def update(self, _):
        p, q = self.draw.choice([self.x, self.y]), self.draw.choice([self.x, self.y])
        part, source = self.draw.choice([("1:", ":-1"), ("::2", "::-2"), ("2:5", "2:5"), ("0", "3"), (":", "1")])
        block = f"{q}[{source}] + {self.level}"

        def run(names):
            value, names[p] = eval(block, {}, names), names[p].copy()
            exec(f"{p}[{part}] = value", {"value": value}, names)

        return Step({"map": block, "into": f"{p}[{part}]"}, run)

    def fold(self, _):
        block = f"{self.arrays()[0]} % 5"
        return Step(
            {"reduce": block, "into": self.number},
            lambda names: names.update({self.number: eval(block, {}, names).sum()}),
        )

    def reference(self, _):
        p, q = self.arrays()

        def run(names):
            names[p] = (names[q][1] - names[q][-1] + names[p] * GLOBALS["d"]) % 101

        return Step({"map": f"ends({q}[1:], {p}) % 101", "into": p}, run)

    def call(self, _):
        callee, (p, q) = self.draw.choice(self.callees), self.arrays()
        first = self.draw.choice([p, q, f"{p}[::-1]"])
        number = self.draw.choice(["4", self.number, self.outer, f"{q}[2] % 9", f"{self.number} + 1"])
        arguments = f"({first}, {q}, {number}, {self.level} - 1)"
        into = [*self.arrays(), self.number]

        def run(names):
            if names[self.level] > 0:
                names.update(zip(into, callee.run(*eval(arguments, {}, names)), strict=True))

        return Step({"if": f"{self.level} > 0", "steps": [{"call": callee.name + arguments, "into": into}]}, run)

    def loop(self, depth):
        count, body = self.draw.choice(["2", f"{self.number} % 3"]), self.some_steps(depth + 1)

        def run(names):
            for _ in range(eval(count, {}, names)):
                run_steps(body, names)

        return Step({"repeat": count, "steps": [step.form for step in body]}, run)

    def branch(self, depth):
        test = self.draw.choice([self.number, self.level, self.outer, f"{self.x}[1]"]) + " % 2 == 0"
        yes, no = self.some_steps(depth + 1), self.some_steps(depth + 1)
        form = {"if": test, "steps": [step.form for step in yes], "else": [step.form for step in no]}
        return Step(form, lambda names: run_steps(yes if eval(test, {}, names) else no, names))


class RandomProcedures(ToolTest):
    def check(self, seeds, *flags, env=None):
        for seed in seeds:
            draw, procedures = random.Random(seed), []
            for name in "pq":
                procedures.append(Procedure(draw, name, procedures))
            u, v = (np.array(draw.sample(range(100), LENGTH)) for _ in "uv")
            spec = HEAD | {
                "inputs": {"u": {"data": u.tolist()}, "v": {"data": v.tolist()}},
                "procedures": {procedure.name: procedure.form() for procedure in procedures},
                "steps": [{"call": "q(u, v, 2, c - 5)", "into": ["x", "y", "z"]}],
                "outputs": ["x", "y", "z", "u", "v"],
            }
            expected = [np.array(array).tolist() for array in (*procedures[-1].run(u, v, 2, 2), u, v)]
            with self.subTest(seed=seed, spec=json.dumps(spec)):
                text = yaml.dump(spec, sort_keys=False)
                self.assertEqual(list(self.json("run", self.spec(text), *flags, env=env).values()), expected)

    def test_on_the_cpu(self):
        self.check(range(ROUNDS), "--device", "cpu")

    def test_unfused(self):
        self.check(range(1000, 1000 + ROUNDS // 3), "--device", "cpu", "--no-fuse")

    @needs_simulator
    def test_on_the_simulated_gpu(self):
        self.check(range(2000, 2000 + ROUNDS // 3), "--device", "cuda", env=SIMULATED)


class Includes(ToolTest):
    def including(self, name):
        return self.spec(f"include: [{name}]\nsteps: [{{map: k * i, shape: 3, index: i, into: y}}]\noutputs: [y]")

    def test_a_changed_include_is_not_served_from_the_cache(self):
        spec = self.including("k.yaml")
        for k, tally in (2, "1 generated"), (2, "0 generated"), (3, "1 generated"):
            self.spec(f"constants: {{k: {k}}}", "k.yaml")
            self.assertEqual(self.json("run", spec, "--profile"), {"y": [0, k, 2 * k]})
            self.assertIn(tally, self.err)

    def test_a_path_starts_from_the_file_that_names_it(self):
        (self.folder / "parts").mkdir()
        self.spec("constants: {k: 1}", "k.yaml")
        self.spec("constants: {k: 2}", "parts/k.yaml")
        (self.folder / self.including("k.yaml")).rename(self.folder / "parts/spec.yaml")
        self.assertEqual(self.json("run", "parts/spec.yaml"), {"y": [0, 2, 4]})

    def test_a_file_is_read_once_through_a_link(self):
        (self.folder / "link.yaml").symlink_to(self.spec("constants: {k: 2}", "k.yaml"))
        self.assertEqual(self.json("run", self.including("k.yaml, link.yaml")), {"y": [0, 2, 4]})

    def test_a_circle_may_go_through_the_spec(self):
        self.spec("include: spec.yaml", "k.yaml")
        self.call("check", self.including("k.yaml"), status=1)
        self.assertIn("circular: spec.yaml includes k.yaml, which includes spec.yaml", self.err)

    def test_files_as_windows_saves_them(self):
        for encoding in "utf-8-sig", "utf-16":
            (self.folder / "k.yaml").write_bytes("# größe\r\nconstants:\r\n  k: 2\r\n".encode(encoding))
            self.assertEqual(self.json("run", self.including("k.yaml")), {"y": [0, 2, 4]})

    def test_a_pipe_is_not_waited_for(self):
        os.mkfifo(self.folder / "k.yaml")
        self.call("check", self.including("k.yaml"), status=1)
        self.assertIn("not a plain file", self.err)

    def test_an_output_does_not_replace_an_included_file(self):
        self.spec("constants: {k: 2}", "k.txt")
        self.call("run", self.including("k.txt"), "--out", "y=k.txt", status=1)
        self.assertIn("the spec includes it", self.err)

    def test_the_limits(self):
        for i in range(256):
            self.spec(f"include: {i + 1}.yaml" if i < 64 else "{}", f"{i}.yaml")
        self.call("check", self.including("0.yaml"), status=1)
        self.assertIn("limit of 64", self.err)
        self.assertEqual(self.err.count("note: included here"), 64)
        self.call("check", self.including(", ".join(f"{i}.yaml" for i in reversed(range(256)))), status=1)
        self.assertIn("limit of 255", self.err)
        with open(self.folder / "huge.yaml", "w") as huge:
            huge.truncate(65 << 20)
        self.call("check", self.including("huge.yaml"), status=1)
        self.assertIn("limit of 64 MiB", self.err)


class Reports(ToolTest):
    def test_explain_names_a_step_by_its_procedure(self):
        spec = self.spec(
            "inputs: {x: {data: [1, 2]}}\n"
            "procedures: {total: {takes: a, steps: [{reduce: a, into: sum}], gives: sum}}\n"
            "steps: [{call: total(x), into: y}]\noutputs: [y]"
        )
        self.assertIn("total/sum", self.call("explain", spec))

    def test_a_chain_too_long_for_the_report_keeps_both_ends(self):
        names = [f"p{i}_{'x' * 100}" for i in range(64)]
        bodies = [{"call": name} for name in names[1:]] + [{"assert": "false"}]
        procedures = {name: {"steps": [body]} for name, body in zip(names, bodies, strict=True)}
        self.call("run", self.spec(yaml.dump({"procedures": procedures, "steps": [{"call": names[0]}]})), status=1)
        self.assertRegex(self.err, r"(?s)note: in 'p63_.*\n\.\.\.\n[^\n]*note: in 'p0_x*', called here\n$")
