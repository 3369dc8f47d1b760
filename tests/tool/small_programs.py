"""Random programs over small arrays, each step with its meaning in NumPy.

The steps differ in who reads and writes which elements, so that a barrier that is missing shows. All values are
integers below 1024, and every result is exact.
"""

import json
import random

import numpy as np

GRIDS, ROWS, COLUMNS, SCALARS = ("a", "b", "c"), ("p", "q"), ("v", "w"), ("s", "t")
NAMES = (*GRIDS, *ROWS, *COLUMNS, *SCALARS)
TYPES = {"a": "i32", "b": "i32", "c": "i16", "p": "i32", "q": "i64", "v": "i32", "w": "i32", "s": "i32", "t": "i64"}
GRID = {"shape": ["h", "k"], "index": ["i", "j"]}
FUNCTIONS = "def compose(f, g) [(f[0] * g[0]) & 1023, (f[1] * g[0] + g[1]) & 1023] end"


def composed(slopes, constants):
    """The running composition of straight lines along the last axis, at 0."""
    values = np.zeros_like(constants)
    value = 0
    for j in range(constants.shape[-1]):
        value = values[..., j] = (value * slopes[..., j] + constants[..., j]) & 1023
    return values


def replaced(array, part, value):
    array = array.copy()
    array[part] = value
    return array


class Step:
    """`specs` are steps of a spec, and `run` does the same to a dictionary of arrays."""

    def __init__(self, specs, run):
        self.specs = specs
        self.run = run


def assigning(name, specs, meaning):
    def run(x):
        x[name] = np.asarray(meaning(x) & 1023)

    return Step(specs, run)


def mapping(name, block, meaning, **keys):
    return assigning(name, [{"map": f"{TYPES[name]}(({block}) & 1023)", "into": name, **keys}], meaning)


def through(name, step, meaning):
    """A step whose result, or the last part of that, is cut down to the name's type and range."""
    made = f"made_{name}_{step.get('op', next(iter(step)))}"
    into = [f"slope_{name}", made] if "op" in step else made
    return assigning(name, [step | {"into": into}, *mapping(name, made, None).specs], meaning)


