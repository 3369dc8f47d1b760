"""Seeded programs of slices, updates, aliases, loops and branches, against NumPy.

A subscript has one text for both, so the model is NumPy's own slicing. Steps are drawn until the model takes them.
"""

import copy
import json
import os
import random

import numpy as np

from harness import NO_DRIVER, SIMULATED, ToolTest
from worker import Worker

ROUNDS = int(os.environ.get("IKRA_TEST_ROUNDS", "40"))
FIRST_SEED = int(os.environ.get("IKRA_TEST_FIRST_SEED", "0"))
REAL_GPU = os.environ.get("IKRA_TEST_DEVICE") == "cuda"
MODULUS = 1009
NAMES = {1: ["x", "y"], 2: ["a", "b"], 3: ["c"]}

# The slices of a family are as long as each other, on an axis of n, with K for a counter or the like.
FAMILIES = [
    [":", ":", "::-1", "0:n", "-n:"],
    ["1:", ":-1", "-2::-1", ":0:-1", "1:n"],
    ["1:-1", "1:-1", "2:", ":-2"],
    ["4:", ":-4"],
    ["1::2", ":-1:2", "-2::-2"],
    ["K + 1:", "K + 1:", "K:-1", ":n - K - 1", "n - 1:K:-1"],
    [":K", ":K", "n - K:", "1:K + 1"],
    ["K::step", "K::step", "n - 1 - K::-step"],
    ["K:K + 2", "0:2", "-2:"],
]
POINTS = ["0", "1", "n - 1", "n / 2", "K", "K", "K + 1", "n - 1 - K", "p"]


class Refused(Exception):
    pass


def evaluate(text, names):
    return eval(text.replace("nil", "None").replace("/", "//"), {"__builtins__": {}}, names)


