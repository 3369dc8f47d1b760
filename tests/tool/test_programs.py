"""Seeded random pipelines of i64 arithmetic, branches, loops, gathers and every verb, against a model in NumPy.

Each piece is made twice, as text and as a function, so the model shares nothing with the compiler.
"""

import itertools
import os
import random

import numpy as np

from harness import SIMULATED, ToolTest

ROUNDS = int(os.environ.get("IKRA_TEST_ROUNDS", "30"))
OPERATORS = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "&": lambda a, b: a & b,
    "|": lambda a, b: a | b,
    "^": lambda a, b: a ^ b,
    "/": lambda a, b: a // b,
    "%": lambda a, b: a % b,
    "<<": lambda a, b: a << b if 0 <= b < 64 else 0,
    ">>": lambda a, b: a >> b if 0 <= b < 64 else -(a < 0),
}
FOLDS = {"sum": np.add, "max": np.maximum, "bit_xor": np.bitwise_xor}


def wrap(value, bits=64):
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


class Pipeline:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.shape = (self.random.choice([1, 2, 5, 8]), self.random.choice([1, 3, 4, 8, 40]))
        self.scalars = {"rows": self.shape[0], "cols": self.shape[1], "p": self.random.choice([-7, 0, 3, 1 << 33])}
        self.arrays = {"x": np.random.default_rng(seed).integers(-99, 99, self.shape)}
        self.steps, self.count = [], itertools.count()

    def leaf(self, names):
        kind = self.random.random()
        if kind < 0.3:
            number = self.random.choice([0, 1, 2, 3, -1, -5, 8, 31, 1000, 2**31 - 1, -(2**31), 2**40])
            return f"i64({number})", lambda env: number
        name = self.random.choice(list(self.arrays)[-3:] if kind < 0.6 else [*names, *self.scalars])
        return name, lambda env: env[name]

    def arithmetic(self, depth, names):
        (a, f), (b, g) = self.expression(depth, names), self.expression(depth, names)
        sign = self.random.choice(list(OPERATORS))
        if sign in "/%" and b not in ("rows", "cols"):
            b, g = f"({b} | 1)", (lambda inner: lambda env: inner(env) | 1)(g)
        return f"({a} {sign} {b})", lambda env: wrap(OPERATORS[sign](f(env), g(env)))

    def choice(self, depth, names):
        (a, f), (b, g), (c, h) = (self.expression(depth, names) for _ in range(3))
        return self.random.choice(
            [
                (f"({a} < {b} && {c}.even? ? {a} : {c})", lambda env: (h, f)[f(env) < g(env) and h(env) % 2 == 0](env)),
                (f"[{a}, {b}][{c} % 2]", lambda env: (f, g)[h(env) % 2](env)),
                (f"{a}.clamp({b}, {c})", lambda env: min(max(f(env), g(env)), h(env))),
                (f"i64(i32({a}) + u8({b}))", lambda env: wrap(f(env) + g(env) % 256, 32)),
                (f"{a}.abs", lambda env: wrap(abs(f(env)))),
            ]
        )

    def gather(self, depth, names):
        name = self.random.choice([name for name, array in self.arrays.items() if array.shape == self.shape])
        (a, f), (b, g) = (
            self.expression(depth, names) if self.random.random() < 0.5 else (i, lambda env, i=i: env[i]) for i in "ij"
        )
        text = f"{name}[{a if a == 'i' else a + ' % rows'}, {b if b == 'j' else b + ' % cols'}]"
        return text, lambda env: int(self.arrays[name][f(env) % self.shape[0], g(env) % self.shape[1]])

    def loop(self, depth, names):
        t, k = f"t{next(self.count)}", f"k{next(self.count)}"
        (a, f), (b, g) = self.expression(0, names), self.expression(0, names)
        (c, h), (d, stop) = (self.expression(depth, [t, t, k, *names]) for _ in range(2))

        def run(env):
            env = env | {t: f(env)}
            for env[k] in range(-1, g(env) % 5 - 1):  # noqa: B020
                env[t] = h(env)
                if stop(env) % 3 == 0:
                    break
            return env[t]

        return f"({t} = {a}; for {k} in -1...{b} % 5 - 1; {t} = {c}; break if {d} % 3 == 0; end; {t})", run

    def expression(self, depth, names):
        if not depth or self.random.random() < 0.15:
            return self.leaf(names)
        return self.random.choice([self.arithmetic] * 4 + [self.choice, self.gather, self.loop])(depth - 1, names)

    def block(self):
        text, function = self.expression(self.random.choice([0, 1, 1, 2, 3]), ["i", "j"])
        whole = {name: np.broadcast_to(array, self.shape) for name, array in self.arrays.items()}
        values = np.zeros(self.shape, "i8")
        for i, j in np.ndindex(self.shape):
            here = {name: int(array[i, j]) for name, array in whole.items()}
            values[i, j] = function(self.scalars | here | {"i": i, "j": j})
        return text, values

    def add_step(self):
        name, (text, values) = f"a{len(self.steps)}", self.block()
        op, axis = self.random.choice(list(FOLDS)), self.random.choice([0, 1, 1])
        fold, keys = FOLDS[op], f"op: {op}, axis: {axis}, "
        verb, keys, self.arrays[name] = self.random.choice(
            [
                *[("map", "", values)] * 4,
                ("map", "keep: true, ", values),
                *[("reduce", keys + "keepdims: true, ", fold.reduce(values, axis, keepdims=True))] * 2,
                ("reduce", f"op: {op}, ", np.array(fold.reduce(values, None))),
                ("scan", keys, fold.accumulate(values, axis)),
                ("sort", "", np.sort(values)),
                ("scatter", "at: j, bins: cols, ", values.sum(0)),
            ]
        )
        self.steps.append(f"  - {{{verb}: '{text}', {keys}shape: [rows, cols], index: [i, j], into: {name}}}\n")

    def spec(self, outputs):
        x = f"{{type: i64, shape: [rows, cols], data: {self.arrays['x'].tolist()}}}"
        head = f"params: {{p: {{type: i64, value: {self.scalars['p']}}}}}\ninputs: {{x: {x}}}\n"
        return f"{head}steps:\n{''.join(self.steps)}outputs: [{', '.join(outputs)}]\n"


class Programs(ToolTest):
    def test_every_device_and_plan_agrees_with_the_model(self):
        ways = [((), None), (("--no-fuse",), None)] + [((), SIMULATED)] * bool(SIMULATED["IKRA_CUDA_DRIVER"])
        for seed in range(ROUNDS):
            pipeline = Pipeline(seed)
            for _ in range(2 + seed % 7):
                pipeline.add_step()
            outputs = sorted({list(pipeline.arrays)[-1], *pipeline.random.sample(list(pipeline.arrays), 2)})
            spec = pipeline.spec(outputs)
            for flags, driver in ways:
                with self.subTest(seed=seed, flags=flags, simulated=bool(driver)):
                    got = self.json("run", self.spec(spec), *flags, env=driver)
                    self.assertEqual(got, {name: pipeline.arrays[name].tolist() for name in outputs}, spec)