class SmallProgram:
    """With `tiled`, some steps take forms that know nothing of shares. With `straight`, there is no outer loop."""

    def __init__(self, seed, shape, *, tiled=False, straight=False):
        self.random = random.Random(seed)
        self.shape = shape
        self.kinds = [self.mix, self.neighbours, self.gather, self.outer, self.total, self.in_order, self.lines]
        self.kinds += [self.rename, self.point, self.edge, self.interior, self.scan, self.peek, self.repeat]
        self.kinds += [] if straight else [self.branch, self.triangle]
        self.kinds += [self.scatter, self.sort, self.scan_down, self.reused_rows, self.scan_back] * tiled
        self.depth = 0
        body = self.steps(20 if straight else self.random.randint(4, 8))
        self.whole = body if straight else self.loop(self.random.randint(2, 5), body, counter="r")

    def inputs(self):
        draw = np.random.default_rng(self.random.getrandbits(32))
        h, k = self.shape
        shapes = dict.fromkeys((*GRIDS, "g"), (h, k)) | dict.fromkeys(ROWS, (h,)) | dict.fromkeys(COLUMNS, (k,))
        types = {"i16": np.int16, "i32": np.int32, "i64": np.int64}
        return {
            name: draw.integers(1024, size=shapes.get(name, ())).astype(types[TYPES.get(name, "i32")])
            for name in (*NAMES, "g")
        }

    def spec(self):
        shapes = dict.fromkeys((*GRIDS, "g"), ("h", "k")) | dict.fromkeys(ROWS, ("h",)) | dict.fromkeys(COLUMNS, ("k",))
        inputs = {name: {"type": TYPES.get(name, "i32"), "shape": shapes.get(name, ())} for name in (*NAMES, "g")}
        return json.dumps({"inputs": inputs, "functions": FUNCTIONS, "steps": self.whole.specs, "outputs": NAMES})

    def results(self, inputs):
        x = {name: array.astype(np.int64) for name, array in inputs.items()}
        self.whole.run(x)
        return {name: x[name] for name in NAMES}

    def pick(self, *groups):
        return [self.random.choice(group) for group in groups]

    # --- Control

    def steps(self, count):
        self.depth += 1
        steps = [self.random.choice(self.kinds)() for _ in range(count)]
        self.depth -= 1
        return Step([spec for step in steps for spec in step.specs], lambda x: [step.run(x) for step in steps])

    def loop(self, passes, body, **keys):
        def run(x):
            for r in range(passes):
                x |= {"r": r} if keys else {}
                body.run(x)

        return Step([{"repeat": passes, "steps": body.specs, **keys}], run)

    def repeat(self):
        if self.depth > 2:
            return self.mix()
        return self.loop(self.random.randint(1, 3), self.steps(self.random.randint(1, 2)))

    def branch(self):
        if self.depth > 2:
            return self.neighbours()
        [s] = self.pick(SCALARS)
        first, second = self.steps(self.random.randint(1, 2)), self.steps(1)
        spec = {"if": f"({s} + r) % 2 == 0", "steps": first.specs, "else": second.specs}
        return Step([spec], lambda x: (second if (x[s] + x["r"]) % 2 else first).run(x))

    # --- Maps

    def mix(self):
        to, a, b, s = self.pick(GRIDS, GRIDS, (*GRIDS, "g"), SCALARS)
        return mapping(to, f"3 * {a} + {b} + {s}", lambda x: 3 * x[a] + x[b] + x[s])

    def neighbours(self):
        to, a = self.pick(GRIDS, GRIDS)
        step = {"stencil": f"i32({a}[-1, 0]) + {a}[1, 1] + {a}[0, -1] + g", "over": a, "border": "wrap"}
        shifts = (1, 0), (-1, -1), (0, 1)
        return through(to, step, lambda x: sum(np.roll(x[a], shift, (0, 1)) for shift in shifts) + x["g"])

    def gather(self):
        to, a, p = self.pick(GRIDS, (*GRIDS, "g"), ROWS)
        block = f"{a}[{p}[i] % h, k - 1 - j] + j"
        return mapping(to, block, lambda x: x[a][x[p] % self.shape[0], ::-1] + np.arange(self.shape[1]), **GRID)

    def outer(self):
        to, p, v = self.pick(GRIDS, ROWS, COLUMNS)
        return mapping(to, f"{to} + {p}[i] * {v}[j]", lambda x: x[to] + np.outer(x[p], x[v]), **GRID)

    def peek(self):
        to, a = self.pick(SCALARS, GRIDS)
        return mapping(to, f"{a}[h - 1, {to} % k] + 1", lambda x: x[a][-1, x[to] % self.shape[1]] + 1)

    def rename(self):
        a, b = self.random.sample(self.random.choice((GRIDS[:2], COLUMNS)), 2)
        if self.random.random() < 0.5:
            return assigning(a, [{"map": b, "into": a}], lambda x: x[b])
        specs = [{"map": a, "into": f"old_{a}"}, {"map": b, "into": a}, {"map": f"old_{a}", "into": b}]
        return Step(specs, lambda x: x.update({a: x[b], b: x[a]}))

    # --- Folds

    def total(self):
        to, a = self.pick(SCALARS, (*GRIDS, *ROWS, *COLUMNS))
        return through(to, {"reduce": f"i64({a})"}, lambda x: x[a].sum())

    def in_order(self):
        to, a = self.pick(SCALARS, (*GRIDS, *COLUMNS))
        step = {"reduce": f"[i32({a}) | 1, i32({a})]", "op": "compose", "init": "[i32(1), i32(0)]"}
        return through(to, step, lambda x: composed(x[a].ravel() | 1, x[a].ravel())[-1])

    def lines(self):
        axis = self.random.randrange(2)
        to, a = self.pick(ROWS if axis else COLUMNS, (*GRIDS, "g"))
        if self.random.random() < 0.7:
            return through(to, {"reduce": f"i64({a})", "axis": axis}, lambda x: x[a].sum(axis))
        step = {"reduce": f"[i32({a}) | 1, i32({a})]", "op": "compose", "init": "[i32(1), i32(0)]", "axis": axis}

        def meaning(x):
            lines = x[a] if axis else x[a].T
            return composed(lines | 1, lines)[:, -1]

        return through(to, step, meaning)

    def scan(self):
        to, a = self.pick(*[self.random.choice((GRIDS, COLUMNS))] * 2)
        return through(to, {"scan": f"i32({a})"}, lambda x: x[a].cumsum(-1))

    # --- Updates

    def update(self, to, part, block, where, meaning):
        spec = {"map": f"({block}) & 1023", "into": f"{to}[{part}]"}
        return assigning(to, [spec], lambda x: replaced(x[to], where(x), meaning(x)))

    def point(self):
        to, s = self.pick(GRIDS, SCALARS)

        def where(x):
            return x[s] % self.shape[0], 0

        return self.update(to, f"{s} % h, 0", f"{to}[{s} % h, 0] + 7", where, lambda x: x[to][where(x)] + 7)

    def edge(self):
        to, a = self.pick(GRIDS, GRIDS)
        if self.random.random() < 0.5:
            return self.update(to, ":, 0", f"{a}[:, k - 1] + 1", lambda _: np.s_[:, 0], lambda x: x[a][:, -1] + 1)
        return self.update(to, "h - 1, :", f"{a}[0, :] + v", lambda _: np.s_[-1, :], lambda x: x[a][0] + x["v"])

    def interior(self):
        to, a = self.pick(GRIDS, GRIDS)
        return self.update(
            to, "1::2, :-1", f"{a}[:-1:2, 1:] + 5", lambda _: np.s_[1::2, :-1], lambda x: x[a][:-1:2, 1:] + 5
        )

    def triangle(self):
        to, a = self.pick(GRIDS, GRIDS)
        block = f"{to}[r:, r:] + {a}[r:, r:]"
        return self.update(
            to, "r:, r:", block, lambda x: np.s_[x["r"] :, x["r"] :], lambda x: (x[to] + x[a])[x["r"] :, x["r"] :]
        )

    # --- Steps in tiles

    def scatter(self):
        to, a = self.pick(COLUMNS, GRIDS)
        k = self.shape[1]
        step = {"scatter": f"i32({a})", "at": f"{a} % k", "bins": "k"}
        return through(to, step, lambda x: np.bincount(x[a].ravel() % k, x[a].ravel(), k).astype(np.int64))

    def sort(self):
        [to] = self.pick(COLUMNS)
        return assigning(to, [{"sort": to, "into": to}], lambda x: np.sort(x[to]))

    def scan_down(self):
        to, a = self.pick(GRIDS, GRIDS)
        return through(to, {"scan": f"i32({a})", "axis": 0}, lambda x: x[a].cumsum(0))

    def scan_back(self):
        to, a = self.pick(GRIDS, GRIDS)
        return through(to, {"scan": f"i32({a})", "reverse": True}, lambda x: x[a][:, ::-1].cumsum(1)[:, ::-1])

    def reused_rows(self):
        to, a = self.pick(GRIDS, GRIDS)
        step = {"reduce": f"i32({a})", "axis": 1, "keepdims": True, "into": f"sums_{to}"}
        using = mapping(to, f"{a} + sums_{to}", lambda x: x[a] + x[a].sum(1, keepdims=True))
        return Step([step, *using.specs], using.run)