class Part:
    def __init__(self, name, subscripts):
        self.name, self.subscripts = name, subscripts
        self.text = f"{name}[{', '.join(subscripts)}]"

    def key(self, names):
        key = evaluate(f"s[{', '.join(self.subscripts)},]", names | {"s": np.s_})
        if any(not 0 <= item < names["n"] for item in key if item is not None and not isinstance(item, slice)):
            raise Refused
        return key

    def read(self, names, shape=None):
        """Unlike NumPy's, our sliced axes never stretch."""
        value = np.array(names[self.name][self.key(names)])
        axes = [text for text in self.subscripts if ":" in text or text == "nil"]
        if shape is not None and any(
            text != "nil" and size != wanted
            for text, size, wanted in zip(axes[::-1], value.shape[::-1], shape[::-1], strict=False)
        ):
            raise Refused
        return value


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.n = self.random.choice([2, 3, 5, 8, 8, 12, 16, 20, 33])
        self.type = self.random.choice(["i32", "i64"])
        self.counters = []
        data = np.random.default_rng(seed)
        self.start = {"n": self.n, "step": self.random.choice([2, 3]), "p": np.int64(self.n // 3)}
        self.inputs, self.steps = {}, [{"map": "n / 3", "into": "p"}]
        for rank, names in NAMES.items():
            for name in names:
                self.add_array(name, rank, data)
        self.models = []
        self.extend(self.steps, self.models, self.random.randint(2, 6))

    def add_array(self, name, rank, data):
        shape = (self.n,) * rank
        if rank < 3 and self.random.random() < 0.3:
            self.start[name] = data.integers(0, MODULUS, shape)
            self.inputs[name] = {"type": self.type, "shape": ["n"] * rank, "data": self.start[name].tolist()}
            return
        indices = ["i", "j", "l"][:rank]
        text = f"({' + '.join(f'{self.random.randint(1, 999)} * {i}' for i in indices)}) % {MODULUS}"
        self.start[name] = evaluate(text, dict(zip(indices, np.indices(shape), strict=True)))
        self.steps.append({"map": text, "shape": ["n"] * rank, "index": indices, "type": self.type, "into": name})

    def results(self):
        names = copy.deepcopy(self.start)
        for model in self.models:
            model(names)
        return names

    def extend(self, steps, models, count):
        kinds = [self.update] * 6 + [self.several_parts, self.alias, self.fold, self.guarded, self.joined, self.pivot]
        kinds += [self.relaxation] * (not self.counters)
        kinds += [self.loop] * 3 + [self.branch] * bool(self.counters) if len(self.counters) < 2 else []
        while count:
            before = len(steps), len(models)
            try:
                self.random.choice(kinds)(steps, models)
                self.results()
                count -= 1
            except (Refused, ValueError, IndexError):
                del steps[before[0] :], models[before[1] :]

    # --- Parts

    def spelled(self, choices):
        return self.random.choice(choices).replace("K", self.random.choice([*self.counters * 4, "p", "1"]))

    def draw_domain(self, ranks=(0, 1, 1, 2, 2, 3)):
        return [self.random.choice(FAMILIES) for _ in range(self.random.choice(ranks))]

    def part(self, domain, name=None, stretches=False):
        subscripts = ["nil" if stretches and self.random.random() < 0.3 else self.spelled(axis) for axis in domain]
        sliced = sum(text != "nil" for text in subscripts)
        rank = next((rank for rank, names in NAMES.items() if name in names), None)
        if rank is None or rank < sliced:
            rank = self.random.choice([rank for rank in (1, 2, 2, 3) if rank >= sliced])
            name = self.random.choice(NAMES[rank])
        for _ in range(rank - sliced):
            subscripts.insert(self.random.randint(0, len(subscripts)), self.spelled(POINTS))
        return Part(name, subscripts)

    def value(self, domain, target):
        """A sum of parts, which are often of the array that it goes into."""
        parts = [
            self.random.choice([target, self.part(domain, target.name, True), self.part(domain, None, True)])
            for _ in range(self.random.randint(1, 3))
        ]
        factors = [self.random.randint(1, 9) for _ in parts]
        text = f"({' + '.join(f'{k} * {part.text}' for k, part in zip(factors, parts, strict=True))} + 1) % {MODULUS}"

        def model(names, shape):
            return (sum(k * part.read(names, shape) for k, part in zip(factors, parts, strict=True)) + 1) % MODULUS

        return text, model

    @staticmethod
    def store(names, target, value, key=None):
        names[target.name] = names[target.name].copy()
        names[target.name][key or target.key(names)] = value

    # --- Steps

    def update(self, steps, models):
        domain = self.draw_domain()
        target = self.part(domain)
        text, value = self.value(domain, target)
        steps.append({"map": text, "into": target.text})
        models.append(lambda names: self.store(names, target, value(names, target.read(names).shape)))

    def several_parts(self, steps, models):
        domain = self.draw_domain()
        first = self.part(domain)
        second = self.part(domain, self.random.choice([first.name, None]))
        steps.append({"map": [second.text, f"{first.text} / 2"], "into": [first.text, second.text]})

        def model(names):
            values = second.read(names, first.read(names).shape), first.read(names) // 2
            self.store(names, first, values[0])
            self.store(names, second, values[1])

        models.append(model)

    def alias(self, steps, models):
        first, second = self.random.sample(NAMES[self.random.choice([1, 2])], 2)
        swaps = self.random.random() < 0.5
        steps.append({"map": [first, second], "into": [second, first]} if swaps else {"map": first, "into": second})
        models.append(lambda names: names.update({second: names[first], first: names[second if swaps else first]}))

    def fold(self, steps, models):
        domain = self.draw_domain((1, 2, 2, 3))
        axis = self.random.randrange(len(domain))
        verb = self.random.choice(["reduce", "reduce", "scan"])
        source = self.part(domain)
        target = self.part(domain if verb == "scan" else domain[:axis] + domain[axis + 1 :], source.name)
        steps.append({verb: source.text, "axis": axis, "op": "bit_xor", "into": target.text})

        def model(names):
            value = (np.bitwise_xor.reduce if verb == "reduce" else np.bitwise_xor.accumulate)(source.read(names), axis)
            if value.shape != target.read(names).shape:
                raise Refused
            self.store(names, target, value)

        models.append(model)

    def guarded(self, steps, models):
        """Reads by index, whose checks have to stay wherever the guard does not rule them out."""
        name, source = self.random.choice(NAMES[2]), self.random.choice(NAMES[2])
        down, right = self.random.randint(-2, 2), self.random.randint(-2, 2)
        guard = f"i + {down} >= 0 && i < n - {down} && !(j < {-right} || j + {right} > n - 1)"
        text = f"{guard} ? {source}[i + {down}, j + {right}] : {name}[i, j]"
        steps.append({"map": text, "index": ["i", "j"], "into": f"{name}[:, :]"})

        def model(names):
            i, j = np.indices((self.n, self.n)) + np.array([down, right])[:, None, None]
            inside = (i >= 0) & (i < self.n) & (j >= 0) & (j < self.n)
            names[name] = np.where(inside, names[source][i % self.n, j % self.n], names[name])

        models.append(model)

    def joined(self, steps, models):
        name, source = self.random.choice(NAMES[2]), self.random.choice(NAMES[2])
        axis, cut = self.random.randrange(2), self.spelled(POINTS)
        parts = [Part(source, [text, ":"][:: 1 - 2 * axis]) for text in (f"{cut}:", f":{cut}")]
        steps.append({"concat": [part.text for part in parts], "axis": axis, "into": f"{name}[:, :]"})
        models.append(lambda names: names.update({name: np.concatenate([part.read(names) for part in parts], axis)}))

    def pivot(self, steps, models):
        source = self.part([])
        steps.append({"map": f"i64({source.text}) % n", "into": "p"})
        models.append(lambda names: names.update(p=source.read(names) % self.n))

    def loop(self, steps, models):
        counter = f"k{len(self.counters)}_{self.random.getrandbits(20)}"
        count = self.random.choice(["n", "n - 1", "n / 2", "2", "3"] if self.n < 16 else ["n / 4", "2", "3"])
        inner_steps, inner_models = [], []

        def model(names):
            for number in range(evaluate(count, names)):
                names[counter] = number
                for inner in inner_models:
                    inner(names)

        steps.append({"repeat": count, "counter": counter, "steps": inner_steps})
        models.append(model)
        self.counters.append(counter)
        self.extend(inner_steps, inner_models, self.random.randint(1, 3))
        self.counters.pop()

    def relaxation(self, steps, models):
        """A loop that reads rows and columns of what it replaces."""
        counter = f"k_{self.random.getrandbits(20)}"
        count = self.random.choice(["n", "n - 1", "n / 2"])
        name, other = (self.random.choice(NAMES[2]) for _ in range(2))
        at = self.random.choice([counter, f"n - 1 - {counter}"])
        text = f"({name} + {other}[:, {counter}, nil] * {name}[{at}, :] + {name}[{at}, {counter}]) % {MODULUS}"
        steps.append({"repeat": count, "counter": counter, "steps": [{"map": text, "into": name}]})

        def model(names):
            for number in range(evaluate(count, names)):
                names[counter] = number
                names[name] = evaluate(text, names)

        models.append(model)

    def branch(self, steps, models):
        condition = self.spelled(["K % 2 == 0", "K > 0", "p % 2 == 1", "x[0] > 500"])
        arms = [([], []), ([], [])]

        def model(names):
            for inner in arms[not evaluate(condition, names)][1]:
                inner(names)

        step = {"if": condition, "steps": arms[0][0]}
        steps.append(step)
        models.append(model)
        self.counters.append(self.counters[-1])
        self.extend(*arms[0], self.random.randint(1, 2))
        if self.random.random() < 0.4:
            step["else"] = arms[1][0]
            self.extend(*arms[1], 1)
        self.counters.pop()

    def spec(self):
        size = {"type": "i64", "value": self.n, "const": self.random.random() < 0.25}
        outputs = self.random.sample([name for names in NAMES.values() for name in names], self.random.choice([2, 5]))
        params = {"n": size, "step": self.start["step"]}
        return {"params": params, "inputs": self.inputs, "steps": self.steps, "outputs": outputs}


class Updates(ToolTest):
    def compare(self, device, way, splits=((1, 0),), share=1):
        worker = Worker(self.folder, NO_DRIVER if device == "cpu" else {} if REAL_GPU else SIMULATED)
        complaints = []
        for seed in range(FIRST_SEED, FIRST_SEED + ROUNDS, share):
            program = Program(seed)
            spec, expected = program.spec(), program.results()
            text, error = worker.run(device, way, *splits[seed // share % len(splits)], self.spec(json.dumps(spec)))
            found = {line.split(": ")[0]: json.loads(line.split(": ")[1]) for line in text.splitlines()}
            wrong = [name for name in spec["outputs"] if found.get(name) != expected[name].tolist()]
            if wrong:
                complaints.append(f"seed {seed}: {error or wrong}\n{json.dumps(spec['steps'])}")
        self.assertIsNone(worker.stop())
        self.assertFalse(complaints, "\n".join(complaints[:5]))

    def test_on_the_cpu(self):
        self.compare("cpu", "fused")

    def test_unfused(self):
        self.compare("cpu", "unfused", share=3)

    def test_streamed_and_on_ranks(self):
        self.compare("cpu", "fused", splits=((1, 3), (2, 0), (3, 2)), share=2)

    def test_on_the_gpu(self):
        if not REAL_GPU and not SIMULATED["IKRA_CUDA_DRIVER"]:
            self.skipTest("the simulated GPU is not built")
        self.compare("cuda", "fused")


TALL_ROW_UPDATE = """
params: {rows: 1000}
steps:
  - {map: 1.0, shape: [rows, 256], into: a}
  - {repeat: 100, counter: t, steps: [{map: 'a[t, :] + 1', into: 'a[t + 1, :]'}]}
outputs: [a]
"""


class Explanations(ToolTest):
    def explain(self, text, *flags):
        return self.json("explain", self.spec(text), "--arch", "sm_90", *flags)

    def test_a_row_costs_the_same_in_a_taller_grid(self):
        for rows in (1000, 10000):
            plan = self.explain(TALL_ROW_UPDATE, f"--set=rows={rows}")
            self.assertEqual(plan["peak_bytes"], rows * 256 * 4)
            self.assertEqual(plan["kernels"][-1]["bytes"], 2 * 256 * 4)
            self.assertEqual(plan["kernels"][-1]["updates"], [{"array": "a", "copied": None}])

    def test_only_what_is_touched_counts(self):
        for block, elements in {
            "u[3, :]": 200 + 200,
            "u[:, 3]": 100 + 100,
            "u[0, :] + u[1, :]": 2 * 200 + 200,
            "u[1:, :] - u[:-1, :]": 2 * 99 * 200,
            "u[::2, :] + u[1::2, :]": 100 * 200 + 50 * 200,
            "u[:, 0, nil] * u[0, :]": 300 + 100 * 200,
        }.items():
            text = (
                f"inputs: {{u: {{type: f32, shape: [100, 200]}}}}\nsteps: [{{map: '{block}', into: y}}]\noutputs: [y]"
            )
            self.assertEqual(self.explain(text)["kernels"][0]["bytes"], 4 * elements, block)

    def test_a_copy_has_its_reason(self):
        alias = {"zip": ["a"], "into": "z"}
        update = {"map": 0, "into": "a[0, :]"}
        for steps, outputs, reason in [
            ([{"map": 0, "into": "u[0, :]"}], ["u"], "the caller's input"),
            ([alias, update], ["a", "z"], "an output"),
            ([alias, update, {"map": "old = z; old[0] * a", "into": "y"}], ["y"], "step 'y'"),
            ([{"repeat": 3, "steps": [{"map": "u[1, :]", "into": "u[0, :]"}]}], ["u"], "only the loop's first pass"),
        ]:
            inputs = {"u": {"type": "f32", "shape": [100, 200]}}
            spec = {"inputs": inputs, "steps": [{"map": "sqrt(u)", "into": "a"}, *steps], "outputs": outputs}
            kernels = self.explain(json.dumps(spec))["kernels"]
            self.assertIn(reason, next(entry["copied"] for kernel in kernels for entry in kernel["updates"]))


class Streaming(ToolTest):
    def test_shifted_and_strided_rows_stream(self):
        a = np.random.default_rng(1).random((2001, 300), dtype=np.float32)
        spec = self.spec("""
inputs: {a: {type: f32, shape: [n, m]}}
steps:
  - {map: 'a[i + 1, j] - a[i, j]', shape: [n - 1, m], index: [i, j], into: d}
  - {map: 'a[::-2, :] + a[5, :]', into: e}
  - {concat: ['a[700:, :]', e], into: f}
  - {map: 'a[3:9, :] * 2', into: 'a[1000:1006, :]'}
outputs: [d, e, f, a]
""")
        flags = ["--device", "cpu", "--memory-limit", "400K", *self.given(a=a)]
        self.call("run", spec, *flags, *(f"--out={name}=out_{name}.npy" for name in "defa"))
        e = a[::-2] + a[5]
        expected = {"d": a[1:] - a[:-1], "e": e, "f": np.concatenate([a[700:], e]), "a": a.copy()}
        expected["a"][1000:1006] = a[3:9] * 2
        for name, array in expected.items():
            np.testing.assert_array_equal(np.load(self.folder / f"out_{name}.npy"), array)
        phases = self.json("explain", spec, "--arch", "sm_90", "--ranks", "2", *self.given(a=a))["phases"]
        self.assertEqual([phase["gathers"] for phase in phases if phase["gathers"]], [])