class BatchProgram(SmallProgram):
    """Each row is a problem of its own. With `spoilt`, one step has rows meet."""

    def __init__(self, seed, shape, *, spoilt=False):
        self.random = random.Random(seed)
        self.shape = shape
        self.depth = 0
        self.kinds = [self.mix, self.outer, self.row_sums, self.best_path, self.mirror, self.running, self.swap]
        self.kinds += [self.column, self.first_two, self.reused_rows, self.tick, self.repeat]
        parts = [self.row_sums(), self.steps(self.random.randint(3, 7))]
        if spoilt:
            parts += [self.random.choice([self.neighbours, self.scan_down, self.upside_down, self.total])(), self.mix()]
        body = Step([spec for part in parts for spec in part.specs], lambda x: [part.run(x) for part in parts])
        self.whole = self.loop(self.random.randint(5, 9), body, counter="r")

    def tick(self):
        [s] = self.pick(SCALARS)
        return mapping(s, f"{s} + r", lambda x: x[s] + x["r"])

    def row_sums(self):
        to, a = self.pick(ROWS, GRIDS)
        return through(to, {"reduce": f"i64({a})", "axis": 1}, lambda x: x[a].sum(1))

    def best_path(self):
        to, a, op = self.pick(GRIDS, GRIDS, ("max", "argmax", "sum"))
        step = {"reduce": f"{a}[i, m] * (v[m] ^ w[j])", "shape": ["h", "k", "k"], "index": ["i", "m", "j"], "axis": 1}
        made = assigning(to, [], lambda x: getattr(x[a][:, :, None] * (x["v"][:, None] ^ x["w"]), op)(1))
        return Step([step | {"op": op, "into": f"{op}_{to}"}, *mapping(to, f"{op}_{to}", None).specs], made.run)

    def mirror(self):
        to, a = self.pick(GRIDS, GRIDS)
        return mapping(to, f"{a}[i, k - 1 - j] + j", lambda x: x[a][:, ::-1] + np.arange(self.shape[1]), **GRID)

    def upside_down(self):
        to, a = self.pick(GRIDS, GRIDS)
        return mapping(to, f"{a}[h - 1 - i, j] + {to}", lambda x: x[a][::-1] + x[to], **GRID)

    def running(self):
        to, a = self.pick(GRIDS, GRIDS)
        return through(to, {"scan": f"i32({a})"}, lambda x: x[a].cumsum(1))

    def swap(self):
        specs = [{"map": "a", "into": "old_a"}, {"map": "b", "into": "a"}, {"map": "old_a", "into": "b"}]
        return Step(specs, lambda x: x.update(a=x["b"], b=x["a"]))

    def column(self):
        to, p = self.pick(GRIDS, ROWS)
        return self.update(to, ":, 0", f"{p} + 1", lambda _: np.s_[:, 0], lambda x: x[p] + 1)

    def first_two(self):
        [to] = self.pick(ROWS)
        stack = {"map": "[p + q, p ^ q]", "stack": True, "into": "pairs"}
        using = mapping(to, "pairs[:, 0] + 3 * pairs[:, 1]", lambda x: x["p"] + x["q"] + 3 * (x["p"] ^ x["q"]))
        return Step([stack, *using.specs], using.run)
